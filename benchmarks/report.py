"""Fills report.md.jinja from the figures."""

from functools import partial
from pathlib import Path

from jinja2 import StrictUndefined, Template

from benchmarks import catalogue, results
from benchmarks.results import Json


def number(value: float) -> str:
    """Three significant digits, but whole numbers in full."""
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def against(speedup: float) -> str:
    return f"{number(speedup)}x as fast" if speedup >= 1 else f"**{number(1 / speedup)}x as slow**"


def render(data: Json) -> str:
    source = Path(__file__).with_name("report.md.jinja").read_text(encoding="utf-8")
    template = Template(source, trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined)
    return str(
        template.render(
            data,
            group=partial(results.group, data),
            number=number,
            against=against,
            whole=lambda value: f"{int(value):,}",
            percent=lambda share: f"{share:.1%}",
            names=catalogue,
            headline_iteration=results.HEADLINE_ITERATION,
        )
    )
