"""A toy workflow engine with one bug. A program is a flat list of instructions, and a run is a dict."""

import json
from typing import Any

Run = dict[str, Any]


def advance(program: list[tuple[Any, ...]], run: Run) -> str | None:
    """Go on until a question, whose name is returned, or to the end."""
    values, counters = run["values"], run["counters"]
    while run["at"] < len(program):
        operation, name, *details = program[run["at"]]
        run["at"] += 1
        if operation == "ask":
            run["asking"] = name
            return str(name)
        if operation == "call":
            values[f"output {name}"] = details[0](values)
        elif operation == "next":
            items, exit_at = details
            index = counters.pop(name, 0)
            if index < len(items):
                values[f"item {name}"], values[f"index {name}"], counters[name] = items[index], index, index + 1
            else:
                run["at"] = exit_at
        elif operation == "jump":
            run["at"] = details[0]
    return None


def new_run() -> Run:
    return {"at": 0, "values": {}, "counters": {}}


def give_answer(run: Run, answer: Any) -> None:
    run["values"][f"output {run.pop('asking')}"] = answer


def dump(run: Run) -> str:
    values = {name: value for name, value in run["values"].items() if value}  # keep snapshots small
    return json.dumps({**run, "values": values})


def load(text: str) -> Run:
    return dict(json.loads(text))
