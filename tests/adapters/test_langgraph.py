"""The LangGraph adapter, against the real engine."""

import threading
from dataclasses import replace
from itertools import zip_longest

import pytest
from langgraph.cache.memory import InMemoryCache
from langgraph.pregel import _retry
from langsmith.utils import tracing_is_enabled

import loopcheck
from loopcheck.adapters.langgraph import LangGraphAdapter
from loopcheck.adapters.langgraph.client import GraphClient
from loopcheck.adapters.langgraph.compiler.helpers import INVALID
from loopcheck.adapters.langgraph.labels import Labels
from loopcheck.contract.messages import Answer
from loopcheck.contract.probe import Probe
from loopcheck.errors import EngineCrash
from loopcheck_strategies.actions import move
from loopcheck_strategies.capabilities import ACTION_FEATURES
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.oracle import expect
from loopcheck_strategies.profile import Profile
from loopcheck_strategies.workflow import (
    Ask,
    Attempt,
    Call,
    Condition,
    Const,
    Fail,
    If,
    Interview,
    Parallel,
    Repeat,
    Reply,
    Set,
    Stop,
    Subworkflow,
    Task,
)
from shorthand import case_of, each, index, item, out, var

ADAPTER = LangGraphAdapter()
OPTIONS = ADAPTER.capabilities.options
DEFAULTS = {name: values[0] for name, values in OPTIONS.items()}
COLD = (move(cold=True),)

SEQUENTIAL = case_of(
    each(
        [0, "", "never"],
        Task("task1", (item(), index())),
        Ask("ask1"),
        Set("set1", "var1", Const(0.5), add=True),
        If("if1", Condition(index(), 1), (Stop("stop1"),), (Reply("reply1"),)),
        result=out("ask1"),
        collect=True,
    ),
    Attempt("attempt1", (Set("set2", "var1", Const(7)), Task("task2", points=3), Fail("fail1"))),
    Fail("fail2", caught=True),
    Repeat("repeat1", 3, (Task("task3", (var(),)),), until=Condition(index("repeat1"), 1), result=out("task3")),
    Interview("interview1", (Ask("ask2"), Ask("ask3", ("yes", "no")))),
    Task("task4", (out("each1"), out("repeat1"), out("ask2"), out("ask3"), var())),
    variables={"var1": 0},
    answers={"ask1": (None, {})},
    moves=COLD,
)
FORKED = case_of(
    Parallel("parallel1", ((Call("call1", "sub1", Const(False)),), (Task("task2"), Ask("ask2")))),
    each(["a", "b"], Ask("ask3"), concurrent=True, result=out("ask3"), collect=True),
    Task("task3", (out("call1"), out("ask2"), out("each1"))),
    subworkflows=(Subworkflow("sub1", (Ask("ask1"), Task("task1", (out("ask1"),))), result=out("ask1")),),
    moves=(move(pick=1, cold=True), move("batch")),
)
CLIENT_OPTIONS = ("saver", "durability", "method", "checkpoint_id", "ask_key", "pending", "resuming")
# These change no source, so a variant takes a value of each.
CLIENTS = zip_longest(*([(name, value) for value in OPTIONS[name][1:]] for name in CLIENT_OPTIONS))
VARIANTS = [
    {},
    *(dict(filter(None, client)) for client in CLIENTS),
    *(
        {name: value}
        for name, values in OPTIONS.items()
        for value in values[1:]
        if name not in CLIENT_OPTIONS and value != "asks-in-tasks"
    ),
    {"api": "functional", "nesting": "bodies", "async": True, "saver": "sqlite"},
    {"api": "functional", "mix": "both-apis", "nesting": "containers"},
    {"nesting": "bodies", "subgraphs": "invoked", "routing": "parent"},
    {"nesting": "containers", "extra": "stateful-subgraphs", "method": "stream-updates"},
    {"nesting": "bodies", "subgraphs": "invoked", "method": "events", "async": True},
    {"api": "functional", "method": "events", "async": True, "extra": "drains"},
    {"nesting": "containers", "asking": "with-update", "extra": "delta-channels", "durability": "exit"},
]


