"""Tries an adapter on the plainest cases, so that a broken one is not mistaken for a broken engine."""

from collections.abc import Iterator
from dataclasses import replace
from textwrap import indent

from loopcheck.contract.messages import Record
from loopcheck.diagnosis.examiner import Examiner
from loopcheck.errors import AdapterError
from loopcheck.invariants import BUILT_IN
from loopcheck_strategies.capabilities import Feature
from loopcheck_strategies.case import Case, Options, Script
from loopcheck_strategies.corpus import RULES, SMOKE, Rule
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.pseudocode import pseudocode
from loopcheck_strategies.support import unsupported


class SmokeHang(AdapterError):
    pass


def smoke_test(examiner: Examiner) -> None:
    name = examiner.subject.adapter.name
    for case in SMOKE:
        examination = replace(examiner, invariants=BUILT_IN).examine(Drawn.of(case))
        if examination.violations:
            raise (SmokeHang if examination.evidence.history.stalled else AdapterError)(
                f"the {name} adapter fails on a workflow that never pauses:\n\n"
                f"{indent(pseudocode(case.workflow), '    ')}\n\n{examination.violations[0].sentence}"
            )
    record = examination.evidence.history.records.get(0)
    if not isinstance(record, Record):
        record = Record()
    shown: dict[Feature, bool] = {
        "record": bool(record.entries),
        "partial-record": bool(record.entries),
        "points": any(total.points is not None for total in record.totals),
        "seconds": any(total.seconds is not None for total in record.totals),
        "counters": bool(record.counters),
    }
    for feature, is_shown in shown.items():
        if feature in examination.evidence.capabilities.features and not is_shown:
            raise AdapterError(f"the {name} adapter declares {feature!r}, but its record gives no evidence of that")


def check_rules(examiner: Examiner, never: frozenset[Feature]) -> None:
    """An adapter's slip shows on the plainest workflow and under every option, which an engine's bug seldom does."""
    options = examiner.capabilities.options
    variants = [{}, *({name: value} for name, values in options.items() for value in values if value != values[0])]
    for rule in RULES:
        slips = (_slip(examiner, rule, drawn) for drawn in _runnable(examiner, rule, variants, never))
        if (sentence := next(slips, None)) and all(slips):
            raise AdapterError(
                f"the {examiner.subject.adapter.name} adapter breaks a rule before any run is resumed.\n"
                f"{rule.text}\n\n{indent(pseudocode(rule.workflow), '    ')}\n\n{sentence}\n"
                "If it is the engine that does this, run with --baseline DIR --update-baseline to get it as a finding."
            )


def _runnable(examiner: Examiner, rule: Rule, variants: list[Options], never: frozenset[Feature]) -> Iterator[Drawn]:
    for options in variants:
        drawn = Drawn.of(Case(rule.workflow, Script(options=options)))
        in_force = examiner.capabilities.under(options)
        if never:
            in_force = replace(in_force, features=in_force.features - (never - {"bare", "by-id"}))
        if not unsupported(drawn.case, drawn.expected, in_force):
            yield drawn


def _slip(examiner: Examiner, rule: Rule, drawn: Drawn) -> str | None:
    return next((it.sentence for it in examiner.examine(drawn).causes if it.symptom in rule.symptoms), None)
