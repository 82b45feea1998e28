"""Writes a reproduction as a script: the graph, its host, the calls and one assertion."""

import re
from collections.abc import Iterator
from typing import assert_never

from loopcheck.adapters.graphon.assertions import Assertion, Names
from loopcheck.adapters.graphon.compiler import Graph
from loopcheck.adapters.graphon.host import TEMPLATES
from loopcheck.contract.adapter import DEFAULT_TIMEOUT
from loopcheck.contract.claims import Counts, Shows, Survives, Totals
from loopcheck.contract.conversation import Begin, Place, Respond, Restore
from loopcheck.contract.reproduction import Reproduction
from loopcheck.kit.native_script import docstring, formatted


def script(reproduction: Reproduction, version: str) -> str:
    claim, options = reproduction.claim, reproduction.options
    claim = claim.that if isinstance(claim, Shows) else claim
    graph = Graph(reproduction.workflow, options)
    two_runs = len(reproduction.expected) > 1
    names = Names(two_runs, by_place=two_runs or any("lane" in data for data in graph.nodes.values()))
    assertion = Assertion(reproduction, names)
    counter = claim.counter if isinstance(claim, Counts) else ""
    usage = isinstance(claim, Totals) or counter == "container tokens"
    if not usage:
        for data in graph.nodes.values():
            data.pop("tokens", None)
    streams = counter == "streamed characters" or (isinstance(claim, Survives) and options["replies"] == "quoting")
    calls = [*_calls(reproduction, names, streams=streams), *assertion.lines]
    output, outputs = _task_outputs(reproduction, names)
    source = TEMPLATES.get_template("script.py.jinja").render(
        graph=graph,
        options=options,
        names=names,
        usage=usage,
        streams=streams,
        note=assertion.note,
        output=output,
        outputs=outputs,
        calls=calls,
        event_classes=sorted({"EngineEvent", *re.findall(r"\b(?:Graph|Node)Run\w+Event\b", " ".join(calls))}),
    )
    return formatted(f"{docstring(f'graphon {version}: {reproduction.sentence}')}\n{source}")


def _task_outputs(reproduction: Reproduction, names: Names) -> tuple[str, str]:
    """The expression for a task's output and, unless all tasks have the same, the table that it comes from."""
    table = {
        names.key(run, Place(*place)): [repr(one.output) for one in occurrences]
        for run, expected in enumerate(reproduction.expected)
        for place, occurrences in expected.by_place.items()
        if occurrences[0].step.kind == "task"
    }
    distinct = {output for outputs in table.values() for output in outputs} or {"'done'"}
    if len(distinct) == 1:
        return distinct.pop(), ""
    rows = (f"{key!r}: cycle([{', '.join(row if len(set(row)) > 1 else row[:1])}])" for key, row in table.items())
    return "output", f"{{{', '.join(rows)}}}"


def _calls(reproduction: Reproduction, names: Names, *, streams: bool) -> Iterator[str]:
    conversation = reproduction.plain_conversation()
    last_calls = {action.run: index for index, action in enumerate(conversation) if not isinstance(action, Restore)}
    if isinstance(reproduction.claim, Survives) and reproduction.claim.hangs:
        yield f"faulthandler.dump_traceback_later({DEFAULT_TIMEOUT:g}, exit=True)"
    live: set[int] = set()
    for index, action in enumerate(conversation):
        if isinstance(action, Restore):
            live.clear()  # As in a campaign, a run is loaded from its snapshot when its next answer comes.
            continue
        engine, events = names.variable("engine", action.run), names.variable("events", action.run)
        run = repr(names.run(action.run))
        named = f", {run}" if names.two_runs else ""
        match action:
            case Begin():
                yield f"{engine}, {events} = load(new_state(){named}), []"
            case Respond():
                if action.run not in live:
                    yield f"{engine} = load(RuntimeState.from_snapshot({engine}.runtime_state.dumps()){named})"
                for answer in action.answers:
                    yield f"answers[forms[{names.key(action.run, answer.ask.place)!r}]] = {answer.value!r}"
            case _:
                assert_never(action)
        live.add(action.run)
        call = f"{events} += {f'streamed({engine}, {run})' if streams else f'{engine}.run()'}"
        if index == last_calls[action.run] and reproduction.expected[action.run].status == "failed":
            call = f"with suppress(Exception):  # A run that fails raises, after its last event.\n    {call}"
        yield call
