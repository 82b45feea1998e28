"""graphon 0.8.0: The engine's count of steps that max_steps misses should be 0, as it is without pauses, but is 1."""

from graphon.dsl import SlimDslNodeFactory
from graphon.dsl.entities import DslCredentials
from graphon.engine import Engine
from graphon.engine.layer import ExecutionLimitsLayer
from graphon.engine_events import NodeRunStartedEvent
from graphon.graph import Graph
from graphon.nodes.human_input.entities import Completed, PauseRequested
from graphon.nodes.human_input.human_input_node import HumanInputNode
from graphon.runtime import InitParams, RuntimeState, VariablePool
from graphon.variables import build_segment

nodes = {
    "start": {"type": "start"},
    "ask1": {"type": "human-input"},
}
edges = [("start", "source", "ask1")]
config = {
    "nodes": [{"id": name, "data": data} for name, data in nodes.items()],
    "edges": [{"source": tail, "sourceHandle": via, "target": head} for tail, via, head in edges],
}
limits = {}
forms, answers = {}, {}


def decide(node):
    if node.execution_id not in answers:
        forms[node.id] = node.execution_id
        return PauseRequested(node.execution_id)
    return Completed("submit", inputs={}, outputs={"value": build_segment(answers[node.execution_id])})


def create(factory, request):
    context = {"init_params": factory.init_params, "runtime_state": factory.runtime_state}
    node = HumanInputNode(request.node_id, request.data, hitl_callback=lambda _: decide(node), **context)
    return node


class Factory(SlimDslNodeFactory):
    NODE_BUILDERS = {**SlimDslNodeFactory.NODE_BUILDERS, "human-input": create}


def new_state():
    return RuntimeState(workflow_id="workflow", variable_pool=VariablePool(), start_at=0)


def load(state, run="a"):
    params = InitParams(workflow_id="workflow", graph_config=config, run_context={"workflow_run_id": run}, call_depth=0)
    factory = Factory(config, params, state, DslCredentials(), dependencies=[])
    engine = Engine(Graph.init(graph_config=config, node_factory=factory, root_node_id="start"), state)
    limits[run] = ExecutionLimitsLayer(max_steps=100_000, max_time=86_400)
    engine.add_layer(limits[run])
    return engine


engine, events = load(new_state()), []
events += engine.run()
answers[forms["ask1"]] = "ask1#1"
events += engine.run()
started = {e.id for e in events if isinstance(e, NodeRunStartedEvent)}
counted = limits["a"].step_count
assert counted >= len(started), f"{counted} of {len(started)} steps count towards max_steps"
