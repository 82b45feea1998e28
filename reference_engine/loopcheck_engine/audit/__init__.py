"""Would FastGPT's resume defects change a workflow's result? docs/audit.md describes the search."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..faults import FASTGPT_DEFECTS
from ..program import Json, Program
from .blame import Divergence, blame
from .fields import FormField
from .search import ConversationSearch, Explored

__all__ = ["Audit", "Divergence", "Explored", "audit"]

BUDGET = 400_000
_LATER_BUDGET = 50_000  # the verdict is known by then


@dataclass(frozen=True, slots=True)
class Audit:
    findings: list[Divergence]
    """The first is the shortest conversation that FastGPT gets wrong. Each later one is for other defects."""
    coverage: Explored
    """Of the last search, which found nothing more."""


def audit(program: Program, fields: Sequence[FormField] = (), variables: Json | None = None) -> Audit:
    """`fields` are filled in before the first message, except those that `variables` fixes."""
    findings: list[Divergence] = []
    suspects = list(FASTGPT_DEFECTS)
    while True:
        faults = [FASTGPT_DEFECTS[defect] for defect in suspects]
        search = ConversationSearch(program, fields, variables or {}, faults, _LATER_BUDGET if findings else BUDGET)
        messages = search.shortest()
        if messages is None:
            return Audit(findings, search.coverage)
        findings.append(blame(program, messages, suspects))
        suspects = [defect for defect in suspects if defect not in findings[-1].defects]
