"""A reproduction as a workflow that FastGPT imports and `loopcheck play` runs, with its answers beside it."""

import json
from collections import defaultdict, deque

from loopcheck.adapters.fastgpt_format.capabilities import wants_back_edges
from loopcheck.adapters.fastgpt_format.editor import importable
from loopcheck.adapters.fastgpt_format.messages import LANE_SEPARATOR, message
from loopcheck.adapters.fastgpt_format.nodes import Document
from loopcheck.adapters.fastgpt_format.recipe import RecipeCompiler
from loopcheck.contract.adapter import Export
from loopcheck.contract.reproduction import Reproduction
from loopcheck_strategies.oracle import Expected, Occurrence
from loopcheck_strategies.values import MISSING


def export_workflow(reproduction: Reproduction) -> Export:
    reproduction.plain_conversation()  # A workflow file has no way to say any other.
    compiled = RecipeCompiler(reproduction.workflow, back_edges=wants_back_edges(reproduction.options)).compile()
    requests, diverges_at = reproduction.requests, reproduction.diverges_at
    run = requests[diverges_at].run if diverges_at is not None and diverges_at < len(requests) else 0
    document = {
        "about": reproduction.description.splitlines(),
        "turns": [{"input": "start"}, *_answers(reproduction, run, compiled.selects)],
        "expected": _right_result(reproduction.expected[run]),
        **importable(compiled.document),
    }
    if compiled.apps:
        document["apps"] = {name: importable(app) for name, app in compiled.apps.items()}
    return Export(json.dumps(document, indent=2, ensure_ascii=False) + "\n", ".json")


def _answers(reproduction: Reproduction, run: int, selects: set[str]) -> list[Document]:
    """Every answer that a correct engine needs: those that were sent, in that order, and then the rest."""
    unsent: dict[object, deque[Occurrence]] = defaultdict(deque)
    for ask in reproduction.expected[run].asks:
        unsent[ask.step.id, ask.lane].append(ask)
    turns = []
    for request in reproduction.requests:
        for sent in request.deliveries if request.run == run and not request.stray else ():
            if waiting := unsent[sent.step, sent.lane]:
                turns.append(_turn(waiting.popleft(), selects) | ({"cold": True} if request.cold else {}))
    rest = sorted((ask for waiting in unsent.values() for ask in waiting), key=lambda ask: ask.order)
    return turns + [_turn(ask, selects) for ask in rest]


def _turn(ask: Occurrence, selects: set[str]) -> Document:
    return {
        "input": message(ask.output, select=ask.step.id in selects),
        "answers": {"node": ask.step.id, "description": LANE_SEPARATOR.join(ask.lane)},
    }


def _right_result(expected: Expected) -> Document:
    tasks = [done for done in expected.occurrences if done.step.kind == "task"]
    return {
        "status": expected.status,
        "replies": expected.replies,
        "tasks": [_reads(done) for done in tasks],
    }


def _reads(task: Occurrence) -> Document:
    missing = [slot for slot, value in enumerate(task.saw) if value is MISSING]
    reads = [None if value is MISSING else value for value in task.saw]
    return {"node": task.step.id, "reads": reads} | ({"missing": missing} if missing else {})
