"""The HTTP adapter against loopback servers."""

import json
import signal
import subprocess
import threading
import time
from contextlib import closing, contextmanager

import pytest

import loopcheck
from fastgpt_server import CHAT, TOKEN, Deployment, Response, serving
from loopcheck.adapters.fastgpt import FastGPTAdapter, host
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.contract.probe import Probe
from loopcheck.errors import UsageError
from loopcheck.reporting.export import export_examined
from loopcheck_engine.faults import FASTGPT_DEFECTS
from loopcheck_strategies.casefile import load_case
from loopcheck_strategies.workflow import Ask, Task
from shorthand import ROOT, case_of, cli, each, index, loopcheck_command

CASE = case_of(each(["a", "b"], Ask("ask1"), Task("task1", (index(),))))


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("FASTGPT_TOKEN", TOKEN)
    monkeypatch.delenv("FASTGPT_URL", raising=False)


@contextmanager
def adapter_for(respond):
    with serving(respond) as url, closing(FastGPTAdapter(url)) as adapter:
        yield adapter


def refusal_from(respond):
    with adapter_for(respond) as adapter, pytest.raises(UsageError) as refusal:
        loopcheck.examine(CASE, adapter)
    return str(refusal.value)


def on_chats(deployment, change):
    """The deployment, with its replies to chat messages changed."""
    return lambda request: change(deployment(request)) if request.path == CHAT else deployment(request)


def test_a_correct_deployment_passes_and_is_left_clean(monkeypatch):
    monkeypatch.setattr(host, "_CHATS_PER_DELETION", 10)
    deployment = Deployment()
    with adapter_for(deployment) as adapter:
        assert loopcheck.run(adapter, cases=20).findings == []
        assert (deployment.apps, deployment.chats) == (set(), {})  # a worker removes what it made
        assert loopcheck.run(adapter, cases=40, workers=0).findings == []
        assert len(deployment.apps) == 1
        assert 0 < len(deployment.chats) <= 12
    assert (deployment.apps, deployment.chats) == (set(), {})


@pytest.mark.parametrize("defect", ["F1", "F2", "F3", "F4", "F5", "F6", "F7", "F9", "F10"])
def test_each_saved_finding_needs_its_defect(defect):
    case = load_case(ROOT / f"reports/findings/fastgpt-4.16/cases/{defect}.json")
    for faults, fails in ([], False), ([FASTGPT_DEFECTS[defect]], True), (["fastgpt-4.16"], True):
        with adapter_for(Deployment(*faults)) as adapter:
            assert bool(loopcheck.examine(case, adapter).violations) is fails


def test_an_export_says_which_read_should_be_missing():
    adapter = ReferenceAdapter(["loop-output-stale"])
    examination = loopcheck.examine(load_case(ROOT / "reports/findings/fastgpt-4.16/cases/F9.json"), adapter)
    tasks = json.loads(export_examined(examination, adapter).text)["expected"]["tasks"]
    assert tasks[-1] == {"node": "task2", "reads": [None], "missing": [0]}


