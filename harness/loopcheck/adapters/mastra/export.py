"""Writes a reproduction as one .mjs file: the runtime, the compiled workflow and the conversation."""

from pathlib import Path

from loopcheck.adapters.mastra.scope import literal
from loopcheck.contract.reproduction import Reproduction
from loopcheck.contract.requests import Request
from loopcheck.text import printable
from loopcheck_strategies.case import Options
from loopcheck_strategies.oracle import Expected, Lane
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Const, Task

_HERE = Path(__file__).parent
_USAGE = """
Run it with Node 22.13 or later, in a folder that has Mastra (npm install @mastra/core zod).
It exits with 1 if the run differs from what should happen."""


def standalone_script(source: str, options: Options, reproduction: Reproduction) -> str:
    comment = [*printable(reproduction.description).splitlines(), *_USAGE.splitlines()]
    script = {
        "options": options,
        "requests": [_request(request) for request in reproduction.requests],
        "outputs": {step.id: _output(step) for step in reproduction.workflow.steps() if isinstance(step, Task)},
        "runs": [_run(expected) for expected in reproduction.expected],
    }
    members = "".join(f"  {name}: {literal(value)},\n" for name, value in script.items())
    return "\n".join(
        [
            *(f"// {line}".rstrip() for line in comment),
            "",
            source,
            f"const script = {{\n{members}}};\n",
            (_HERE / "runtime.mjs").read_text(encoding="utf-8"),
            (_HERE / "replay.mjs").read_text(encoding="utf-8"),
            "await replay(build, script);\n",
        ]
    )


def _request(request: Request) -> Json:
    if not request.deliveries:
        return {"run": request.run}
    delivery = request.deliveries[0]
    return {"run": request.run, "ask": _place(delivery.step, delivery.lane), "bare": request.bare, "cold": request.cold}


def _output(task: Task) -> Json:
    return {"value": task.output.value} if isinstance(task.output, Const) else {"read": task.reads.index(task.output)}


def _run(expected: Expected) -> Json:
    tasks, answers = {}, {}
    for (step, lane), occurrences in expected.by_place.items():
        if isinstance(occurrences[0].step, Task):
            tasks[_place(step, lane)] = [occurrence.saw for occurrence in occurrences]
        else:
            answers[_place(step, lane)] = [occurrence.output for occurrence in occurrences]
    return {"status": expected.status, "tasks": tasks, "answers": answers, "replies": expected.replies}


def _place(step: str, lane: Lane) -> str:
    return "/".join((step, *lane))
