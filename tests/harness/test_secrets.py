import json
import shlex
import subprocess

import pytest

from loopcheck.redaction import redacted, redacted_command
from shorthand import cli, loopcheck_command

LEAKY = """
import os, sys
from loopcheck import engine_errors
from loopcheck.adapters.reference import ReferenceAdapter

class A(ReferenceAdapter):
    def open(self, workflow, probe, options, saved):
        said = f"using {os.environ['API_KEY']} and {os.environ['DB_PASSWORD']}"
        if saved and options["repeat"] == "loop":
            print(said, file=sys.stderr, flush=True)
            os._exit(4)
        with engine_errors():
            if saved:
                raise ConnectionError(said)
        return super().open(workflow, probe, options, saved)
"""


def test_no_secret_of_the_command_or_the_environment_reaches_a_report(tmp_path, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "from<the>&environment")
    (tmp_path / "leaky.py").write_text(LEAKY)
    command = f"API_KEY=from-the-command {shlex.join(loopcheck_command('serve', '--engine', 'leaky:A'))}"
    done = cli("run", "--exec", command, "--cases", 3, "--out", "out", cwd=tmp_path)
    written = [path.read_text("utf-8") for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert "using [hidden] and [hidden]" in done.stdout
    assert [
        text for text in (done.stdout, done.stderr, *written) if "from-the-c" in text or "environment" in text
    ] == []
    [finding] = json.loads((tmp_path / "out/report.json").read_bytes())["findings"]
    monkeypatch.setenv("API_KEY", "another")
    replay = shlex.join(loopcheck_command()) + finding["replay"].removeprefix("loopcheck")
    assert subprocess.run(replay, shell=True, cwd=tmp_path, capture_output=True).returncode == 1


def test_nor_the_error_of_a_command_that_cannot_start(tmp_path):
    done = cli("run", "--exec", "TOKEN=sesame-opens sh -c 'echo $TOKEN >&2'", cwd=tmp_path)
    assert (done.returncode, "sesame" in done.stderr) == (2, False)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("API_KEY=x node a.mjs", 'API_KEY="$API_KEY" node a.mjs'),
        ("env MY_SECRET='two words' BUG=on ./a", 'env MY_SECRET="$MY_SECRET" BUG=on ./a'),
        ("ANY=sk-4f9a8b7c6d5e4f3a2b ./a", 'ANY="$ANY" ./a'),
        ("./a --token hunter2 --password=pa55 --port 80", "./a --token [hidden] --password=[hidden] --port 80"),
        ("./a --db postgres://me:p%40ss@localhost/x", "./a --db postgres://me:[hidden]@localhost/x"),
        ("./a -H 'Authorization: Bearer abc123def456'", "./a -H 'Authorization: Bearer [hidden]'"),
        ("./a 'http://localhost/?api_key=abcdef&x=1'", "./a 'http://localhost/?api_key=[hidden]&x=1'"),
        ('TOKEN="$TOKEN" PYTHONPATH=/opt/my-engine-2 ./a --fault keyed-1', None),
    ],
)
def test_a_command_as_reports_show_it(command, shown):
    assert redacted_command(command) == (shown or command)


@pytest.mark.parametrize("text", ["KeyError: 'ask1_output'", "Unexpected token: <", "Basic checks failed", "a=b"])
def test_ordinary_errors_stay_whole(text):
    assert redacted(text) == text
