"""Would FastGPT's resume defects change a workflow's result? docs/play-and-audit.md describes the search."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..faults import FASTGPT_DEFECTS
from ..program import Json, Program
from .blame import Finding, blame
from .fields import Field
from .search import Coverage, Search

__all__ = ["Audit", "Coverage", "Finding", "audit"]

BUDGET = 400_000
_LATER_BUDGET = 50_000  # the verdict is known by then


@dataclass(frozen=True, slots=True)
class Audit:
    findings: list[Finding]
    """The first is the shortest conversation that FastGPT gets wrong. Each later one is for other defects."""
    coverage: Coverage
    """Of the last search, which found nothing more."""


def audit(program: Program, fields: Sequence[Field] = (), variables: Json | None = None) -> Audit:
    """`fields` are filled in before the first message, except those that `variables` fixes."""
    findings: list[Finding] = []
    suspects = list(FASTGPT_DEFECTS)
    while True:
        faults = [FASTGPT_DEFECTS[defect] for defect in suspects]
        search = Search(program, fields, variables or {}, faults, _LATER_BUDGET if findings else BUDGET)
        messages = search.shortest()
        if messages is None:
            return Audit(findings, search.coverage)
        findings.append(blame(program, messages, suspects))
        suspects = [defect for defect in suspects if defect not in findings[-1].defects]
