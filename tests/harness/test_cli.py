import json
import os
import shlex
import signal
import subprocess
import sys
import time
from importlib.metadata import distribution

import pytest

from loopcheck.campaign.campaign import Campaign
from loopcheck.campaign.settings import Settings
from loopcheck.reporting import progress
from loopcheck.reporting.terminal import Terminal
from shorthand import cli, loopcheck_command

FAULT = ("--fault", "falsy-outputs-dropped")


def report(folder):
    return json.loads((folder / "report.json").read_text())


def test_a_finding_is_reported_saved_and_replayed(tmp_path):
    done = cli("run", *FAULT, "--cases", 30, "--seed", 4, "--out", "out", cwd=tmp_path)
    assert done.returncode == 1
    result = report(tmp_path / "out")
    assert (result["verdict"], result["seed"], result["cases"]) == ("fail", 4, 30)
    finding = result["findings"][0]
    assert (finding["invariant"], finding["steps"], finding["found_at"]) == ("variable-preserved", 3, 2)
    assert "should have seen each1.index = 0, but saw nothing." in done.stdout
    assert all((tmp_path / "out" / name).is_file() for name in ("report.html", "junit.xml", finding["case"]))
    assert cli("replay", f"out/{finding['case']}", cwd=tmp_path).returncode == 0


def test_the_printed_replay_command_works_without_out(tmp_path):
    lines = cli("run", *FAULT, "--cases", 5, cwd=tmp_path).stdout.splitlines()
    program, *arguments = shlex.split(lines[lines.index("Replay") + 1])
    assert (program, cli(*arguments, cwd=tmp_path).returncode) == ("loopcheck", 1)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["run", "--cases", 30], 0, "PASS"),
        (["run", "--cases", 0], 3, "INCONCLUSIVE"),
        (["run", "--fault", "nope"], 2, "falsy-outputs-dropped"),
        (["run", "--engine", "nope"], 2, "langgraph"),
        (["run", "--engine", ""], 2, "not one of the engines"),
        (["run", "--engine", "nope:Adapter"], 2, "No module named 'nope'"),
        (["run", "--engine", "../my/ad.py:A"], 2, "give a module, not a path, as in ad:A"),
        (["run", "--strategy", "mine.py"], 2, "give a module, not a path, as in mine:attr"),
        (["run", "--engine", "langgraph", *FAULT], 2, "reference engine"),
        (["replay", "absent.json"], 2, "absent.json: No such file"),
        (["selftest", "--seeds", 1, *FAULT], 0, "1 of 1 faults"),
    ],
)
def test_exit_codes(tmp_path, arguments, code, message):
    done = cli(*arguments, cwd=tmp_path)
    assert done.returncode == code
    assert message in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_a_missing_extra_gets_its_install_command(monkeypatch):
    from loopcheck import Engine, UsageError

    monkeypatch.setitem(sys.modules, "langgraph", None)
    with pytest.raises(UsageError, match=r'pip install "\.\[langgraph\]"'):
        Engine("langgraph").load()


@pytest.mark.parametrize(
    ("extra", "package", "module"),
    [
        ("llamaindex", "workflows", "workflows"),
        ("adk", "google", "google.adk"),
        ("agent-framework", "agent_framework", "agent_framework"),
    ],
)
def test_an_extra_is_known_by_its_module(extra, package, module, monkeypatch):
    from loopcheck import UsageError
    from loopcheck.campaign.plugins import require_extra

    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(UsageError, match=rf'^{module} is not installed.*"\.\[{extra}\]"'):
        require_extra(extra)
    for name in (package, module):
        monkeypatch.setitem(sys.modules, name, pytest)
    require_extra(extra)


def test_out_removes_only_its_own_outdated_cases(tmp_path):
    cli("run", *FAULT, "--cases", 30, "--out", ".", cwd=tmp_path)
    edited, *untouched = sorted((tmp_path / "cases").iterdir())
    edited.write_text(edited.read_text() + "\n")
    (tmp_path / "cases/mine.json").write_text("{}")
    assert untouched
    assert cli("run", "--cases", 30, "--out", ".", cwd=tmp_path).returncode == 0
    assert {path.name for path in (tmp_path / "cases").iterdir()} == {edited.name, "mine.json"}


