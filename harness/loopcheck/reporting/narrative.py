"""A finding as a bug report, in plain text that every format builds on."""

import shlex
from pathlib import Path
from textwrap import indent
from typing import Final, NamedTuple

from loopcheck.campaign.report import Report
from loopcheck.diagnosis.examiner import Examination
from loopcheck.diagnosis.finding import Finding
from loopcheck.invariants import Violation
from loopcheck.invariants.wording import brief
from loopcheck.reporting import triggers
from loopcheck.reporting.turn_words import happened, sent
from loopcheck.text import counted, printable
from loopcheck_strategies.pseudocode import pseudocode
from loopcheck_strategies.values import show

_MAX_ERROR_SHOWN: Final = 2000


class Exchange(NamedTuple):
    """One turn of the conversation."""

    sent: str
    happened: str
    diverges: bool


def conversation(examination: Examination, violation: Violation | None = None) -> list[Exchange]:
    """The turns up to the one after the divergence."""
    turns, diverging = examination.evidence.history.turns, violation.turn if violation else None
    two_runs = examination.drawn.case.script.second_run
    return [
        Exchange(f"run {'AB'[turn.request.run]}: " * two_runs + sent(turn), happened(turn), index == diverging)
        for index, turn in enumerate(turns if diverging is None else turns[: diverging + 2])
    ]


def title(finding: Finding) -> str:
    # A flaky case cannot be shrunk far, so its traits say little about the bug.
    trigger = "" if finding.kind == "flaky" else triggers.summary(finding.trigger)
    labels = ", ".join(label for label in (finding.origin, finding.kind) if label and label != "steady")
    return (
        f"{finding.invariant}: {finding.violation.symptom}"
        + f", with {trigger}" * bool(trigger)
        + f" ({labels})" * bool(labels)
    )


def headline(finding: Finding) -> str:
    return finding.violation.sentence.partition("\n")[0]


def hint(finding: Finding) -> str:
    """Why the baseline does not waive a finding that looks like one of its bugs, or why the base does not."""
    if finding.base_fails_too:
        return "The base build fails this case too, but in another way. A fix for that may have uncovered an older bug."
    if finding.resembles is None:
        return ""
    sentence, lacking = finding.resembles
    why = (
        f"That one needs {triggers.in_words(lacking)}, and this case does not."
        if lacking
        else "This case has its trigger too, but did not show this when the baseline was made."
    )
    return f"It resembles a known bug: {sentence}\n{why}"


def provenance(finding: Finding) -> str:
    size = counted(finding.steps, "step")
    if finding.steps < finding.original_steps:
        size = f"shrunk from {finding.original_steps} to {size} in {counted(finding.shrink_runs, 'run')}"
    if not finding.found_at:
        return size
    return f"first at case {finding.found_at:,}, in {counted(finding.failing_cases, 'case')}; {size}"


def options(examination: Examination) -> str:
    return ", ".join(f"{name}={show(value)}" for name, value in examination.drawn.case.script.options.items())


def transcript(examination: Examination, violation: Violation | None = None) -> str:
    """The workflow, the options and the conversation."""
    talk = []
    for number, exchange in enumerate(conversation(examination, violation), 1):
        talk.append(f"{number:>2}. {exchange.sent}")
        talk.append(f"    {'!!' if exchange.diverges else '->'} {exchange.happened}")
    parts = ["Workflow\n" + indent(pseudocode(examination.drawn.case.workflow), "    ")]
    if chosen := options(examination):
        parts.append(f"Options\n    {chosen}")
    return printable("\n\n".join([*parts, "Conversation\n" + indent("\n".join(talk), "   ")]))


def bug_report(finding: Finding, replay: str | None = None) -> str:
    parts = [finding.violation.sentence, transcript(finding.examination, finding.violation)]
    if (error := finding.violation.error.strip()) and brief(error) != error:
        parts.append("Error\n" + indent(error[:_MAX_ERROR_SHOWN], "    "))
    if finding.consequences:
        parts.append("Also\n" + "\n".join(f"    {also.invariant}: {also.sentence}" for also in finding.consequences))
    if hint(finding):
        parts.append("Hint\n" + indent(hint(finding), "    "))
    if replay:
        parts.append(f"Replay\n    {replay}")
    return printable("\n\n".join(parts))


def replay_command(case_file: Path, engine_options: str | None, program: str = "loopcheck replay") -> str:
    if engine_options is None:
        return f"loopcheck.check(loopcheck.load_case({str(case_file)!r}), adapter)"
    return f"{program} {shlex.quote(str(from_here(case_file)))} {engine_options}".rstrip()


def from_here(path: Path) -> Path:
    """Relative where it can be, so that it also holds in another checkout."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def command_for(report: Report, case_file: Path) -> str:
    return replay_command(case_file, report.engine_options, report.replay_program)
