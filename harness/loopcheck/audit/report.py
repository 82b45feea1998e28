"""The result of an audit of either kind, as a value. Every format is written from it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from loopcheck.campaign.report import EXIT_CODES, Verdict
from loopcheck.redaction import redacted
from loopcheck.text import counted, printable


@dataclass
class AuditFinding:
    kind: str
    title: str
    sentence: str
    node: str
    line: str
    """As in `app.py:12`, where there is one."""
    conversation: list[str]
    remedy: str
    blame: Literal["app", "engine"] = "app"
    trials: list[str] = field(default_factory=list)
    also: list[str] = field(default_factory=list)

    @property
    def story(self) -> str:
        """All but the title."""
        sections = {
            "Where": [", ".join(filter(None, [self.node and f"node {self.node}", self.line]))],
            "Conversation": self.conversation,
            "Also": self.also,
            "Seen in": [", ".join(self.trials)],
            "Remedy": [self.remedy],
        }
        lines = [self.sentence, ""]
        for heading, entries in sections.items():
            lines += [f"{'' if number else heading:<14}{entry}" for number, entry in enumerate(entries) if entry]
        return printable(redacted("\n".join(lines)))


class Trial(NamedTuple):
    name: str
    status: Literal["pass", "fail", "inconclusive", "not applicable"]
    reason: str = ""


@dataclass
class AuditReport:
    subject: str
    engine: str
    version: str = ""
    findings: list[AuditFinding] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    shortfall: str | None = None
    """Why finding nothing would mean nothing, if so."""
    pauses: int = 0
    seconds: float = 0.0

    @property
    def verdict(self) -> Verdict:
        return "fail" if self.findings else "inconclusive" if self.shortfall else "pass"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def summary(self) -> str:
        facts = f"{counted(len(self.findings), 'finding')}, {counted(self.pauses, 'pause')}, {self.seconds:.1f} s"
        return f"{self.verdict.upper()}: {facts}" + (f"; {self.shortfall}" if self.shortfall else "")

    def __str__(self) -> str:
        stories = [f"{number}. {one.title}\n{one.story}" for number, one in enumerate(self.findings, 1)]
        return printable(redacted("\n\n".join([self.summary, *stories, *self.remarks])))


class AuditError(AssertionError):
    def __init__(self, report: AuditReport) -> None:
        super().__init__(str(report))
        self.report = report