def test_a_campaign_reports_a_defect_and_never_the_token(tmp_path, monkeypatch):
    deployment = Deployment("fastgpt-4.16")
    with serving(deployment) as url:
        monkeypatch.setenv("FASTGPT_URL", url)
        result = cli("run", "--engine", "fastgpt", "--cases", 3, "--out", "out", cwd=tmp_path)
    assert result.returncode == 1
    assert json.loads((tmp_path / "out/report.json").read_text())["findings"][0]["invariant"] == "variable-preserved"
    written = [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert TOKEN not in "".join([result.stdout, result.stderr, *written])
    assert (deployment.apps, deployment.chats) == (set(), {})


@pytest.mark.parametrize(
    ("url", "token", "cause"),
    [
        (None, TOKEN, "pass --url or set FASTGPT_URL"),
        ("127.0.0.1:1", TOKEN, "must look like https://"),
        ("http://root:secret@127.0.0.1:1", TOKEN, "no user name, password"),
        ("http://127.0.0.1:1/?token=secret", TOKEN, "query"),
        ("http://127.0.0.1:1", " ", "set FASTGPT_TOKEN"),
        ("http://127.0.0.1:1", "secret\nsecond line", "FASTGPT_TOKEN holds a space"),
    ],
)
def test_bad_settings_are_refused_before_any_request(monkeypatch, url, token, cause):
    monkeypatch.setenv("FASTGPT_TOKEN", token)
    with pytest.raises(UsageError, match=cause) as refusal:
        FastGPTAdapter(url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("ending", ["/", "/api", "/api/"])
def test_the_address_may_end_as_people_copy_it(ending):
    with serving(Deployment()) as url, closing(FastGPTAdapter(url + ending)) as adapter:
        assert not loopcheck.examine(CASE, adapter).violations


def test_a_page_that_is_not_fastgpt_is_said_to_be_so():
    message = refusal_from(lambda _: Response(200, {}, "<html>Sign in</html>"))
    assert "does not answer /api/core/app/create as FastGPT does: '<html>Sign in" in message


def test_neither_a_redirect_nor_a_proxy_variable_takes_the_token_elsewhere(monkeypatch):
    other = Deployment()
    with serving(other) as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere)
        monkeypatch.setenv("no_proxy", "")
        message = refusal_from(lambda request: Response(307, {"location": elsewhere + request.path}, ""))
    assert "follows no redirect" in message
    assert other.requests == []


def test_a_token_that_the_server_quotes_is_hidden(monkeypatch, caplog):
    monkeypatch.setattr(Probe, "wait", lambda *_: None)
    deployment = Deployment()
    message = refusal_from(on_chats(deployment, lambda _: Response(502, {}, f"bad header token: {TOKEN}")))
    assert message.endswith("status 502, 'bad header token: [token]'")
    assert TOKEN not in caplog.text
    assert (deployment.apps, deployment.chats) == (set(), {})


def test_it_waits_for_the_next_window_without_timing_out():
    times = []

    def nearly_spent(response):
        times.append(time.time())
        remaining = 4000 if times[1:] else 10
        limits = {"limit": 5000, "remaining": remaining, "reset": int((times[0] + 2.5) * 1000)}
        return response._replace(headers={f"x-ratelimit-{name}": value for name, value in limits.items()})

    with adapter_for(on_chats(Deployment(), nearly_spent)) as adapter:
        assert not loopcheck.examine(CASE, adapter, timeout=2).violations
    assert times[1] >= times[0] + 2.49


def test_what_cannot_be_deleted_is_named(caplog):
    deployment = Deployment()

    def respond(request):
        return Response(403, {}, '{"message": "no"}') if request.method == "DELETE" else deployment(request)

    with adapter_for(respond) as adapter:
        loopcheck.examine(CASE, adapter)
    assert f"id '{deployment.apps.pop()}'" in caplog.text


def test_ctrl_c_as_the_creation_of_the_app_begins_leaves_no_app(monkeypatch):
    deployment, creating, start = Deployment(), threading.Event(), threading.Thread.start

    def respond(request):
        response = deployment(request)
        creating.set()
        return response

    def start_and_interrupt(thread):
        monkeypatch.setattr(threading.Thread, "start", start)
        start(thread)
        assert creating.wait(120)
        raise KeyboardInterrupt

    with adapter_for(respond) as adapter, pytest.raises(KeyboardInterrupt):
        monkeypatch.setattr(threading.Thread, "start", start_and_interrupt)
        loopcheck.examine(CASE, adapter)
    assert (deployment.apps, deployment.chats) == (set(), {})


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("during", ["/api/core/app/create", CHAT])
def test_an_interrupted_campaign_cleans_up(tmp_path, during, stop):
    deployment, interrupted = Deployment(), threading.Event()

    def respond(request):
        response = deployment(request)
        if request.path == during and not interrupted.is_set():
            interrupted.set()
            process.send_signal(stop)
            time.sleep(0.2)
        return response

    with serving(respond) as url:
        command = loopcheck_command("run", "--engine", "fastgpt", "--url", url)
        process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        assert process.wait(120) != 0
    assert interrupted.is_set()
    assert (deployment.apps, deployment.chats) == (set(), {})
