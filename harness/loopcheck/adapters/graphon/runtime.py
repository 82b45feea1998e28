"""A small host for graphon: three nodes of its own, a node factory, a form store and an execution log."""

import json
import logging
import time
import warnings
from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from graphon import engine_events as events
from graphon.engine import Engine as GraphEngine
from graphon.engine.filter import EngineEventFilterContext, ResponseStreamFilter, filter_engine_events
from graphon.engine.layer import Layer
from graphon.entities.base_node_data import BaseNodeData
from graphon.entities.graph_config import NodeConfigDict
from graphon.entities.pause_reason import HitlRequired
from graphon.enums import NodeExecutionType, WorkflowNodeExecutionMetadataKey, WorkflowNodeExecutionStatus
from graphon.graph import Graph
from graphon.model_runtime.entities.llm_entities import LLMUsage
from graphon.node_events import (
    NodeEventPayload,
    NodeRunResult,
    StreamChunkEvent,
    StreamCompletedEvent,
    VariableUpdatedEvent,
)
from graphon.nodes.answer.answer_node import AnswerNode
from graphon.nodes.base.node import Node
from graphon.nodes.human_input.entities import Completed, HITLDecision, PauseRequested
from graphon.nodes.human_input.human_input_node import HumanInputNode
from graphon.nodes.if_else import IfElseNode
from graphon.nodes.iteration import IterationNode, IterationStartNode
from graphon.nodes.loop import LoopEndNode, LoopNode, LoopStartNode
from graphon.nodes.start import StartNode
from graphon.nodes.variable_assigner.v2 import VariableAssignerNode
from graphon.runtime import InitParams, RuntimeState, VariablePool
from graphon.variables.factory import build_segment, segment_to_variable
from graphon.workflow_type_encoder import WorkflowRuntimeTypeConverter

# Failures are reported as outcomes, so graphon's own log lines and warnings would only repeat them.
logging.getLogger("graphon").addHandler(logging.NullHandler())
warnings.filterwarnings("ignore", "Pydantic serializer warnings")

SUCCEEDED = WorkflowNodeExecutionStatus.SUCCEEDED


def read(node: Node[Any], selectors: list[list[str]]) -> list[Any]:
    """The values that the node sees, with `...` for a missing one."""
    segments = map(node.runtime_state.variable_pool.get, selectors)
    return [... if segment is None else segment.to_object() for segment in segments]


class TaskNode(Node[BaseNodeData]):
    """Stands for any node that reads variables, streams text, uses tokens and has an output."""

    node_type = "task"

    @classmethod
    def version(cls) -> str:
        return "1"

    def _run(self) -> Generator[NodeEventPayload, None, None]:
        data = self.node_data
        output = self.run_context["task"](self.id, read(self, data["reads"]), read(self, data.get("lane", [])))
        usage = LLMUsage.from_metadata({"total_tokens": data["tokens"]})
        result = NodeRunResult(status=SUCCEEDED, outputs={"value": output}, llm_usage=usage)
        if data.get("streams"):
            yield StreamChunkEvent(selector=[self.id, "value"], chunk=build_segment(output).markdown, is_final=True)
        yield StreamCompletedEvent(node_run_result=result)


class FailNode(Node[BaseNodeData]):
    node_type = "fail"

    @classmethod
    def version(cls) -> str:
        return "1"

    def blocks_variable_output(self, variable_selectors: set[tuple[str, ...]]) -> bool:
        return True  # Or the answers after this node would be streamed before it has failed.

    def _run(self) -> NodeRunResult:
        return NodeRunResult(status=WorkflowNodeExecutionStatus.FAILED, error=f"{self.id} failed")


class WriteNode(Node[BaseNodeData]):
    """Makes the writes that the assigner does not offer: a list of no one type, and a sum of two variables."""

    node_type = "write"

    @classmethod
    def version(cls) -> str:
        return "1"

    def _run(self) -> Generator[NodeEventPayload, None, None]:
        data = self.node_data
        old, new = read(self, [data["variable"], data["value"]])
        segment = build_segment(old + new if data["add"] else new)
        yield VariableUpdatedEvent(variable=segment_to_variable(segment=segment, selector=data["variable"]))
        yield StreamCompletedEvent(node_run_result=NodeRunResult(status=SUCCEEDED))


NODES: dict[str, type[Node[Any]]] = {
    node.node_type: node
    for node in (
        *(StartNode, AnswerNode, IfElseNode, VariableAssignerNode, HumanInputNode, TaskNode, FailNode, WriteNode),
        *(IterationNode, IterationStartNode, LoopNode, LoopStartNode, LoopEndNode),
    )
}


