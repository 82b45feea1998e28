"""Drives one run on the host of templates/host.py.jinja, and keeps its forms and a log of its executions."""

import logging
import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from graphon import engine_events as events
from graphon.engine.filter import EngineEventFilterContext, ResponseStreamFilter, filter_engine_events
from graphon.engine.layer import Layer
from graphon.entities.pause_reason import HitlRequired
from graphon.enums import WorkflowNodeExecutionMetadataKey
from graphon.nodes.base.node import Node
from graphon.runtime import RuntimeState
from graphon.variables import Segment
from graphon.workflow_type_encoder import WorkflowRuntimeTypeConverter

from loopcheck.adapters.graphon.host import Build
from loopcheck.adapters.graphon.typed import TYPED_OUTPUT, unwrapped
from loopcheck.contract.messages import Entry, Outcome, Pending, Record, Total, View
from loopcheck.contract.probe import Probe

# Failures are reported as outcomes, so graphon's own log lines and warnings would only repeat them.
logging.getLogger("graphon").addHandler(logging.NullHandler())
warnings.filterwarnings("ignore", "Pydantic serializer warnings")


def read(node: Node[Any], field: str) -> list[Any]:
    """The values that the node sees for a field's selectors, with `...` for a missing one."""
    return [_value(node.runtime_state.variable_pool.get(it), it[-1]) for it in node.node_data.get(field, [])]


def _value(segment: Segment | None, name: str) -> Any:
    if segment is None:
        return ...
    return unwrapped(segment.value) if name == TYPED_OUTPUT else segment.to_object()


def _outputs(state: RuntimeState) -> dict[str, Any]:
    outputs = WorkflowRuntimeTypeConverter().to_json_encodable(state.outputs)
    # Parallel branches may add their answers in any order.
    answer = {"length of the answer output": len(outputs["answer"])} if "answer" in outputs else {}
    return {f"{name} output": value for name, value in outputs.items() if name != "answer"} | answer


@dataclass
class Store:
    """What graphon leaves to its host to keep. Forms and executions are keyed by graphon's node execution id."""

    snapshot: str | None = None
    stream_filter: str | None = None
    forms: dict[str, dict[str, Any]] = field(default_factory=dict)
    announced: list[str] = field(default_factory=list)
    answers: dict[str, Any] = field(default_factory=dict)
    parents: dict[str, str | None] = field(default_factory=dict)
    started: dict[str, dict[str, Any]] = field(default_factory=dict)
    succeeded: list[str] = field(default_factory=list)
    restarts: int = 0
    """How often an ask outside all loops has paused. It then starts again, which is one more of `node_run_steps`."""
    counters: dict[str, int] = field(default_factory=dict)
    record: dict[str, Any] | None = None


class ParentLayer(Layer):
    def __init__(self, parents: dict[str, str | None]) -> None:
        super().__init__()
        self.parents = parents

    def node_run_context(
        self, node: Node[Any], *, parent_execution_id: str | None = None
    ) -> AbstractContextManager[None]:
        self.parents[node.execution_id] = parent_execution_id
        return nullcontext()


