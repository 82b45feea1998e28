"""The output folder. A manifest of digests tells loopcheck's own files from everyone else's."""

import hashlib
import json
from pathlib import Path
from typing import Final

from loopcheck.baseline.folder import finding_document
from loopcheck.campaign.report import Report
from loopcheck.diagnosis.finding import Finding
from loopcheck.errors import UsageError
from loopcheck.files import write_atomically
from loopcheck.reporting.json_report import case_path, render_json

DEFAULT_FOLDER: Final = Path(".loopcheck")
"""Where failing cases go when no folder is named."""
_MANIFEST: Final = ".written-by-loopcheck.json"
_REPORTS: Final = ("report.json", "report.html", "junit.xml", "summary.md")


def save_cases(folder: Path, finding: Finding) -> list[str]:
    """Write the finding's case and its variants, and return their paths within the folder, its own first."""
    paths = []
    for member in (finding, *finding.variants):
        paths.append(case_path(member))
        write_atomically(folder / paths[-1], finding_document(member))
    return paths


def withdraw_reports(folder: Path) -> None:
    """Remove an earlier run's reports, so that a run that fails to start, or is killed, leaves no stale pass."""
    digests = _read_manifest(folder)
    for name in _REPORTS:
        _remove_if_ours(folder, name, digests)


class OutputFolder:
    def __init__(self, path: Path) -> None:
        """Fails at once, rather than after the campaign, if the reports could not be written."""
        self.path = path
        withdraw_reports(path)
        for name in _REPORTS:
            if (path / name).exists():
                raise UsageError(
                    f"{path / name} was not written by loopcheck, or was edited since: move it, or name another folder"
                )
        self._note(_read_manifest(path))

    def add(self, finding: Finding) -> list[str]:
        names = save_cases(self.path, finding)
        self._claim(*names)
        return names

    def write(self, report: Report) -> None:
        current = {name for finding in report.saved_findings for name in self.add(finding)}
        (self.path / "cases").mkdir(exist_ok=True)
        for name, text in self._render(report).items():
            write_atomically(self.path / name, text)
            self._claim(name)
        for file in (self.path / "cases").glob("*.json"):
            if (name := f"cases/{file.name}") not in current:
                _remove_if_ours(self.path, name, self._digests)
        self._note({name: digest for name, digest in self._digests.items() if name in current or name in _REPORTS})

    def _render(self, report: Report) -> dict[str, str]:
        # Imported here, since Jinja is slow to load and most runs write no report.
        from loopcheck.reporting.html import render_html
        from loopcheck.reporting.junit import render_junit
        from loopcheck.reporting.markdown import render_markdown

        return {
            "report.json": render_json(report, self.path),
            "report.html": render_html(report, self.path),
            "junit.xml": render_junit(report, self.path),
            "summary.md": render_markdown(report, self.path),
        }

    def _claim(self, *names: str) -> None:
        self._note(self._digests | {name: _digest(self.path / name) for name in names})

    def _note(self, digests: dict[str, str]) -> None:
        self._digests = digests
        write_atomically(self.path / _MANIFEST, json.dumps(digests, indent=1))


def _read_manifest(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / _MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _remove_if_ours(folder: Path, name: str, digests: dict[str, str]) -> None:
    """A file that someone has edited is theirs now."""
    file = folder / name
    try:
        if name in digests and file.is_file() and digests[name] == _digest(file):
            file.unlink()
    except OSError as error:
        raise UsageError(f"cannot remove {file}: {error.strerror}") from None
