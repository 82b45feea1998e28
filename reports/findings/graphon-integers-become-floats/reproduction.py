"""graphon 0.8.0: task1 should have seen each1 = [[1], [2]], but saw [[1.0], [2]]."""

from graphon.dsl import SlimDslNodeFactory
from graphon.dsl.entities import DslCredentials
from graphon.engine import Engine
from graphon.entities.base_node_data import BaseNodeData
from graphon.graph import Graph
from graphon.node_events import NodeRunResult
from graphon.nodes.base.node import Node
from graphon.nodes.human_input.entities import Completed, PauseRequested
from graphon.nodes.human_input.human_input_node import HumanInputNode
from graphon.runtime import InitParams, RuntimeState, VariablePool
from graphon.variables import build_segment

nodes = {
    "start": {"type": "start"},
    "each1": {
        "type": "iteration",
        "start_node_id": "each1_start",
        "iterator_selector": ["env", "each1"],
        "output_selector": ["each1", "item"],
        "flatten_output": False,
    },
    "each1_start": {"type": "iteration-start", "container_id": "each1"},
    "ask1": {"type": "human-input", "container_id": "each1"},
    "task1": {"type": "task", "reads": [["each1", "output"]]},
}
edges = [("start", "source", "each1"), ("each1_start", "source", "ask1"), ("each1", "source", "task1")]
config = {
    "nodes": [{"id": name, "data": data} for name, data in nodes.items()],
    "edges": [{"source": tail, "sourceHandle": via, "target": head} for tail, via, head in edges],
}
forms, answers, log = {}, {}, []


class Task(Node[BaseNodeData]):
    node_type = "task"

    @classmethod
    def version(cls):
        return "1"

    def _run(self):
        log.append(self.runtime_state.variable_pool.get(self.node_data["reads"][0]))
        return NodeRunResult(status="succeeded", outputs={"value": "done"})


def decide(node):
    if node.execution_id not in answers:
        forms[node.id] = node.execution_id
        return PauseRequested(node.execution_id)
    return Completed("submit", inputs={}, outputs={"value": build_segment(answers[node.execution_id])})


def create(factory, request):
    context = {"init_params": factory.init_params, "runtime_state": factory.runtime_state}
    if request.node_type == "task":
        return Task(request.node_id, request.data, **context)
    node = HumanInputNode(request.node_id, request.data, hitl_callback=lambda _: decide(node), **context)
    return node


class Factory(SlimDslNodeFactory):
    NODE_BUILDERS = {**SlimDslNodeFactory.NODE_BUILDERS, "human-input": create, "task": create}


def new_state():
    pool = VariablePool()
    pool.add(("env", "each1"), [[1], [2]])
    return RuntimeState(workflow_id="workflow", variable_pool=pool, start_at=0)


def load(state, run="a"):
    params = InitParams(workflow_id="workflow", graph_config=config, run_context={"workflow_run_id": run}, call_depth=0)
    factory = Factory(config, params, state, DslCredentials(), dependencies=[])
    return Engine(Graph.init(graph_config=config, node_factory=factory, root_node_id="start"), state)


engine, events = load(new_state()), []
events += engine.run()
engine = load(RuntimeState.from_snapshot(engine.runtime_state.dumps()))
answers[forms["ask1"]] = "ask1#1"
events += engine.run()
engine = load(RuntimeState.from_snapshot(engine.runtime_state.dumps()))
answers[forms["ask1"]] = "ask1#2"
events += engine.run()
assert repr(log[0].value) == "[[1], [2]]", log[0].value
