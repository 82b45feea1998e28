"""A mistake in what a user plugs in is refused with its cause, and never tests less in silence."""

import re

import pytest

from loopcheck import Capabilities, Engine, Invariant, Profile, StepMaker, UsageError, Violation, run
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck_strategies.workflow import Ask, Const, ForEach, Ref, Task
from shorthand import cli


def refused(message):
    return pytest.raises(UsageError, match=re.escape(message))


def one_ask(builder, room):
    return [Ask(builder.step_id("ask"))]


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (
            lambda: Capabilities(recorded={"tasks"}),
            "Capabilities.recorded: 'tasks' is not valid. Input should be 'task', 'ask'",
        ),
        (lambda: Capabilities("bare"), "Capabilities.features: 'bare' is not valid. Input should be a valid frozenset"),
        (lambda: Capabilities({"cold"}), "declare 'bare', 'by-id' or both"),
        (
            lambda: Capabilities(options={"saver": "memory"}),
            "options.saver: 'memory' is not valid. Input should be a valid tuple",
        ),
        (
            lambda: Capabilities(options={"saver": {"a"}}),
            "options.saver: {'a'} is not valid. Input should be a tuple, as its order",
        ),
        (lambda: Capabilities(options={"saver": (object,)}), "not a valid JSON value"),
        (lambda: Capabilities(options={"saver": ()}), "option 'saver' has no values"),
        (
            lambda: Capabilities(notes="one note"),
            "Capabilities.notes: 'one note' is not valid. Input should be a valid tuple",
        ),
        (
            lambda: Capabilities(never_inside={"if": "ask"}),
            "never_inside.if: 'ask' is not valid. Input should be a valid frozenset",
        ),
        (lambda: Capabilities(never_inside={"foreach": {"ask"}}), "'foreach' is not valid. Input should be 'task'"),
        (lambda: Capabilities(intended=["odd"]), "Capabilities.intended: ['odd'] is not valid. Input should be"),
        (
            lambda: StepMaker(one_ask, needs=frozenset({"indx"})),
            "StepMaker.needs: 'indx' is not valid. Input should be 'task'",
        ),
        (lambda: StepMaker(one_ask, weight=0), "StepMaker.weight: 0 is not valid. Input should be greater"),
        (lambda: StepMaker(Ask("ask1")), "should be callable"),
        (lambda: Profile().with_makers(one_ask), "should be an instance of StepMaker"),
        (
            lambda: Profile().with_pool("odd", {1}),
            "Profile.pools.odd: {1} is not valid. input was not a valid JSON value",
        ),
        (lambda: Profile().with_pool("odd", [float("nan")]), "nan is not valid. Input should be a finite number"),
        (
            lambda: Profile(never="parallel"),
            "Profile.never: 'parallel' is not valid. Input should be a valid frozenset",
        ),
        (
            lambda: Profile(max_steps=501),
            "Profile.max_steps: 501 is not valid. Input should be less than or equal to 500",
        ),
        (
            lambda: Invariant("mine", "x", list, needs_any={"recrod"}),
            "Invariant.needs_any: 'recrod' is not valid. Input should be",
        ),
        (lambda: Invariant("my own", "x", list), "Invariant.name: 'my own' is not valid. String should match"),
        (lambda: Invariant("mine", list), "Invariant.holds_when"),
        (
            lambda: Engine(faults="loop-start-rerun"),
            "Engine.faults: 'loop-start-rerun' is not valid. Input should be a valid tuple",
        ),
        (lambda: run(invariants="no-restart"), "invariants must be a list"),
        (lambda: run(invariants=[Invariant("no-restart", "x", list)]), "two invariants are named 'no-restart'"),
        (lambda: run(ReferenceAdapter), "should be an instance of an Adapter"),
    ],
)
def test_a_bad_declaration_is_refused(declare, message):
    with refused(message):
        declare()


