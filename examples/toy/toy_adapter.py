"""loopcheck run --engine toy_adapter:ToyAdapter"""

import json
from collections.abc import Sequence
from typing import Any

import toy_engine

from loopcheck import MISSING, Adapter, Answer, Capabilities, Outcome, Pending, Probe, Session, engine_errors
from loopcheck_strategies.workflow import Ask, Block, Const, ForEach, Task, Workflow


def translate(block: Block, probe: Probe, program: list[tuple[Any, ...]]) -> None:
    for step in block:
        if isinstance(step, Task):

            def body(values: dict[str, Any], task: Task = step) -> Any:
                return probe.task(task.id, [values.get(f"{ref.source} {ref.name}", MISSING) for ref in task.reads])

            program.append(("call", step.id, body))
        elif isinstance(step, Ask):
            program.append(("ask", step.id))
        elif isinstance(step, ForEach) and isinstance(step.items, Const):
            top = len(program)
            program.append(())  # filled in once the loop's end is known
            translate(step.body, probe, program)
            program.append(("jump", step.id, top))
            program[top] = ("next", step.id, step.items.value, len(program))


class ToySession(Session):
    def __init__(self, program: list[tuple[Any, ...]], saved: str | None) -> None:
        self.program = program
        with engine_errors():
            self.runs = {name: toy_engine.load(text) for name, text in json.loads(saved or "{}").items()}

    def start(self, run: str) -> Outcome:
        self.runs[run] = toy_engine.new_run()
        return self.advance(run)

    def resume(self, run: str, answers: Sequence[Answer]) -> Outcome:
        with engine_errors():
            toy_engine.give_answer(self.runs[run], answers[0].value)
        return self.advance(run)

    def advance(self, run: str) -> Outcome:
        with engine_errors():
            question = toy_engine.advance(self.program, self.runs[run])
        return Outcome("paused", [Pending(question)]) if question else Outcome("done")

    def save(self) -> str:
        with engine_errors():
            return json.dumps({name: toy_engine.dump(run) for name, run in self.runs.items()})


class ToyAdapter(Adapter):
    name, version = "toy", "1.0"
    capabilities = Capabilities(frozenset({"bare", "cold", "index", "null", "mixed-items", "second-run"}))

    def open(self, workflow: Workflow, probe: Probe, options: dict[str, Any], saved: str | None) -> Session:
        program: list[tuple[Any, ...]] = []
        translate(workflow.body, probe, program)
        return ToySession(program, saved)