@dataclass(frozen=True)
class Factory:
    params: InitParams
    state: RuntimeState
    decide: Callable[[Node[Any]], HITLDecision]

    def with_runtime_state(self, runtime_state: RuntimeState) -> "Factory":
        return replace(self, state=runtime_state)

    def with_graph_config(self, graph_config: Mapping[str, Any]) -> "Factory":
        return replace(self, params=self.params.model_copy(update={"graph_config": graph_config}))

    def validate_node(self, node_config: NodeConfigDict) -> NodeExecutionType:
        return NODES[node_config["data"].type].execution_type

    def create_node(self, node_config: NodeConfigDict) -> Node[Any]:
        kind = NODES[node_config["data"].type]
        extra = {"hitl_callback": lambda _: self.decide(node)} if kind is HumanInputNode else {}
        data = kind.validate_node_data(node_config["data"])
        node: Node[Any] = kind(node_config["id"], data, init_params=self.params, runtime_state=self.state, **extra)
        return node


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
    def __init__(self, workflow: dict[str, Any], context: dict[str, Any], workers: int, store: Store) -> None:
        self.store = store
        self.state = RuntimeState.from_snapshot(store.snapshot) if store.snapshot else initial_state(workflow)
        config = {
            "nodes": [{"id": name, "data": data} for name, data in workflow["nodes"].items()],
            "edges": [{"source": tail, "sourceHandle": via, "target": head} for tail, via, head in workflow["edges"]],
        }
        params = InitParams(workflow_id="workflow", graph_config=config, run_context=context, call_depth=0)
        factory = Factory(params, self.state, self.decide)
        graph = Graph.init(graph_config=config, node_factory=factory, root_node_id="start")
        self.engine = GraphEngine(graph, self.state, workers=workers)
        self.engine.add_layer(ParentLayer(store.parents))

    def decide(self, node: Node[Any]) -> HITLDecision:
        form = node.execution_id
        if form not in self.store.answers:
            self.store.forms[form] = {"step": node.id, "id": form, "lane": read(node, node.node_data.get("lane", []))}
            return PauseRequested(form)
        answer = self.store.answers[form]
        handle = answer if node.node_data.get("actions") else "submit"
        return Completed(handle, inputs={}, outputs={"value": build_segment(answer)})

    def advance(self) -> dict[str, Any]:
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
            return {"status": "paused", "pending": [store.forms[f] for f in store.announced], "replies": replies}
        store.record = self.record()
        if isinstance(end, events.GraphRunFailedEvent):
            return {"status": "failed", "error": end.error, "replies": replies}
        return {"status": "done", "replies": replies}

    def log(self, event: events.EngineEvent) -> None:
        counts: dict[str, Any] = {}
        match event:
            case events.NodeRunStartedEvent():
                metadata = {key.value: value for key, value in event.node_run_result.metadata.items()}
                self.store.started[event.id] = {"node": event.node_id, "title": event.node_title, **metadata}
            case events.NodeRunSucceededEvent():
                self.store.succeeded.append(event.id)
            case events.NodeRunStreamChunkEvent():
                counts["streamed characters"] = len(event.chunk)
            case events.NodeRunRetryEvent():
                counts["retries"] = 1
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

    def record(self) -> dict[str, Any]:
        store, outputs = self.store, WorkflowRuntimeTypeConverter().to_json_encodable(self.state.outputs)
        return {
            "entries": [{"step": store.started[done]["node"], "path": self.path(done)} for done in store.succeeded],
            "totals": [{"points": self.state.total_tokens}],
            "counters": {
                "node_run_steps": self.state.node_run_steps,
                "exceptions_count": self.state.graph_execution.exceptions_count,
                **{f"characters in the {name} output": len(json.dumps(value)) for name, value in outputs.items()},
                **store.counters,
            },
        }


def initial_state(workflow: dict[str, Any]) -> RuntimeState:
    pool = VariablePool()
    for scope in ("conversation", "env"):
        for name, value in workflow[scope].items():
            pool.add((scope, name), value)
    return RuntimeState(workflow_id="workflow", variable_pool=pool, start_at=time.time())


class Engine:
    """The runs of one workflow. A warm resume runs the same graphon engine again; a cold one loads its snapshot."""

    def __init__(self, build: Any, task: Any, options: dict[str, Any], saved: str | None) -> None:
        self.build, self.task, self.workers = build, task, options["workers"]
        self.stores = {run: Store(**store) for run, store in json.loads(saved or "{}").items()}
        self.live: dict[str, Run] = {}

    def start(self, run: str) -> dict[str, Any]:
        self.stores[run] = Store()
        return self.resume(run, [])

    def resume(self, run: str, answers: list[dict[str, Any]]) -> dict[str, Any]:
        self.stores[run].answers.update({answer["id"]: answer["value"] for answer in answers})
        if run not in self.live:
            context = {"workflow_execution_id": run, "task": self.task}
            self.live[run] = Run(self.build(), context, self.workers, self.stores[run])
        return self.live[run].advance()

    def save(self) -> str:
        for run in self.live.values():
            run.store.snapshot = None if run.store.record else run.state.dumps()
        return json.dumps({run: asdict(store) for run, store in self.stores.items()})

    def record(self, run: str) -> dict[str, Any] | None:
        return self.stores[run].record

    def close(self) -> None:
        for run in self.live.values():
            run.engine.request_abort()  # Ends the threads of a run that hangs.
