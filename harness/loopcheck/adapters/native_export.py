"""Joins a runtime module, generated source and the driver into one script."""

import inspect
from collections.abc import Iterator
from types import ModuleType

from loopcheck.adapters import native_driver
from loopcheck.contract.reproduction import Reproduction
from loopcheck.contract.requests import Request
from loopcheck.text import printable
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.oracle import Expected


def standalone_script(runtime: ModuleType, source: str, reproduction: Reproduction, capabilities: Capabilities) -> str:
    lines = printable(reproduction.description).splitlines()
    header = ["# -*- coding: utf-8 -*-", "# Exits with 1 while the bug is there, and with 0 once it is fixed.", "#"]
    sections = {
        "How the engine is driven": inspect.getsource(runtime),
        "The workflow": source,
        "The checker": inspect.getsource(native_driver),
        "The conversation": "\n".join(_conversation(reproduction, capabilities)),
    }
    parts = [f"# ---- {title} ----\n{text.strip()}\n" for title, text in sections.items()]
    return "\n\n".join(["\n".join([*header, *(f"# {line}".rstrip() for line in lines)]), *parts])


def _conversation(reproduction: Reproduction, capabilities: Capabilities) -> Iterator[str]:
    features = capabilities.features
    one_number_type = "two-number-types" not in features
    yield f"OPTIONS = {reproduction.options!r}"
    yield "OUTPUTS = {  # what each task returns and each ask is answered, in turn"
    for run, expected in enumerate(reproduction.expected):
        for (step, lane), occurrences in expected.by_place.items():
            yield f"    {(_name(run), step, *lane)!r}: {[occurrence.output for occurrence in occurrences]!r},"
    yield "}"
    yield "chat = Conversation("
    yield "    lambda task, saved: Engine(build, task, OPTIONS, saved),"
    yield f"    OUTPUTS, one_number_type={one_number_type}, unique_ids={'resend' in features},"
    yield ")"
    for number, request in enumerate(reproduction.requests):
        if not request.deliveries or reproduction.diverges_at is None or number <= reproduction.diverges_at:
            yield from _request(request)
    for run, expected in enumerate(reproduction.expected):
        yield f"chat.finish({_name(run)!r}, bare={'by-id' not in features})"
        yield f"chat.expect({_name(run)!r}, {expected.status!r}, {_events(expected, one_number_type)!r})"
    for run, record in reproduction.records.items():
        entries = [tuple(entry) for entry in record.entries] if features & {"record", "partial-record"} else None
        points = {total.path: total.points for total in record.totals}
        yield f"chat.expect_record({_name(run)!r}, {entries!r}, {points!r}, {record.counters!r})"
    yield "chat.conclude()"


def _request(request: Request) -> Iterator[str]:
    run = _name(request.run)
    answers = {"@".join([sent.step, *sent.lane]): sent.value for sent in request.deliveries}
    if request.cold:
        yield "chat.restore()"
    if not answers:
        yield f"chat.start({run!r})"
    elif request.stray:
        yield from (f"chat.stray({run!r}, {request.stray!r}, {ask!r}, {value!r})" for ask, value in answers.items())
    else:
        yield f"chat.answer({run!r}, {answers!r}{', bare=True' if request.bare else ''})"


def _events(expected: Expected, one_number_type: bool) -> list[str]:
    events = [
        native_driver.spell_task(done.step.id, done.lane, done.saw, one_number_type)
        if done.step.kind == "task"
        else f"answered {'@'.join([done.step.id, *done.lane])}"
        for done in expected.occurrences
    ]
    return events + [f"replied {reply}" for reply in expected.replies]


def _name(run: int) -> str:
    return f"run-{'ab'[run]}"
