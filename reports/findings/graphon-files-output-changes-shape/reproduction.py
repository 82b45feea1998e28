"""graphon 0.8.0: The run's files output should be [], as it is without pauses, but is {"value_type": "array[file]",
"value": []}.
"""

from graphon.dsl import SlimDslNodeFactory
from graphon.dsl.entities import DslCredentials
from graphon.engine import Engine
from graphon.graph import Graph
from graphon.nodes.human_input.entities import Completed, PauseRequested
from graphon.nodes.human_input.human_input_node import HumanInputNode
from graphon.runtime import InitParams, RuntimeState, VariablePool
from graphon.variables import build_segment
from graphon.workflow_type_encoder import WorkflowRuntimeTypeConverter

nodes = {
    "start": {"type": "start"},
    "reply1": {"type": "answer", "answer": "reply1"},
    "ask1": {"type": "human-input"},
}
edges = [("start", "source", "reply1"), ("reply1", "source", "ask1")]
config = {
    "nodes": [{"id": name, "data": data} for name, data in nodes.items()],
    "edges": [{"source": tail, "sourceHandle": via, "target": head} for tail, via, head in edges],
}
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
    return Engine(Graph.init(graph_config=config, node_factory=factory, root_node_id="start"), state)


engine, events = load(new_state()), []
events += engine.run()
engine = load(RuntimeState.from_snapshot(engine.runtime_state.dumps()))
answers[forms["ask1"]] = "ask1#1"
events += engine.run()
output = WorkflowRuntimeTypeConverter().to_json_encodable(engine.runtime_state.outputs)["files"]
assert output == [], output
