"""Whatever an engine's process does, it gets a finding or a clear error, and does not outlive loopcheck."""

import shlex
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from loopcheck import AdapterError, EngineCrash, Probe
from loopcheck.errors import EngineHang
from loopcheck.execution.countdown import Countdown
from loopcheck.execution.deadline import call_within
from loopcheck.protocol import client
from loopcheck.protocol.adapter import ProcessAdapter
from loopcheck_strategies.workflow import Ask, Workflow

ENGINE = Path(__file__).with_name("unruly_engine.py")


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Unruly:
    def __init__(self, pid_file):
        self.pid_file = pid_file
        pid_file.touch()

    def command(self, mode):
        return "exec " + shlex.join([sys.executable, "-S", str(ENGINE), mode, str(self.pid_file)])

    def adapter(self, mode):
        return closing(ProcessAdapter(self.command(mode)))

    def started(self):
        return len(self.pid_file.read_text().splitlines())

    def all_gone(self):
        pids = ",".join(self.pid_file.read_text().split())
        states = subprocess.run(["ps", "-o", "stat=", "-p", pids], capture_output=True, text=True).stdout.split()
        return all(state.startswith("Z") for state in states)


@pytest.fixture
def unruly(tmp_path):
    engine = Unruly(tmp_path / "pids")
    yield engine
    assert engine.started()
    eventually(engine.all_gone)


def session_of(adapter):
    return closing(adapter.open(Workflow((Ask("ask1"),)), Probe(lambda task: (None, 0)), {}, None))


def start(adapter, run):
    with session_of(adapter) as session:
        return session.start(run).status


@pytest.mark.parametrize(
    ("mode", "message"),
    [
        ("exit", "exited with status 3\nIts stderr ends:\n  out of \\x1b[31mcheese"),
        ("signal", "was ended by signal 9"),
        ("noise", "not a JSON object (logs belong on stderr): 'DEBUG \\x1b[2Jstarting'"),
        ("json-log", """has no 'type' (logs belong on stderr): '{"level": "info"}'"""),
        ("binary", "not a JSON object"),
        ("half-line", """Its last line has no newline: '{"type": "outc'"""),
        ("wrong-value", "outcome.status: Input should be 'paused', 'done', 'failed' or 'refused'"),
        ("misspelt", "outcome.pendng: no such field"),
        ("wrong-reply", """no reply to 'start': '{"type": "saved", "text": ""}'"""),
        ("deep", "'[[[["),
        ("endless-line", "a line is over 64 MB: 'xxx"),
        ("endless-lines", "'spam'"),
    ],
)
def test_misbehaviour_is_quoted_and_the_next_case_gets_a_new_process(unruly, mode, message):
    with unruly.adapter(mode) as adapter:
        with pytest.raises(EngineCrash) as crash:
            start(adapter, "bad")
        assert message in str(crash.value)
        assert len(str(crash.value)) < 1000
        eventually(unruly.all_gone)
        assert start(adapter, "good") == "done"
    assert unruly.started() == 2


@pytest.mark.parametrize(("run", "error"), [("crash", EngineCrash), ("error", AdapterError)])
def test_a_reported_failure_keeps_the_process(unruly, run, error):
    with unruly.adapter("hang") as adapter:
        with pytest.raises(error, match=r"^TypeError: no such thing$"):
            start(adapter, run)
        assert start(adapter, "good") == "done"
    assert unruly.started() == 1


def test_a_flood_of_logs_blocks_nothing(unruly):
    with unruly.adapter("stderr-flood") as adapter:
        assert start(adapter, "bad") == "done"


@pytest.mark.parametrize("mode", ["hang", "endless-blanks"])
def test_a_hang_in_the_main_thread_kills_the_process(unruly, mode):
    with unruly.adapter(mode) as adapter:
        with pytest.raises(EngineHang):
            countdown = Countdown()
            countdown.begin_call(0.3)
            call_within(countdown, lambda: start(adapter, "bad"))
        eventually(unruly.all_gone)
        assert start(adapter, "good") == "done"


def test_closing_a_session_frees_the_thread_that_hangs_in_it(unruly):
    def hang():
        with pytest.raises(EngineCrash):
            session.start("bad")

    with unruly.adapter("hang") as adapter:
        with session_of(adapter) as session:
            thread = threading.Thread(target=hang)
            thread.start()
            eventually(lambda: session._client.waiting)
        thread.join(20)
        assert not thread.is_alive()
        eventually(unruly.all_gone)
        assert start(adapter, "good") == "done"


def test_a_process_that_ignores_the_end_of_its_input_is_killed(unruly):
    with unruly.adapter("deaf") as adapter:
        assert start(adapter, "bad") == "done"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_loopcheck(unruly, ending, tmp_path):
    command = [sys.executable, "-m", "loopcheck", "run", "--timeout", "2", "--exec", unruly.command("hang")]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as harness:
        eventually(unruly.started)
        assert not unruly.all_gone()
        harness.send_signal(ending)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no-such-program-anywhere", "status 127.*not found"),
        ("echo Welcome; sleep 600", "not a JSON object.*'Welcome'"),
        ("""echo '{"type": "greeting", "protocol": 2}'""", "speaks protocol 2, but this loopcheck speaks protocol 1"),
        ("""echo '{"type": "engine", "protocol": 1, "name": "x", "capabilities": {"features": ["ifs"]}}'""", "'if'"),
        ("""echo '{"type": "error", "message": "no licence"}'""", "^no licence$"),
    ],
)
def test_a_command_that_cannot_say_hello_is_a_broken_adapter(command, message):
    with pytest.raises(AdapterError, match=f"(?s){message}"):
        ProcessAdapter(command)


def test_hello_has_a_time_limit(monkeypatch):
    monkeypatch.setattr(client, "HELLO_SECONDS", 0.2)
    with pytest.raises(AdapterError, match="flushed"):
        ProcessAdapter("sleep 600")
