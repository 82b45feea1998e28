"""report.json. docs/reports.md lists its keys."""

import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from loopcheck.campaign.report import Report
from loopcheck.diagnosis.finding import Finding
from loopcheck.reporting import narrative
from loopcheck.reporting.remarks import remarks
from loopcheck_strategies.pseudocode import pseudocode


def case_path(finding: Finding) -> str:
    """Where a finding's case lies within the output folder."""
    return f"cases/{finding.file_name()}"


def render_json(report: Report, folder: Path, scripts: Mapping[str, tuple[str, str]]) -> str:
    """`scripts` has the paths of a finding's script and issue page, by the file name of its case."""
    coverage, capabilities = report.coverage, report.capabilities
    document = {
        "format": 1,
        "loopcheck": version("loopcheck"),
        "verdict": report.verdict,
        "shortfall": report.shortfall,
        "engine": {
            "name": report.engine,
            "version": report.version,
            "features": sorted(capabilities.features),
            "intended": dict(capabilities.intended),
            "notes": capabilities.notes,
        },
        "seed": report.seed,
        "cases": report.cases,
        "seconds": round(report.seconds, 2),
        "invariants": {one.name: {"status": one.status, "reason": one.reason} for one in report.invariants},
        "findings": [
            _finding(report, folder, finding)
            | dict(zip(("script", "issue"), scripts.get(finding.file_name(), (None, None)), strict=True))
            for finding in report.findings
        ],
        "known": [
            {
                "case": known.saved.path.name,
                "invariant": known.saved.signatures[0].invariant,
                "sentence": known.sentence,
                "waived": known.waived,
                "rare_variants": [],
            }
            for known in report.baseline
            if not known.stale
        ],
        "stale": report.stale,
        "against": _against(report),
        "remarks": list(remarks(report)),
        "coverage": {
            "pauses": coverage.pauses,
            "pauses_in_loops": coverage.pauses_in_loops,
            **{name: coverage.events[name] for name in ("cases", "steps", "cut_short", "second_runs", "stray_answers")},
            "dimensions": coverage.table(capabilities),
            "gaps": coverage.gaps(capabilities),
        },
    }
    return json.dumps(document, indent=2) + "\n"


def _against(report: Report) -> dict[str, Any] | None:
    if report.comparison is None:
        return None
    tally = report.comparison.tally
    return {"base": report.comparison.base, "old": tally.old, "fixed": tally.fixed.total()}


def _finding(report: Report, folder: Path, finding: Finding) -> dict[str, Any]:
    return {
        "invariant": finding.invariant,
        "signature": finding.signature._asdict(),
        "sentence": finding.violation.sentence,
        "title": narrative.title(finding),
        "kind": finding.kind,
        "origin": finding.origin,
        "hint": narrative.hint(finding) or None,
        "case": case_path(finding),
        "steps": finding.steps,
        "found_at": finding.found_at,
        "failing_cases": finding.failing_cases,
        "original_steps": finding.original_steps,
        "shrink_runs": finding.shrink_runs,
        "trigger": sorted(map(str, finding.trigger)),
        "variants": [
            {
                "invariant": one.invariant,
                "title": narrative.title(one),
                "sentence": one.violation.sentence,
                "case": case_path(one),
            }
            for one in finding.variants
        ],
        "workflow": pseudocode(finding.case.workflow).splitlines(),
        "conversation": [turn._asdict() for turn in narrative.conversation(finding.examination, finding.violation)],
        "consequences": [{"invariant": also.invariant, "sentence": also.sentence} for also in finding.consequences],
        "replay": narrative.command_for(report, folder / case_path(finding)),
    }
