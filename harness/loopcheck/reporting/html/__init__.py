"""report.html: one file that needs no network and runs no script."""

import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from loopcheck.baseline.folder import finding_document
from loopcheck.campaign.report import Report
from loopcheck.contract.adapter import RECORD_FEATURES
from loopcheck.contract.messages import Record
from loopcheck.diagnosis.finding import Finding
from loopcheck.execution.history import Breakdown
from loopcheck.invariants import Evidence
from loopcheck.reporting import narrative
from loopcheck.reporting.export import TriedScript
from loopcheck.reporting.html.drawing import draw
from loopcheck.reporting.html.marks import marks
from loopcheck.reporting.html.observed import ending, observed_pairs
from loopcheck.reporting.html.recorded import recorded_pairs
from loopcheck.reporting.html.tree import Row, rows
from loopcheck.reporting.json_report import case_path
from loopcheck.reporting.remarks import remarks
from loopcheck.text import counted, printable
from loopcheck_strategies.pseudocode import pseudocode
from loopcheck_strategies.values import show


class Comparison(NamedTuple):
    """Two detail trees, and where the actual one comes from."""

    source: str
    remark: str
    rows: list[Row]

    @property
    def differs(self) -> bool:
        return any(row.differs for row in self.rows)


def comparisons(finding: Finding) -> list[Comparison]:
    """The one that best shows the violation comes first."""
    evidence, run, workflow = finding.examination.evidence, finding.violation.run, finding.case.workflow
    record = evidence.history.records.get(run)
    observed = rows(workflow, observed_pairs(evidence, run))
    recorded = rows(workflow, recorded_pairs(evidence, run, record)) if isinstance(record, Record) else []
    if not recorded:
        return [Comparison("what the probe saw", _why_no_record(evidence, run), observed)]
    both = [Comparison("what the probe saw", "", observed), Comparison("the engine's record", "", recorded)]
    about_the_record = finding.violation.turn is None and both[1].differs
    return both[::-1] if about_the_record else both


def _why_no_record(evidence: Evidence, run: int) -> str:
    if isinstance(evidence.history.records.get(run), Breakdown):
        return "The engine's own record could not be read."
    if evidence.capabilities.features.isdisjoint(RECORD_FEATURES):
        return "The engine keeps no record of its own."
    if ending(evidence, run) in ("done", "failed"):
        return "The engine gave no record of this run."
    return "The run did not end, so the engine gave no record."


def render_html(report: Report, folder: Path, scripts: Mapping[str, TriedScript] | None = None) -> str:
    return _TEMPLATES.get_template("report.html.jinja").render(
        report=report,
        folder=folder,
        scripts=scripts or {},
        numbers={finding.file_name(): number for number, finding in enumerate(report.findings, 1)},
        versions={"loopcheck": version("loopcheck"), "Python": platform.python_version()},
    )


def render_page(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values)


def _as_text(value: object) -> object:
    """Markup, which is a subclass of `str`, is the templates' own."""
    return printable(value) if type(value) is str else value


_TEMPLATES = Environment(
    loader=PackageLoader(__name__),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(
    case_path=case_path,
    comparisons=comparisons,
    counted=counted,
    draw=draw,
    finding_document=finding_document,
    headline=narrative.headline,
    marks=marks,
    narrative=narrative,
    pseudocode=pseudocode,
    remarks=remarks,
    show=show,
)