class Run:
    def __init__(self, name: str, build: Build, probe: Probe, store: Store) -> None:
        self.store = store
        new_state, load, limits = build(
            lambda node: probe.task(node.id, read(node, "reads"), read(node, "lane")), self.open_form, store.answers
        )
        self.state = RuntimeState.from_snapshot(store.snapshot) if store.snapshot else new_state()
        self.engine = load(self.state, name)
        self.engine.add_layer(ParentLayer(store.parents))
        self.limits = limits.get(name)

    def open_form(self, node: Node[Any]) -> None:
        self.store.forms[node.execution_id] = {"step": node.id, "id": node.execution_id, "lane": read(node, "lane")}

    def advance(self) -> Outcome:
        """Run until the engine pauses or ends."""
        store, stream, seen = self.store, ResponseStreamFilter(), list[events.EngineEvent]()
        if store.stream_filter:
            stream.loads(store.stream_filter)
        context = EngineEventFilterContext.from_engine(self.engine)
        try:
            for event in filter_engine_events(self.engine.run(), context=context, filters=[stream]):
                seen.append(event)
                self.log(event)
        except Exception:
            if not (seen and isinstance(seen[-1], events.GraphRunFailedEvent)):
                raise
        store.stream_filter = stream.dumps()
        replies = [e.node_id for e in seen if isinstance(e, events.NodeRunSucceededEvent) and e.node_type == "answer"]
        if isinstance(end := seen[-1], events.GraphRunPausedEvent):
            # A form stays open until it is answered, even if a later pause comes before its node has run again.
            listed = [reason.session_id for reason in end.reasons if isinstance(reason, HitlRequired)]
            store.announced = listed + [f for f in store.announced if f not in listed and f not in store.answers]
            return Outcome("paused", [Pending(**store.forms[form]) for form in store.announced], replies)
        store.record = self.record()
        if isinstance(end, events.GraphRunFailedEvent):
            return Outcome("failed", replies=replies, error=end.error)
        if isinstance(end, events.GraphRunAbortedEvent):
            return Outcome("failed", replies=replies, error=f"aborted: {end.reason}")
        return Outcome("done", replies=replies)

    def log(self, event: events.EngineEvent) -> None:
        counts: dict[str, Any] = {}
        match event:
            case events.NodeRunRetryEvent():  # A kind of started event, so it comes first.
                counts["retries"] = 1
            case events.NodeRunPauseRequestedEvent() if not event.container_id:
                self.store.restarts += 1
            case events.NodeRunStartedEvent():
                metadata = {key.value: value for key, value in event.node_run_result.metadata.items()}
                self.store.started[event.id] = {"node": event.node_id, "title": event.node_title, **metadata}
            case events.NodeRunSucceededEvent():
                self.store.succeeded.append(event.id)
            case events.NodeRunStreamChunkEvent():
                counts["streamed characters"] = len(event.chunk)
            case events.NodeRunLoopNextEvent() | events.NodeRunIterationNextEvent():
                counts["next-round events"] = 1
            case events.NodeRunLoopSucceededEvent() | events.NodeRunIterationSucceededEvent():
                counts["container tokens"] = event.metadata.get(WorkflowNodeExecutionMetadataKey.TOTAL_TOKENS, 0)
        for name, count in counts.items():
            self.store.counters[name] = self.store.counters.get(name, 0) + count

    def path(self, execution: str) -> list[tuple[str, int]]:
        """The loops and iterations around one node execution, with their indexes."""
        parent = self.store.parents[execution]
        if parent is None:
            return []
        container, inner = self.store.started[parent], self.store.started[execution]
        index = inner["loop_index" if inner.get("loop_id") == container["node"] else "iteration_index"]
        return self.path(parent) + ([] if container["title"] == "attempt" else [(container["node"], index)])

    def entries(self) -> list[Entry]:
        return [Entry(self.store.started[done]["node"], tuple(self.path(done))) for done in self.store.succeeded]

    def views(self) -> list[View]:
        state = self.state
        counters = {"node_run_steps": state.node_run_steps, "exceptions_count": state.graph_execution.exceptions_count}
        values = _outputs(state) | {"number of pause reasons": len(state.graph_execution.pause_reasons)}
        # A loop hands up its tokens when it ends.
        totals = [] if state.container_runs() else [Total(points=state.total_tokens)]
        record = Record(self.entries(), totals, dict(counters), values)
        return [View("state", record=record)]

    def record(self) -> dict[str, Any]:
        store = self.store
        missed = max(0, len(store.started) - self.limits.step_count) if self.limits else 0
        return {
            "entries": self.entries(),
            "totals": [{"points": self.state.total_tokens}],
            "counters": {
                "completed steps": self.state.node_run_steps - store.restarts,
                "exceptions_count": self.state.graph_execution.exceptions_count,
                **store.counters,
                "steps that max_steps misses": missed,
            },
            "values": _outputs(self.state),
        }