def test_lists_and_sets_serve_as_well_as_tuples_and_frozensets():
    loose = Capabilities(["bare"], {"if": ["ask"]}, {"n": [0, 0.0, False]}, {"task"}, notes=["a"])
    exact = Capabilities(frozenset({"bare"}), {"if": frozenset({"ask"})}, {"n": (0, 0, 0)}, {"task"}, notes=("a",))
    assert loose == exact
    assert list(map(type, loose.options["n"])) == [int, float, bool]
    assert run(strategy=Profile().with_makers(StepMaker(one_ask)), cases=30).verdict == "pass"


@pytest.mark.parametrize(
    ("attribute", "value"),
    [("capabilities", {"bare"}), ("version", 1), ("name", None), ("concurrency", 0), ("timeout", 0)],
)
def test_a_bad_attribute_of_an_adapter_is_refused(attribute, value):
    adapter = ReferenceAdapter()
    setattr(adapter, attribute, value)
    with refused(f"ReferenceAdapter.{attribute}: {value!r} is not valid. Input should be"):
        run(adapter)


@pytest.mark.parametrize(
    ("check", "message"),
    [
        (lambda _: None, "returned None: it should yield Violations"),
        (lambda _: True, "returned True"),
        (lambda _: Violation("mine", "s", "Bad."), "returned Violation("),
        (lambda _: ["bad"], "gave 'bad', which is not a Violation"),
        (lambda _: [Violation("other", "s", "Bad.")], "gave a Violation of 'other'"),
        (lambda _: [Violation("no-restart", "s", "Bad.")], "gave a Violation of 'no-restart'"),
        (lambda _: [Violation("mine", "s", None)], "gave a bad Violation.sentence: None"),
        (lambda _: [Violation("mine", "s", "Bad.", turn=99)], "gave a Violation whose turn, 99,"),
        (lambda _: [Violation("mine", "s", "Bad.", run=2)], "gave a Violation whose run, 2,"),
        (lambda _: (1 / 0 for _ in "x"), f"raised ZeroDivisionError: division by zero ({__file__}, line "),
    ],
)
def test_a_bad_check_is_blamed_by_name(check, message):
    with refused(f"the check of the invariant 'mine' {message}"):
        run(invariants=[Invariant("mine", "x", check)], cases=1)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (lambda name: Ask(name), "mine returned bad steps: Ask("),
        (lambda name: None, "mine returned bad steps: None is not valid. Input should be a valid tuple"),
        (lambda name: (name,), "is not valid. Input should be a valid dictionary or object"),
        (lambda name: (Ask("first"),), "mine returned bad steps.ask.id: 'first' is not valid. String should match"),
        (lambda name: (Task(name, output=Const({1})),), "mine returned bad steps.task.output"),
        (lambda name: (ForEach(name, Const([1]), Ask("ask99")),), "mine returned bad steps.for_each.body"),
        (lambda name: (Task(name, (Ref("item", "each99"),)),), "a step maker of this strategy made an invalid case"),
        (lambda name: {}[0], f"the step maker mine raised KeyError: 0 ({__file__}, line "),
    ],
)
def test_a_bad_step_maker_is_blamed(steps, message):
    def mine(builder, room):
        return steps(builder.step_id("step"))

    with refused(message):
        run(strategy=Profile().with_makers(StepMaker(mine, weight=5)), cases=50, corpus=False)


@pytest.mark.parametrize(
    ("option", "source"),
    [
        ("--engine", "Capabilities(recorded={'tasks'})"),
        ("--invariant", "Invariant('mine', 'x', lambda evidence: 1 / 0)"),
        ("--strategy", "Profile().with_makers(StepMaker(lambda builder, room: 1 / 0, 9))"),
    ],
)
def test_the_command_line_gives_one_line_that_points_at_the_users_code(tmp_path, option, source):
    (tmp_path / "mine.py").write_text(f"from loopcheck import *\nit = {source}\n")
    done = cli("run", option, "mine:it", "--workers", 2, "--no-corpus", cwd=tmp_path)
    [line] = done.stderr.splitlines()
    assert (done.returncode, line.endswith("mine.py, line 2)")) == (2, True)
