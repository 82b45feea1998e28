"""The kit's source means what the oracle means, and a real engine that replays code can run it."""

import asyncio
from dataclasses import replace

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.types import Command, interrupt

import loopcheck
from loopcheck import Adapter, Capabilities, Outcome, kit
from loopcheck.baseline.folder import abilities, vanished
from loopcheck.execution.performer import Performer
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.profile import Profile
from loopcheck_strategies.support import unsupported
from loopcheck_strategies.workflow import Ask, Task
from shorthand import case_of, out

# Only a client can amend a run, and only an adapter can write an agent or a missing value.
GRAMMAR = Grammar(profile=Profile(never=frozenset({"amend", "agent", "skipped-result"})))
DRAWN = [GRAMMAR.generate(0, number) for number in range(150)]


class Noting(kit.Hooks):
    def note(self, row):
        return [f"ledger.append({row})"]


def by_walk(asynchronous):
    def run(workflow, names):
        if asynchronous:
            answer = names["ask"]
            names["ask"] = lambda label: asyncio.sleep(0, answer(label))
        exec(kit.walk(workflow, Noting(asynchronous=asynchronous)), names)
        result = names["workflow"]({})
        return asyncio.run(result) if asynchronous else result

    return run


def by_graph(fork_calls):
    def run(workflow, names):
        nodes = kit.lower(workflow, Noting(), fork_calls=fork_calls)

        def follow(at, scope, join):
            own, ends = {node.name: node for node in kit.region(nodes, at, join)}, []
            while at != join:
                node = own[at]
                try:
                    changed = node.run(scope, ends=ends, **names)
                    if node.kind == "fork":  # The last branch ends first.
                        ends = [
                            follow(it.target, changed | it.values, node.exits[0].target) for it in node.branches[::-1]
                        ]
                    at, scope = next(edge.target for edge in node.exits if edge.holds(changed)), changed
                except kit.Failure:
                    if not (at := node.on_error):
                        raise
            return scope

        follow(kit.START, {}, kit.END)

    return run


@pytest.mark.parametrize("run", [by_walk(False), by_walk(True), by_graph(False), by_graph(True)])
def test_the_source_agrees_with_the_oracle(run):
    for drawn in DRAWN:
        agrees(run, drawn.case.workflow, drawn.expected[0])


def agrees(run, workflow, expected):
    probe = loopcheck.Probe(Performer({it.id: it for it in workflow.steps() if it.kind == "task"}, [expected]).perform)
    answers = {place: iter(asks) for place, asks in expected.by_place.items()}
    labels, said, ledger, status = [], [], [], "done"

    def ask(label):
        labels.append(str(label))
        return next(answers[label[0], kit.pending(label).lane]).output

    names = {"work": probe.task, "ask": ask, "say": said.append, "ledger": ledger}
    try:
        run(workflow, names | {"asyncio": asyncio, "Failure": kit.Failure})
    except kit.Failure:
        status = "failed"
    tasks = [(it.step.id, it.lane, it.saw) for it in expected.occurrences if it.step.kind == "task"]
    assert sorted(repr(tuple(it)) for it in probe.log) == sorted(map(repr, tasks))
    assert (status, sorted(said), len(set(labels))) == (expected.status, sorted(expected.replies), len(expected.asks))
    record = kit.record_from(ledger)
    effects = [(step.id, path) for step, path in expected.effects if step.kind in ("reply", "set")]
    assert sorted(record.entries) == sorted([(it.step.id, it.path) for it in expected.occurrences] + effects)
    assert all(total.points == expected.points[total.path] for total in record.totals)


class FunctionalHooks(kit.Hooks):
    def task(self, step, site, arguments):
        return f"await work({arguments})"

    def ask(self, step, site):
        return f"ask({site.label(step.id)})"


