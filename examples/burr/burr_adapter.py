"""loopcheck run --engine burr_adapter:BurrAdapter"""

import json
import logging
from importlib.metadata import version

from burr.core import ApplicationBuilder, Condition, GraphBuilder, State, action
from burr.core.parallelism import RunnableGraph, SubGraphTask, TaskBasedParallelAction

from loopcheck import Adapter, Capabilities, Outcome, Session, engine_errors
from loopcheck.kit import END, START, Failure, lower, pending, region

logging.getLogger("burr").setLevel(logging.CRITICAL)  # Burr prints a traceback for each `fail` step.
STEPS = "reply set add select if repeat stop parallel concurrent call fail index repeat-index collect last-result"
MORE = "call-result dynamic-items empty-loop null mixed-items retyping two-number-types bare cold second-run"


class Fork(TaskBasedParallelAction):
    reads, writes = ("scope",), ("ends", "replies")

    def __init__(self, branches):
        super().__init__()
        self.branches = branches

    def tasks(self, state, context, inputs):
        for number, (graph, branch) in enumerate(self.branches):
            start = State({"scope": state["scope"] | branch.values, "ends": [], "replies": []})
            yield SubGraphTask(RunnableGraph(graph, branch.target, [END]), {}, start, f"{context.app_id}-{number}")

    def reduce(self, state, states):
        ends = list(states)
        replies = [reply for end in ends for reply in end["replies"]]
        return state.update(ends=[end["scope"] for end in ends]).extend(replies=replies)


def build(nodes, probe, first=START, join=END):
    def as_action(node):
        @action(reads=["scope", "ends", "replies"], writes=["scope", "replies"])
        def run(state: State, answer=None) -> State:
            said = []
            scope = node.run(state["scope"], work=probe.task, ask=lambda _: answer, say=said.append, ends=state["ends"])
            return state.update(scope=scope).extend(replies=said)

        branches = [
            (build(nodes, probe, it.target, node.exits[0].target), it) for it in node.branches if node.kind == "fork"
        ]
        return Fork(branches) if branches else run

    def edge(node, to):
        when = Condition.lmda(lambda state: to.holds(state["scope"]), ["scope"])
        return node.name, END if to.target == join else to.target, when

    own = region(nodes, first, join)
    builder = GraphBuilder().with_actions(**{node.name: as_action(node) for node in [*own, nodes[END]]})
    return builder.with_transitions(*[edge(node, to) for node in own for to in node.exits]).build()


class BurrSession(Session):
    def __init__(self, nodes, probe, saved):
        self.nodes, self.graph = nodes, build(nodes, probe)
        with engine_errors():
            self.apps = {
                run: self.app(at, State.deserialize(it)) for run, (at, it) in json.loads(saved or "{}").items()
            }

    def app(self, at, state):
        return ApplicationBuilder().with_graph(self.graph).with_entrypoint(at or END).with_state(state).build()

    def start(self, run):
        self.apps[run] = self.app(START, State({"scope": {}, "ends": [], "replies": []}))
        return self.advance(self.apps[run], {})

    def resume(self, run, answers):
        return self.advance(self.apps[run], {"answer": answers[0].value})

    def advance(self, app, inputs):
        asks, sent = [name for name, node in self.nodes.items() if node.kind == "ask"], len(app.state["replies"])
        with engine_errors():
            try:
                at, _, state = app.run(halt_before=asks, halt_after=[END], inputs=inputs)
            except Failure as failure:
                return Outcome("failed", replies=app.state["replies"][sent:], error=str(failure))
        waiting = [pending(self.nodes[at.name].label_in(state["scope"]))] if at.name in asks else []
        return Outcome("paused" if waiting else "done", waiting, state["replies"][sent:])

    def save(self):
        with engine_errors():
            at = {run: getattr(app.get_next_action(), "name", None) for run, app in self.apps.items()}
            return json.dumps({run: (at[run], app.state.serialize()) for run, app in self.apps.items()})


class BurrAdapter(Adapter):
    name, version = "burr", version("apache-burr")
    capabilities = Capabilities(f"{STEPS} {MORE}".split(), never_inside={"parallel": {"ask"}, "concurrent": {"ask"}})

    def open(self, workflow, probe, options, saved):
        return BurrSession(lower(workflow), probe, saved)
