"""A paused run, as `get_state` and the stream of updates show it."""

from collections.abc import Iterable, Sequence

from langgraph.types import Interrupt

from loopcheck.adapters.langgraph.approvals import question_of
from loopcheck.adapters.langgraph.client import GraphClient, interrupts_of_tasks
from loopcheck.adapters.langgraph.compiler.source import GraphSource
from loopcheck.adapters.langgraph.labels import Label, LabelParts
from loopcheck.adapters.langgraph.record import record_of
from loopcheck.contract.messages import Pending, Record, View


def views_of(client: GraphClient, source: GraphSource, run: str, streamed: Sequence[Label] | None) -> list[View]:
    state = client.state(run, subgraphs=source.keeps_record)
    views = [
        View("state", _listed(state.interrupts)),
        View("tasks", _listed(interrupts_of_tasks(state) if state.next else ())),
    ]
    # A paused subgraph has not handed its ledger to its parent yet.
    ledgers = {"ledger": state.values.get("ledger", ())} if source.keeps_record and not source.has_subgraphs else {}
    if source.keeps_record and source.streams_record and streamed is not None:
        ledgers["stream"] = streamed
    return views + [View(name, record=Record(record_of(it, (), source.labels).entries)) for name, it in ledgers.items()]


def _listed(interrupts: Iterable[Interrupt]) -> list[Pending]:
    labels = (LabelParts.of(question_of(interrupt)) for interrupt in interrupts)
    return [Pending(step, lane=lane) for step, lane, _ in labels]