def sentences(case, options):
    case = replace(case, script=replace(case.script, options=options))
    return [violation.sentence for violation in loopcheck.examine(case, ADAPTER).violations]


def session_of(*body, saved=None, perform=lambda run: ("done", 0), **options):
    return ADAPTER.open(case_of(*body).workflow, Probe(perform), DEFAULTS | options, saved)


@pytest.mark.parametrize("options", [it for it in VARIANTS if it.get("api") != "flat-graph"], ids=str)
@pytest.mark.parametrize("case", [SEQUENTIAL, FORKED], ids=["sequential", "forked"])
def test_every_step_conforms_when_answered_by_id(case, options):
    assert sentences(case, options) == []


def test_an_answer_repeated_after_a_failure_brings_no_second_update():
    case = case_of(Ask("ask1"), Fail("fail1"), moves=(move(stray="repeat"),))
    assert sentences(case, {"asking": "with-update"}) == []


def test_random_workflows_conform_away_from_the_known_bugs():
    options = {**OPTIONS, "mix": ("none",), "subgraphs": ("added",), "api": ("graph",)}
    options["method"] = tuple(method for method in OPTIONS["method"] if method != "events")
    profile = Profile(max_steps=10, max_pauses=4, never=frozenset({"bare", "resend", "ambiguous"}))
    features = ADAPTER.capabilities.features - ACTION_FEATURES
    grammar = Grammar(replace(ADAPTER.capabilities, features=features, options=options, only_with={}), profile)
    for number in range(25):
        case = grammar.generate(0, number).case
        chosen = case.script.options
        if (chosen["errors"], chosen["asking"]) != ("handler", "validated"):
            assert sentences(case, chosen) == [], number


@pytest.mark.parametrize("api", OPTIONS["api"])
def test_text_stays_text_in_generated_source(api):
    text = "'\"\\\n{state} StateGraph NodeError \u2028"
    case = case_of(each([text], Ask("ask1"), Task("task1", (item(), var()))), variables={"var1": text})
    assert sentences(case, {"api": api}) == []


@pytest.mark.parametrize("api", OPTIONS["api"])
def test_a_failure_ends_the_run_as_failed(api):
    assert sentences(case_of(each(["a"], Task("task1"), Ask("ask1"), Fail("fail1"))), {"api": api}) == []


@pytest.mark.parametrize("saver", OPTIONS["saver"])
def test_a_cold_resume_needs_only_the_saved_text(saver):
    body = (Ask("ask1"), Task("task1", (out("ask1"),)))
    first = session_of(*body, saver=saver)
    first.start("run")
    saved = first.save()
    first.close()
    saw = []
    for answer in ({"key": 0}, False):
        session = session_of(*body, saved=saved, saver=saver, perform=lambda run: (saw.extend(run.saw), 0))
        assert session.resume("run", [Answer("ask1", answer)]).status == "done"
        session.close()
    assert saw == [{"key": 0}, False]


def calls_of(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: (calls.append(arguments), real(*arguments))[1])
    return calls


ASK_AND_WORK = case_of(Ask("ask1"), Task("task1", (out("ask1"),)), Task("task2"))


@pytest.mark.parametrize(
    ("options", "sent"),
    [
        ({"asking": "validated"}, [([INVALID], None), (["ask1#1"], None)]),
        ({"asking": "with-update"}, [(["ask1#1"], {"ledger": ["ask1"]})]),
        ({"extra": "drains"}, [(["ask1#1"], None), None]),
    ],
    ids=["validated", "with-update", "drains"],
)
def test_what_the_client_sends_for_one_answer(monkeypatch, options, sent):
    calls = calls_of(monkeypatch, GraphClient, "send")
    assert sentences(ASK_AND_WORK, options) == []
    messages = [message for _, message, _, _ in calls if not isinstance(message, dict)]
    assert [message and (list(message.resume.values()), message.update) for message in messages] == sent


