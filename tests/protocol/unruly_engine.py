"""An engine that misbehaves as its argument says, unless the run is named "good". It logs its processes to a file."""

import json
import os
import signal
import subprocess
import sys
import time

mode, pid_file = sys.argv[1:]


def send(**message):
    print(json.dumps(message), flush=True)


def write(data, fd=1, times=1):
    for _ in range(times):
        os.write(fd, data)


MISBEHAVIOURS = {
    "hang": lambda: time.sleep(600),
    "exit": lambda: (write(b"out of \x1b[31mcheese\n", 2), os._exit(3)),
    "signal": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "noise": lambda: write(b"DEBUG \x1b[2Jstarting\n"),
    "json-log": lambda: send(level="info"),
    "binary": lambda: write(b"\xff\xfe\x00\n"),
    "half-line": lambda: (write(b'{"type": "outc'), os._exit(0)),
    "wrong-value": lambda: send(type="outcome", status="waiting"),
    "misspelt": lambda: send(type="outcome", status="paused", pendng=[]),
    "wrong-reply": lambda: send(type="saved", text=""),
    "deep": lambda: write(b"[" * 100_000 + b"\n"),
    "endless-line": lambda: write(b"x" * 2**16, times=10**9),
    "endless-lines": lambda: write(b"spam\n", times=10**9),
    "endless-blanks": lambda: write(b"\n", times=10**9),
    "stderr-flood": lambda: write(b"x" * 2**16, 2, times=300),
    "deaf": lambda: signal.signal(signal.SIGTERM, signal.SIG_IGN),
}

# It holds the pipes open and outlives its parent.
grandchild = subprocess.Popen(["sleep", "600"], stdin=subprocess.DEVNULL)
with open(pid_file, "a") as pids:  # noqa: PTH123
    print(os.getpid(), grandchild.pid, file=pids)

for line in sys.stdin:
    request = json.loads(line)
    if request["type"] == "hello":
        send(type="engine", protocol=1, name="unruly")
    elif request["type"] != "start":
        send(type="ok")
    elif request["run"] in ("crash", "error"):
        send(type=request["run"], message="TypeError: no such thing")
    else:
        if request["run"] != "good":
            MISBEHAVIOURS[mode]()
        send(type="outcome", status="done")
if mode == "deaf":
    time.sleep(600)
