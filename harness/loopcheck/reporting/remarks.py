"""The sentences that sum a campaign up, which every format shares."""

from collections.abc import Iterator

from loopcheck.campaign.report import Report
from loopcheck.text import counted


def remarks(report: Report) -> Iterator[str]:
    yield from report.cautions
    if not report.supervised:
        yield (
            "The adapter hangs in a forked worker, probably for lack of a thread that it had started, so it ran "
            "unsupervised. Start such threads in open(), or name the adapter as module:attr."
        )
    if comparison := report.comparison:
        old, fixed = counted(comparison.tally.old, "case"), counted(comparison.tally.fixed.total(), "case")
        yield f"Against {comparison.base}: {fixed} fixed. Old bugs, which do not fail the run, show in {old}."
        for signature, count in comparison.tally.fixed.most_common():
            yield f"Fixed in {counted(count, 'case')}: {signature}."
    if origins := report.origins:
        switch = origins.pop("caused by the switch", 0)
        others = "".join(f"; {origin}: {count}" for origin, count in sorted(origins.items()))
        yield f"Findings caused by the switch: {switch}{others}."
        if not switch and "new build" not in origins:
            yield "The old build shows each finding by itself, so none of them is a reason not to upgrade."
    if report.baseline_updated:
        removed = counted(sum(bool(known.stale) for known in report.baseline), "case")
        yield f"Baseline updated: {counted(len(report.shrunk_cases), 'case')} added, {removed} removed."
    elif report.baseline_use == "update":
        yield "The baseline was not changed."
    elif report.unremembered:
        yield (
            f"The baseline does not remember {counted(report.unremembered, 'failing case')}, so triggers alone waived "
            "them. It remembers the cases of the seeds, and the loopcheck version, that it was updated with."
        )