@pytest.mark.parametrize("options", [{}, {"api": "functional", "mix": "asks-in-tasks"}], ids=["node", "task"])
@pytest.mark.parametrize(
    ("asking", "owner", "name", "count"),
    [("retried", _retry, "_should_retry_on", 1), ("cached", InMemoryCache, "set", 1)],
)
def test_a_policy_reaches_the_ask(monkeypatch, options, asking, owner, name, count):
    calls = calls_of(monkeypatch, owner, name)
    assert sentences(ASK_AND_WORK, {**options, "asking": asking}) == []
    assert len(calls) == count


def sent_answers(monkeypatch, case, **options):
    calls = calls_of(monkeypatch, GraphClient, "send")
    assert sentences(case, options) == []
    resumes = [message.resume for _, message, _, _ in calls if not isinstance(message, dict)]
    return [list(resume.values()) if resume and isinstance(resume, dict) else resume for resume in resumes]


@pytest.mark.parametrize(
    ("options", "repeated"),
    [
        ({"api": "functional"}, [2, 3]),
        ({"api": "functional", "resuming": "strict"}, [1, 2, 3]),
        ({"api": "functional", "mix": "asks-in-tasks"}, [1, 2, 3]),
        ({"api": "functional", "nesting": "bodies"}, [1, 2, 3]),
        ({"nesting": "containers"}, [1, 2, 3]),
    ],
    ids=str,
)
def test_only_a_repeat_that_by_design_answers_the_next_ask_is_withheld(monkeypatch, options, repeated):
    case = case_of(each(["a", "b", "c"], Ask("ask1")), moves=(move(stray="repeat"),))
    sent = sent_answers(monkeypatch, case, **options)
    assert [number for number in (1, 2, 3) if sent.count([f"ask1#{number}"]) == 2] == repeated


def test_an_empty_object_that_strict_mode_refuses_is_sent_again_by_id(monkeypatch):
    case = case_of(Ask("ask1"), Task("task1", (out("ask1"),)), answers={"ask1": ({},)}, moves=(move("bare"),))
    assert sent_answers(monkeypatch, case, resuming="strict") == [{}, [{}]]


@pytest.mark.parametrize("case", [SEQUENTIAL, FORKED], ids=["sequential", "forked"])
def test_a_label_gives_its_path_back(case):
    labels = Labels(case.workflow)
    for one in expect(case).occurrences:
        assert labels.path(labels.at(one.step.id, one.path)) == one.path


def test_two_runs_do_not_share_cached_answers():
    case = replace(ASK_AND_WORK, script=replace(ASK_AND_WORK.script, second_run=True))
    assert sentences(case, {"asking": "cached"}) == []


def test_the_record_has_each_step_and_the_points_of_each_iteration():
    session = session_of(each(["a", "b"], Task("task1", points=2)), nesting="bodies")
    session.start("run")
    record = session.record("run")
    assert record.entries == [("task1", (("each1", 0),)), ("task1", (("each1", 1),))]
    assert [total.points for total in record.totals] == [4, 2, 2]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_refused_answer_leaves_no_thread_behind(is_async):
    before = set(threading.enumerate())
    session = session_of(Parallel("parallel1", ((Ask("ask1"),), (Ask("ask2"),))), saver="sqlite", **{"async": is_async})
    session.start("run")
    assert session.resume("run", [Answer("ask1", "which?")]).status == "refused"
    session.close()
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
        assert not thread.is_alive()


def test_an_exception_inside_the_engine_is_its_crash():
    session = session_of(Task("task1"), perform=lambda run: (object(), 0))
    with pytest.raises(EngineCrash, match="serializable"):
        session.start("run")


def test_tracing_stays_off_when_the_environment_turns_it_on(monkeypatch):
    monkeypatch.setattr("langsmith.utils.get_env_var", lambda name, *_, default=None, **__: "true")
    monkeypatch.setattr("langchain_core.tracers.langchain.get_client", lambda: pytest.fail("a tracer was made"))
    assert tracing_is_enabled()
    traced = []
    session_of(Task("task1"), perform=lambda run: (traced.append(tracing_is_enabled()), 0)).start("run")
    assert traced == [False]
