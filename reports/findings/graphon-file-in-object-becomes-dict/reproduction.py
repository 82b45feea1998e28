"""graphon 0.8.0: task2 should have seen task1 = "done", but saw {"file": {"dify_model_identity": "__dify__file__",
"id": null, "type": "document", "transfer_method": "local_file", "rem….
"""

import json

from graphon.dsl import SlimDslNodeFactory
from graphon.dsl.entities import DslCredentials
from graphon.engine import Engine
from graphon.entities.base_node_data import BaseNodeData
from graphon.file import File, FileTransferMethod, FileType
from graphon.graph import Graph
from graphon.node_events import NodeRunResult
from graphon.nodes.base.node import Node
from graphon.nodes.human_input.entities import Completed, PauseRequested
from graphon.nodes.human_input.human_input_node import HumanInputNode
from graphon.runtime import InitParams, RuntimeState, VariablePool
from graphon.variables import build_segment

nodes = {
    "start": {"type": "start"},
    "task1": {"type": "task", "reads": []},
    "ask1": {"type": "human-input"},
    "task2": {"type": "task", "reads": [["task1", "typed"]]},
}
edges = [("start", "source", "task1"), ("task1", "source", "ask1"), ("ask1", "submit", "task2")]
config = {
    "nodes": [{"id": name, "data": data} for name, data in nodes.items()],
    "edges": [{"source": tail, "sourceHandle": via, "target": head} for tail, via, head in edges],
}
forms, answers, log = {}, {}, []


def wrap(value):
    return {
        "file": File(
            file_type=FileType.DOCUMENT,
            transfer_method=FileTransferMethod.LOCAL_FILE,
            reference="upload1",
            filename=json.dumps(value),
        )
    }


class Task(Node[BaseNodeData]):
    node_type = "task"

    @classmethod
    def version(cls):
        return "1"

    def _run(self):
        if self.id == "task2":
            log.append(self.runtime_state.variable_pool.get(self.node_data["reads"][0]))
        return NodeRunResult(status="succeeded", outputs={"value": "done", "typed": wrap("done")})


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
assert log[0].value == wrap("done"), log[0].value
