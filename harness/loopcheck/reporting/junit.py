"""junit.xml. It has a failure exactly when the exit code is 1, and otherwise an error exactly when it is 3."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Final
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from loopcheck.campaign.report import Report
from loopcheck.reporting import gate
from loopcheck.reporting.remarks import remarks
from loopcheck.text import printable

_TAGS: Final = {"fail": "failure", "inconclusive": "error", "known": "skipped", "skip": "skipped"}


def render_junit(report: Report, folder: Path) -> str:
    saved = gate.baseline_results(report)
    if saved or report.vanished:
        saved.append(gate.capabilities_result(report))
    groups = {"invariants": gate.invariant_results(report, folder), "baseline": saved}
    facts = {"verdict": report.verdict, "version": report.version, "seed": report.seed, "cases": report.cases}
    return junit_document(f"loopcheck.{report.engine}", groups, facts, report.seconds, remarks(report))


def junit_document(
    name: str,
    groups: Mapping[str, list[gate.Result]],
    facts: Mapping[str, object],
    seconds: float,
    notes: Iterable[str],
) -> str:
    tags = Counter(_TAGS.get(result.outcome) for results in groups.values() for result in results)
    totals = {
        "tests": str(tags.total()),
        "failures": str(tags["failure"]),
        "errors": str(tags["error"]),
        "time": f"{seconds:.3f}",
    }
    name = printable(name)
    root = Element("testsuites", totals, name="loopcheck")
    suite = SubElement(root, "testsuite", totals, name=name, skipped=str(tags["skipped"]))
    properties = SubElement(suite, "properties")
    for key, value in facts.items():
        SubElement(properties, "property", name=key, value=printable(str(value)))
    share = f"{seconds / tags.total():.3f}"  # they all come from one campaign
    for group, results in groups.items():
        suite.extend(_test_case(f"{name}.{group}", result, share) for result in results)
    SubElement(suite, "system-out").text = printable("\n".join(notes))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _test_case(classname: str, result: gate.Result, seconds: str) -> Element:
    case = Element("testcase", classname=classname, name=printable(result.name), time=seconds)
    if tag := _TAGS.get(result.outcome):
        message = f"known: {result.message}" if result.outcome == "known" else result.message
        SubElement(case, tag, message=printable(message)).text = result.text
    return case
