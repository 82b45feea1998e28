"""Prints the conformance matrix from the report.json of each folder named."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loopcheck.invariants import BUILT_IN

_WORDS = {"fail": "**fail**", "not applicable": "n/a"}


def matrix(reports: list[dict[str, Any]]) -> Iterator[str]:
    rows = [
        ["Invariant", *(f"{report['engine']['name']} {report['engine']['version']}" for report in reports)],
        ["---"] * (len(reports) + 1),
    ]
    for invariant in BUILT_IN:
        statuses = (report["invariants"][invariant.name]["status"] for report in reports)
        rows.append([f"`{invariant.name}`", *(_WORDS.get(status, status) for status in statuses)])
    rows.append(["Cases", *(str(report["cases"]) for report in reports)])
    rows.append(["Findings", *(str(len(report["findings"])) for report in reports)])
    return (f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    reports = [json.loads((Path(folder) / "report.json").read_bytes()) for folder in sys.argv[1:]]
    lines = [
        "# Conformance",
        "",
        "Each column is one `loopcheck run --engine NAME --out DIR` with the default settings. The page is made by",
        "`python tools/conformance_matrix.py DIR...`. *n/a* means that the engine gives no evidence for the invariant.",
        "One bug can give several findings, and a rare one can escape a campaign of this size.",
        "",
        *matrix(reports),
        "",
        "The [index of findings](findings/README.md) lists the confirmed bugs.",
    ]
    print("\n".join(lines))


if __name__ == "__main__":
    main()
