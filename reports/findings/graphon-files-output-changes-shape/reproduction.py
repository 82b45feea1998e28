# -*- coding: utf-8 -*-
# Exits with 1 while the bug is there, and with 0 once it is fixed.
#
# graphon 0.8.0
# no-double-count: The engine's count of characters in the files output should be 2, as it is without pauses, but is 42.
#
# Workflow
#     reply1: reply
#     each1: for each of ["a"]
#         ask1: ask
#
# Conversation
#     1. start
#        -> replied reply1; paused at ask1
#     2. answer ask1 = "ask1#1" (by id, after a cold restore)
#        -> done

# ---- How the engine is driven ----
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


# ---- The workflow ----
def build():
    nodes = {
        'start': {'type': 'start'},
        'reply1': {'type': 'answer', 'answer': 'reply1'},
        'each1': {'type': 'iteration', 'title': 'for_each', 'start_node_id': 'each1_start', 'iterator_selector': ['env', 'each1'], 'output_selector': ['each1', 'item'], 'flatten_output': False},
        'each1_start': {'type': 'iteration-start', 'container_id': 'each1'},
        'ask1': {'type': 'human-input', 'container_id': 'each1'},
    }
    edges = [
        ('start', 'source', 'reply1'),
        ('reply1', 'source', 'each1'),
        ('each1_start', 'source', 'ask1'),
    ]
    conversation = {}
    env = {'each1': ['a']}
    return {'nodes': nodes, 'edges': edges, 'conversation': conversation, 'env': env}


# ---- The checker ----
"""Plays a conversation against an `Engine`, prints what happens, and compares it with what should.

This file is copied into exported scripts, so it imports nothing of loopcheck.
"""

import json
from collections import Counter
from typing import Any


def spell(value: Any) -> str:
    return "<missing>" if value is ... else json.dumps(value, sort_keys=True, default=repr)


def spell_task(step: str, lane: Any, saw: Any, one_number_type: bool) -> str:
    if one_number_type:
        saw = [int(value) if isinstance(value, float) and value.is_integer() else value for value in saw]
    return f"{'@'.join([step, *map(str, lane)])}({', '.join(map(spell, saw))})"


def as_path(path: Any) -> tuple[Any, ...]:
    return tuple(map(tuple, path))