def test_out_does_not_overwrite_someone_elses_report(tmp_path):
    (tmp_path / "junit.xml").write_text("mine")
    done = cli("run", "--out", ".", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "junit.xml").read_text()) == (2, "mine")


@pytest.mark.parametrize("mistake", [("--engine", "nope:Adapter"), ("--cases", -1, "--out", "out")])
def test_a_run_that_cannot_start_leaves_no_earlier_report(tmp_path, mistake):
    (tmp_path / "pyproject.toml").write_text('[tool.loopcheck]\ncases = 30\nout = "out"\n')
    assert cli("run", cwd=tmp_path).returncode == 0
    assert cli("run", *mistake, cwd=tmp_path).returncode == 2
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"cases", ".written-by-loopcheck.json"}


def test_pyproject_gives_defaults_and_seconds_alone_lifts_the_count(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.loopcheck]\ncases = 1\nseed = 9\nout = "out"\n', "utf-8-sig")
    (tmp_path / "deeper").mkdir()
    cli("run", cwd=tmp_path / "deeper")
    assert (report(tmp_path / "out")["cases"], report(tmp_path / "out")["seed"]) == (1, 9)
    cli("run", "--seconds", 2, cwd=tmp_path)
    assert report(tmp_path / "out")["cases"] > 1


@pytest.mark.parametrize(
    "table", ["tool.loop-check", "tool.loop_check", "tool.LoopCheck", "tools.loopcheck", "loopcheck"]
)
def test_a_misspelt_table_is_refused(tmp_path, table):
    (tmp_path / "pyproject.toml").write_text(f'[tool.mypy]\n[{table}]\nengine = "mine:Adapter"\n')
    done = cli("run", cwd=tmp_path)
    assert (done.returncode, f"does not read [{table}]" in done.stderr) == (2, True)


def test_a_run_that_names_no_engine_says_what_it_tested(tmp_path):
    assert "bundled reference engine" in cli("run", "--cases", 30, "--out", "out", cwd=tmp_path).stdout
    for name in ("report.json", "report.html", "summary.md", "junit.xml"):
        assert "bundled reference engine" in (tmp_path / "out" / name).read_text("utf-8")
    assert "bundled" not in cli("run", "--cases", 30, "--engine", "reference", cwd=tmp_path).stdout


def test_a_log_gets_each_finding_at_once_and_a_second_run_may_not_share_the_folder(tmp_path):
    command = loopcheck_command("run", *FAULT, "--seconds", 250, "--out", "out")
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as first:
        try:
            assert next(line for line in first.stdout if line.startswith("Found")).startswith(
                "Found variable-preserved"
            )
            second = cli("run", "--out", "out", cwd=tmp_path)
        finally:
            first.terminate()
            first.communicate()
    assert (second.returncode, "another run is writing" in second.stderr) == (2, True)
    assert report(tmp_path / "out")["verdict"] == "fail"


def test_a_log_gets_a_progress_line_now_and_then(monkeypatch, capsys):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    Campaign(Settings(cases=20), progress.ProgressDisplay(Terminal()).on_event).run()
    assert " s: 20 cases, 0 shrunk" in capsys.readouterr().out


def test_a_misspelt_setting_is_refused(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.loopcheck]\ncasess = 1\n")
    done = cli("run", cwd=tmp_path)
    assert (done.returncode, "casess: unknown key" in done.stderr) == (2, True)


@pytest.mark.parametrize(("number", "workers"), [(signal.SIGINT, 1), (signal.SIGTERM, 2)])
def test_a_signal_loses_no_finding(tmp_path, number, workers):
    command = loopcheck_command("run", *FAULT, "--seconds", 250, "--workers", workers, "--out", tmp_path)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob("cases/*.json")):
            time.sleep(0.05)
        process.send_signal(number)
        assert process.wait(120) == 1
    result = report(tmp_path)
    assert result["shortfall"] == "the campaign was interrupted"
    assert (tmp_path / result["findings"][0]["case"]).is_file()


