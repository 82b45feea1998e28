"""The pairs of releases that the findings' pages name, and a place where each release is installed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Final, NamedTuple

from tools.findings_index import FINDINGS, read_page

_PAIR: Final = re.compile(r"(?P<broken>\d[\d.]+), (?:fixed|gone) in (?P<fixed>\d[\d.]+)$")


class Pair(NamedTuple):
    engine: str
    broken: str
    fixed: str


def published_pairs(findings: Path = FINDINGS) -> dict[Pair, list[str]]:
    """With the pages of the bugs that each pair differs by."""
    pairs: dict[Pair, list[str]] = {}
    for page in map(read_page, sorted(findings.glob("*/README.md"))):
        if named := _PAIR.search(page.releases):
            pairs.setdefault(Pair(page.folder.partition("-")[0], *named.groups()), []).append(page.folder)
    return dict(sorted(pairs.items(), key=lambda item: [_numbered(part) for part in item[0]]))


def _numbered(text: str) -> list[str]:
    return [part.zfill(6) for part in text.split(".")]


class Release(NamedTuple):
    engine: str
    version: str
    cache: Path

    @property
    def folder(self) -> Path:
        return self.cache / f"{self.engine}-{self.version}"

    def install(self) -> None:
        if self.folder.exists():
            return
        unfinished = self.cache / f"unfinished-{self.folder.name}"
        shutil.rmtree(unfinished, ignore_errors=True)
        if self.engine == "mastra":
            command = ["npm", "install", "--silent", f"@mastra/core@{self.version}", "--prefix"]
        else:
            packages = [f"langgraph=={self.version}", "langchain", "langgraph-checkpoint-sqlite"]
            command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-warn-conflicts", *packages, "--target"]
        subprocess.run([*command, unfinished], check=True)
        unfinished.rename(self.folder)

    def running(self, roots: list[Path], *python_arguments: str) -> str:
        """A shell command in which Python finds this release on its path, and Node in its folder."""
        path = os.pathsep.join(map(str, [*roots, self.folder]))
        words = ["env", f"PYTHONPATH={path}", sys.executable, *python_arguments]
        return f"cd {shlex.quote(str(self.folder))} && exec {shlex.join(words)}"