class FunctionalSession(kit.AsyncSession):
    def __init__(self, workflow, probe):
        super().__init__()

        @task
        async def work(*arguments):
            return probe.task(*arguments)

        names = {"work": work, "ask": interrupt, "Failure": kit.Failure}
        exec(kit.walk(workflow, FunctionalHooks(asynchronous=True)), names)
        self.graph = entrypoint(checkpointer=InMemorySaver())(names["workflow"])

    async def astart(self, run):
        return await self.send(run, {})

    async def aresume(self, run, answers):
        return await self.send(run, Command(resume={it.id: it.value for it in answers}))

    async def send(self, run, request):
        result = await self.graph.ainvoke(request, {"configurable": {"thread_id": run}})
        asks = [kit.pending(it.value, it.id) for it in result.get("__interrupt__", [])]
        return Outcome("paused" if asks else "done", asks)


class Functional(Adapter):
    capabilities = Capabilities({"by-id", "if", "repeat", "stop", "call", "call-result", "collect", "index"})

    def open(self, workflow, probe, options, saved):
        return FunctionalSession(workflow, probe)


def test_a_walk_on_an_engine_that_replays():
    report = loopcheck.run(Functional(), cases=12, workers=0)
    assert [finding.violation.sentence for finding in report.findings] == []


LIMITED = Capabilities(
    {"bare", "parallel", "cold"}, options={"mode": ("a", "b")}, only_with={"parallel": {"mode": ["b"]}}
)


def test_a_feature_is_generated_only_under_its_option():
    drawn = [Grammar(LIMITED).generate(0, number) for number in range(60)]
    forking = [it for it in drawn if any(step.kind == "parallel" for step in it.case.workflow.steps())]
    assert {it.case.script.options["mode"] for it in drawn} == {"a", "b"}
    assert {it.case.script.options["mode"] for it in forking} == {"b"}
    case, expected = forking[0].case, forking[0].expected
    assert unsupported(case, expected, LIMITED) is None
    assert unsupported(replace(case, script=replace(case.script, options={})), expected, LIMITED) == "it needs parallel"


def test_a_profile_may_leave_out_a_feature_that_depends_on_an_option():
    grammar = Grammar(LIMITED, Profile(never=frozenset({"parallel"})))
    assert all(step.kind != "parallel" for n in range(20) for step in grammar.generate(0, n).case.workflow.steps())


def test_the_judge_goes_by_the_features_in_force():
    class Rounding(Functional):
        capabilities = Capabilities(
            {"by-id", "two-number-types"},
            options={"exact": (True, False)},
            only_with={"two-number-types": {"exact": [True]}},
        )

        def open(self, workflow, probe, options, saved):
            session = super().open(workflow, probe, options, saved)
            resume = session.resume
            session.resume = lambda run, answers: resume(run, [replace(it, value=1.0) for it in answers])
            return session

    def symptoms(exact):
        steps = Ask("ask1"), Task("task1", (out("ask1"),))
        case = case_of(*steps, answers={"ask1": (1,)}, options={"exact": exact})
        return [violation.symptom for violation in loopcheck.examine(case, Rounding()).violations]

    assert (symptoms(True), symptoms(False)) == (["changed"], [])


@pytest.mark.parametrize("only_with", [{"if": {"mode": ["a"]}}, {"cold": {"mode": ["c"]}}, {"cold": {"other": ["a"]}}])
def test_a_typo_in_only_with_is_an_error(only_with):
    with pytest.raises(ValueError, match="only_with"):
        replace(LIMITED, only_with=only_with)


def test_a_baseline_notices_a_feature_that_is_newly_tied_to_an_option():
    unlimited = replace(LIMITED, only_with={})
    assert vanished(abilities(unlimited), LIMITED) == ['parallel inside option mode="a"']
    assert vanished(abilities(LIMITED), unlimited) == []


def test_an_action_may_depend_on_an_option():
    limited = replace(LIMITED, features={"bare", "continue"}, only_with={"continue": {"mode": ["b"]}})
    scripts = [Grammar(limited).generate(0, number).case.script for number in range(60)]
    assert {it.options["mode"] for it in scripts if any(one.needs == "continue" for one in it.actions)} == {"b"}
