import os
import random
import time

import pytest
import small_apps
from hypothesis import strategies
from langgraph.types import interrupt
from small_apps import ask, chain, send

import loopcheck


def audited(graph, answers=("a", "b", "c"), **options):
    return loopcheck.audit(graph, input={}, answers=answers, watch=[send], check=False, **options)


def source_at(line):
    file, _, number = line.rpartition(":")
    with open(file) as stream:  # noqa: PTH123
        return stream.readlines()[int(number) - 1]


@pytest.mark.parametrize(
    ("app", "kind", "node", "code"),
    [
        (small_apps.effect_before, "repeated", "confirm", 'send("early")'),
        (small_apps.effect_between, "repeated", "flow", "book.invoke"),
        (small_apps.model_in_async_subgraph, "repeated", "node0 > both", "model.ainvoke"),
        (small_apps.store_write, "repeated", "remember", ".put("),
        (small_apps.changed_by_saving, "saving", "node0", "(1, 2)"),
        (small_apps.in_a_global, "outside", "node2", "CART.get"),
        (small_apps.in_place, "in-place", "add", "def add"),
        (small_apps.swallowed, "swallowed", "careful", "return ask(state)"),
        (small_apps.swallowed_around_a_subgraph, "swallowed", "careful > ask", "inner.invoke"),
        (small_apps.reordered, "misdelivered", "interview", "interrupt(key)"),
        (small_apps.new_id_in_question, "misdelivered", "approve", "interrupt("),
        (small_apps.untracked, "untracked", "node0", '"calls": 1'),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_defect_is_found_and_its_twin_passes(app, kind, node, code):
    report = audited(app(fixed=False))
    assert [(one.kind, one.node, one.blame) for one in report.findings] == [(kind, node, "app")], str(report)
    assert code in source_at(report.findings[0].line)
    assert (twin := audited(app(fixed=True))).verdict == "pass", str(twin)


@pytest.mark.parametrize("name", ["parallel_asks", "parallel_tasks", "ids_and_clocks", "breakpoints", "asking_tool"])
def test_no_false_alarm(name):
    assert (report := audited(getattr(small_apps, name))).verdict == "pass", str(report)


@pytest.mark.parametrize(
    ("node", "reason"),
    [
        (lambda _: {}, "never reaches an ask"),
        (lambda state: ask(state) and {"value": [random.random() for _ in range(5)]}, "disagree on most"),
        (lambda state: ask(state) | {"value": len([send(1) for _ in range(random.randrange(500))])}, "disagree"),
        (lambda _: [interrupt("Again?") for _ in range(99)], "still asks after 5 answers"),
        (lambda _: 1 / 0, "fails even without a pause"),
        (lambda _: os._exit(0), "exited with status 0"),
    ],
)
def test_what_cannot_be_judged_is_inconclusive(node, reason):
    report = audited(chain(node), max_asks=5)
    assert (report.exit_code, reason in report.shortfall) == (3, True), str(report)


def test_a_hang_and_runaway_memory_are_stopped():
    assert "--timeout" in audited(chain(lambda _: time.sleep(99)), timeout=0.2).shortfall
    assert "--max-memory" in audited(chain(lambda _: [b"x" * 10**8, time.sleep(99)]), max_memory=20).shortfall


def test_an_exit_on_resuming_is_a_finding():
    seen = []

    def leave(state):
        seen.append(1)
        return os._exit(0) if seen[1:] else ask(state)

    assert "exited with status 0" in audited(chain(leave)).findings[0].sentence


def test_an_answer_that_no_ask_takes_is_lost():
    asked = []

    def once(_):
        if not asked:
            asked.append(True)
            interrupt("Sure?")

    assert 'The answer to "Sure?" is lost' in audited(chain(once)).findings[0].sentence


def test_an_answer_that_the_engine_takes_for_ids_is_its_fault():
    [finding] = audited(chain(ask), [{"0" * 32: "yes"}]).findings
    assert (finding.blame, finding.trials) == ("engine", ["warm resume"])


def test_it_raises_by_default_and_takes_a_function_of_the_question():
    with pytest.raises(loopcheck.AuditError, match=r'Answer "Send\?" with "SEND\?"'):
        loopcheck.audit(small_apps.effect_before(False), input={}, answers=str.upper, watch=[send])


def test_a_strategy_finds_the_answer_that_matters():
    def confirm(_):
        if interrupt("Send?"):
            send("it")
            interrupt("More?")

    [finding] = audited(chain(confirm), strategies.booleans(), examples=4).findings
    assert finding.conversation[1] == '2. Answer "Send?" with true'


def test_the_package_stays_callable_after_its_modules_are_imported():
    import loopcheck.audit.report as module

    assert callable(loopcheck.audit)
    assert module.AuditReport is loopcheck.AuditReport