class Conversation:
    def __init__(
        self, make_engine: Any, outputs: dict[Any, list[Any]], *, one_number_type: bool, unique_ids: bool
    ) -> None:
        self.make_engine = make_engine
        self.outputs = outputs
        self.one_number_type = one_number_type
        self.unique_ids = unique_ids
        self.engine = make_engine(self.task, None)
        self.run = ""
        self.events: dict[str, list[str]] = {}
        self.outcomes: dict[str, dict[str, Any]] = {}
        self.ids: dict[tuple[str, ...], list[Any]] = {}
        self.counts: Counter[tuple[str, ...]] = Counter()
        self.problems: list[str] = []

    def task(self, step: str, saw: Any = (), lane: Any = ()) -> Any:
        self.note(spell_task(step, lane, saw, self.one_number_type))
        key = (self.run, step, *lane)
        outputs = self.outputs.get(key, ["unexpected"])
        self.counts[key] += 1
        return json.loads(json.dumps(outputs[(self.counts[key] - 1) % len(outputs)]))

    def note(self, event: str) -> None:
        print("   ", event)
        self.events.setdefault(self.run, []).append(event)

    def start(self, run: str) -> None:
        self.run = run
        print(f"{run}: start")
        self.outcomes[run] = self.observe(self.engine.start(run))

    def restore(self) -> None:
        print("save, and restore into a new engine object")
        saved = self.engine.save()
        self.engine.close()
        self.engine = self.make_engine(self.task, saved)

    def answer(self, run: str, answers: dict[str, Any], *, bare: bool = False) -> None:
        """`answers` maps an ask, written step@lane, to its value. An ask that is not open gets none."""
        self.run = run
        before = self.listed(self.outcomes[run])
        sent = {ask: value for ask, value in answers.items() if ask in before}
        if not sent:
            return
        print(f"{run}: answer {spell(sent)} {'bare' if bare else 'by id'}")
        for ask in sent:
            self.note(f"answered {ask}")
            self.ids.setdefault((run, ask), []).append(before[ask])
        self.outcomes[run] = self.send(sent, {ask: None if bare else before[ask] for ask in sent})
        after = self.listed(self.outcomes[run])
        for ask, ask_id in before.items():
            if ask not in sent and after.get(ask, ...) != ask_id:
                self.problems.append(f"{ask} has no answer, but is no longer listed under its id")
        for ask, ask_id in after.items():
            if self.unique_ids and ask_id in self.ids.get((run, ask), ()):
                self.problems.append(f"{ask} has its answer, but is still listed")

    def stray(self, run: str, kind: str, ask: str, value: Any) -> None:
        """A repeated, late or ambiguous answer, which must be refused or change nothing."""
        self.run = run
        ids = self.ids.get((run, ask))
        if kind != "ambiguous" and not ids:
            return
        print(f"{run}: {kind} answer {spell({ask: value})}")
        before, events = self.outcomes[run], len(self.events.get(run, ()))
        ask_id = ids[0 if kind == "late" else -1] if ids and kind != "ambiguous" else None
        after = self.send({ask: value}, {ask: ask_id})
        same = after["status"] == before["status"] and self.listed(after) == self.listed(before)
        if len(self.events.get(run, ())) > events or not (same or after["status"] == "refused"):
            self.problems.append(f"the {kind} answer to {ask} had an effect")

    def send(self, values: dict[str, Any], ids: dict[str, Any]) -> dict[str, Any]:
        answers = [{"step": ask.partition("@")[0], "value": value, "id": ids[ask]} for ask, value in values.items()]
        return self.observe(self.engine.resume(self.run, answers))

    def observe(self, outcome: dict[str, Any]) -> dict[str, Any]:
        for reply in outcome.get("replies", ()):
            self.note(f"replied {reply}")
        print("   ", outcome["status"], *self.listed(outcome), outcome.get("error") or "")
        ids = [ask.get("id") for ask in outcome.get("pending", ())]
        if len(self.listed(outcome)) < len(ids) or (None not in ids and len(set(ids)) < len(ids)):
            self.problems.append("the open asks are not distinct")
        return outcome

    @staticmethod
    def listed(outcome: dict[str, Any]) -> dict[str, Any]:
        return {
            "@".join([ask["step"], *map(str, ask.get("lane", ()))]): ask.get("id") for ask in outcome.get("pending", ())
        }

    def finish(self, run: str, *, bare: bool) -> None:
        """Answer whatever is still asked."""
        for _ in range(sum(map(len, self.outputs.values())) + 1):
            ask = next(iter(self.listed(self.outcomes[run])), None)
            answers = self.outputs.get((run, *ask.split("@")), []) if ask else []
            count = self.events.get(run, []).count(f"answered {ask}")
            if ask is None or count >= len(answers):
                return
            self.answer(run, {ask: answers[count]}, bare=bare)

    def expect(self, run: str, status: str, events: list[str]) -> None:
        self.compare(f"{run}: what happened", self.events.get(run, []), events)
        if self.outcomes[run]["status"] != status:
            self.problems.append(f"{run} should be {status}, but is {self.outcomes[run]['status']}")

    def expect_record(self, run: str, entries: Any, points: dict[Any, int], counters: dict[str, float]) -> None:
        record = None if self.problems else self.engine.record(run)
        if record is None:
            return
        if entries is not None:
            steps = {step for step, _ in entries}
            held = [(entry["step"], as_path(entry.get("path", ()))) for entry in record.get("entries", ())]
            self.compare("the record", [entry for entry in held if entry[0] in steps], entries)
        for total in record.get("totals", ()):
            wanted = points.get(as_path(total.get("path", ())))
            if wanted is not None and total.get("points") not in (None, wanted):
                self.problems.append(f"the points should be {wanted}, but are {total}")
        for name, count in counters.items():
            if record["counters"].get(name) != count:
                self.problems.append(
                    f"{name} should be {count}, as without pauses, but is {record['counters'].get(name)}"
                )

    def compare(self, what: str, got: list[Any], wanted: list[Any]) -> None:
        if lacking := Counter(wanted) - Counter(got):
            self.problems.append(f"{what} lacks {list(lacking.elements())}")
        if surplus := Counter(got) - Counter(wanted):
            self.problems.append(f"{what} should not have {list(surplus.elements())}")

    def conclude(self) -> None:
        self.engine.close()
        print("\n".join(f"WRONG: {problem}" for problem in self.problems) or "All as expected.")
        raise SystemExit(1 if self.problems else 0)


# ---- The conversation ----
OPTIONS = {'variables': 'loop', 'replies': 'plain', 'workers': 5, 'parallel_nums': 10, 'caught_fail': 'fail-branch', 'attempt': 'loop'}
OUTPUTS = {  # what each task returns and each ask is answered, in turn
    ('run-a', 'ask1'): ['ask1#1'],
}
chat = Conversation(
    lambda task, saved: Engine(build, task, OPTIONS, saved),
    OUTPUTS, one_number_type=False, unique_ids=False,
)
chat.start('run-a')
chat.restore()
chat.answer('run-a', {'ask1': 'ask1#1'})
chat.finish('run-a', bare=False)
chat.expect('run-a', 'done', ['answered ask1', 'replied reply1'])
chat.expect_record('run-a', [('ask1', (('each1', 0),)), ('reply1', ())], {(): 0, (('each1', 0),): 0}, {'node_run_steps': 3.0, 'exceptions_count': 0.0, 'characters in the answer output': 8.0, 'characters in the files output': 2.0, 'streamed characters': 6.0, 'next-round events': 1.0, 'container tokens': 0.0})
chat.conclude()