STUCK = """
import itertools, os, pathlib, time
from loopcheck.adapters.reference import ReferenceAdapter

class Stuck(ReferenceAdapter):
    "Blocks for good once its process has opened enough sessions."
    concurrency = int(os.environ["THREADS"])
    isolated = False
    opened = itertools.count()

    def __init__(self):
        super().__init__(["falsy-outputs-dropped"])

    def open(self, *arguments):
        if next(self.opened) >= int(os.environ["SESSIONS"]):
            pathlib.Path("stuck").touch()
            time.sleep(86_400)
        return super().open(*arguments)
"""


def interrupted_when_stuck(folder, *arguments, sessions, threads=1):
    (folder / "stuck.py").write_text(STUCK)
    command = loopcheck_command("run", *arguments, "--timeout", 86_400, "--out", "out")
    environment = os.environ | {"SESSIONS": str(sessions), "THREADS": str(threads)}
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE) as process:
        try:
            while process.poll() is None and not (folder / "stuck").exists():
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=120)[1] == b""
        finally:
            process.kill()
    result = report(folder / "out")
    assert result["shortfall"] == "the campaign was interrupted"
    return process.returncode, result


@pytest.mark.parametrize(
    ("arguments", "threads"),
    [
        (("--engine", "stuck:Stuck"), 1),
        (("--engine", "stuck:Stuck"), 2),
        (("--engine", "stuck:Stuck", "--workers", 2), 1),
        (("--exec", shlex.join(loopcheck_command("serve", "--engine", "stuck:Stuck"))), 1),
    ],
)
def test_one_signal_ends_a_hung_run_and_keeps_its_finding(tmp_path, arguments, threads):
    code, result = interrupted_when_stuck(tmp_path, *arguments, sessions=150, threads=threads)
    assert code == 1
    assert {finding["invariant"] for finding in result["findings"]} == {"variable-preserved"}
    assert (tmp_path / "out" / result["findings"][0]["case"]).is_file()


@pytest.mark.parametrize("sessions", [0, 3])
def test_a_hung_smoke_test_or_baseline_case_is_dropped_and_not_judged(tmp_path, sessions):
    cli("run", *FAULT, "--cases", 30, "--baseline", "known", "--update-baseline", cwd=tmp_path)
    code, result = interrupted_when_stuck(tmp_path, "--engine", "stuck:Stuck", "--baseline", "known", sessions=sessions)
    assert (code, result["findings"], result["stale"], result["cases"]) == (3, [], [], 0)


def test_runs_paused_on_one_build_are_resumed_on_another(tmp_path):
    def upgrade_to(*arguments):
        new_build = shlex.join(loopcheck_command("serve", *arguments))
        return cli("run", "--resume-with", new_build, "--cases", 20, "--out", "out", cwd=tmp_path).returncode

    assert upgrade_to() == 0
    assert upgrade_to("--fault", "cold-resume-restarts") == 1
    first = report(tmp_path / "out")["findings"][0]
    assert (first["invariant"], first["origin"]) == ("no-restart", "new build")


@pytest.mark.parametrize("command", [[], ["run"], ["play"]])
def test_help_shows_no_value_after_a_flag(tmp_path, command):
    text = cli(*command, "--help", cwd=tmp_path).stdout
    assert ("--help" in text, "bool" in text.lower()) == (True, False)


def test_help_names_every_bundled_engine(tmp_path):
    text = cli("run", "--help", cwd=tmp_path).stdout
    assert [
        name
        for name in distribution("loopcheck").entry_points.select(group="loopcheck.engines").names
        if name not in text
    ] == []


def test_help_imports_nothing_heavy(tmp_path):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "loopcheck", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"hypothesis", "deepdiff", "pydantic", "langgraph", "graphon", "loopcheck_engine"}
