"""The output folder. A manifest of digests tells loopcheck's own files from everyone else's."""

import hashlib
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Final

from loopcheck.baseline.folder import finding_document
from loopcheck.campaign.report import Report
from loopcheck.diagnosis.finding import Finding
from loopcheck.errors import UsageError
from loopcheck.files import write_atomically
from loopcheck.reporting import narrative
from loopcheck.reporting.json_report import case_path, render_json

if TYPE_CHECKING:
    from loopcheck.reporting.export import TriedScript

DEFAULT_FOLDER: Final = Path(".loopcheck")
"""Where failing cases go when no folder is named."""
_MANIFEST: Final = ".written-by-loopcheck.json"
_REPORTS: Final = ("report.json", "report.html", "junit.xml", "summary.md")


def save_case(folder: Path, finding: Finding) -> Path:
    path = folder / case_path(finding)
    write_atomically(path, finding_document(finding))
    return path


def withdraw_reports(folder: Path) -> None:
    """Remove an earlier run's reports, so that a run that fails to start, or is killed, leaves no stale pass."""
    if folder.is_dir():
        with _sole_use_of(folder):
            _withdraw(folder)


def _withdraw(folder: Path) -> None:
    digests = _read_manifest(folder)
    for name in _REPORTS:
        _remove_if_ours(folder, name, digests)


@contextmanager
def _sole_use_of(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if sys.platform != "win32":
                import fcntl

                stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # closing is not enough while a fork lives
        except BlockingIOError:
            raise UsageError(f"another run is writing its reports to {folder}: name another folder") from None
        except OSError as error:
            raise UsageError(f"cannot write {folder}: {error.strerror}") from None
        yield


class OutputFolder:
    def __init__(self, path: Path) -> None:
        """Fails at once, rather than after the campaign, if the reports could not be written."""
        self.path = path
        self.scripts: dict[str, TriedScript] = {}
        """By the file name of the finding's case."""
        with ExitStack() as stack:
            stack.enter_context(_sole_use_of(path))
            _withdraw(path)
            if foreign := next((path / name for name in _REPORTS if (path / name).exists()), None):
                raise UsageError(
                    f"{foreign} was not written by loopcheck, or was edited since: move it, or name another folder"
                )
            self._note(_read_manifest(path))
            self.close = stack.pop_all().close

    def add(self, finding: Finding) -> str:
        save_case(self.path, finding)
        self._claim(name := case_path(finding))
        return name

    def write(self, report: Report) -> None:
        cases = list(map(self.add, report.shrunk_cases))
        (self.path / "cases").mkdir(exist_ok=True)
        self.write_files(self._render(report), cases)

    def write_files(self, files: Mapping[str, str], kept: Iterable[str] = ()) -> None:
        """Removes the cases and scripts of earlier runs, but for those in `kept`."""
        current = set(kept)
        for name, text in files.items():
            write_atomically(self.path / name, text)
            self._claim(name)
            current.add(name)
        for name in self._digests.keys() - current:
            if Path(name).parent.name in ("cases", "scripts") and len(Path(name).parts) == 2:
                _remove_if_ours(self.path, name, self._digests)
        self._note({name: digest for name, digest in self._digests.items() if name in current})

    def _render(self, report: Report) -> dict[str, str]:
        # Imported here, since Jinja is slow to load and most runs write no report.
        from loopcheck.reporting.export import issue_page
        from loopcheck.reporting.html import render_html
        from loopcheck.reporting.junit import render_junit
        from loopcheck.reporting.markdown import render_markdown

        files: dict[str, str] = {}
        paths = {}
        for finding in report.findings:
            if script := self.scripts.get(finding.file_name()):
                # Underscores, so that a Python script can be imported, as pytest does.
                stem = f"scripts/{Path(finding.file_name()).stem.replace('-', '_')}"
                paths[finding.file_name()] = stem + script.suffix, f"{stem}.md"
                files |= {stem + script.suffix: script.text, f"{stem}.md": issue_page(script, narrative.title(finding))}
        return files | {
            "report.json": render_json(report, self.path, paths),
            "report.html": render_html(report, self.path, self.scripts),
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
