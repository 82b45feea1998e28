"""Writes reports/findings/README.md from the title and the status line of each finding's page."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Final, NamedTuple

FINDINGS: Final = Path(__file__).parent.parent / "reports/findings"
_ENGINES: Final = {
    "adk": "Google ADK",
    "agent": "Agent Framework",
    "fastgpt": "FastGPT",
    "langgraph": "LangGraph",
    "llamaindex": "LlamaIndex",
    "mastra": "Mastra",
}
_SECTIONS: Final = {
    "bug": ("Bugs", "The result is wrong, and nothing in the engine's docs or source calls that intended."),
    "arguable": ("Arguable", "The result looks wrong, but a maintainer could defend it."),
    "intended": ("Intended", "The engine means to do this. Its adapter declares it, so it is no finding."),
}
_HEAD: Final = re.compile(
    r"# (?P<title>[^\n]+)\n+Status: (?P<status>bug|arguable|intended)\.\s+"
    r"Releases:\s(?P<releases>.+?)\.\s+Harm:\s(?P<harm>.+?)(?:\n\n|\Z)",
    re.DOTALL,
)


class Page(NamedTuple):
    folder: str
    title: str
    status: str
    releases: str
    harm: str


def read_page(path: Path) -> Page:
    head = _HEAD.match(path.read_text("utf-8"))
    if not head:
        raise SystemExit(
            f"{path} should begin with a title, then 'Status: bug|arguable|intended. Releases: ... Harm: ...'"
        )
    cells = {name: " ".join(text.split()).replace("|", r"\|") for name, text in head.groupdict().items()}
    return Page(path.parent.name, **cells)


def _row(page: Page) -> str:
    engine = page.folder.partition("-")[0]
    title = re.sub(rf"(?i)^{engine}[^:]{{0,12}}: ", "", page.title)
    return f"| {_ENGINES.get(engine, engine)} | [{title}]({page.folder}/README.md) | {page.releases} | {page.harm} |"


def _lines(pages: list[Page]) -> Iterator[str]:
    yield "# Findings\n"
    yield "Each page says what goes wrong and how to reproduce it. The statuses are model-labelled: they are not the"
    yield "verdicts of the engines' maintainers. `python tools/findings_index.py` makes this index from the pages."
    for status, (heading, meaning) in _SECTIONS.items():
        if rows := [_row(page) for page in pages if page.status == status]:
            yield f"\n## {heading} ({len(rows)})\n\n{meaning}\n"
            yield "| Engine | Page | Releases | Harm |\n| --- | --- | --- | --- |"
            yield from rows


def index(findings: Path = FINDINGS) -> str:
    return "\n".join(_lines([read_page(path) for path in sorted(findings.glob("*/README.md"))])) + "\n"


if __name__ == "__main__":
    (FINDINGS / "README.md").write_text(index(), "utf-8")
