"""Writes the source of a graph and of the host code that it needs."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from textwrap import indent
from typing import Any, Final, TypeAlias, cast

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from loopcheck.adapters.graphon.compiler import Graph
from loopcheck.adapters.graphon.typed import wrapped
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

TEMPLATES: Final = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    undefined=StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters["repr"] = repr
TEMPLATES.globals["wrapped"] = wrapped


Build: TypeAlias = Callable[..., tuple[Any, Any, dict[str, Any]]]
"""Takes `perform`, `open_form` and `answers`, and gives `new_state`, `load` and `limits`."""


def host_builder(workflow: Workflow, options: Options) -> Build:
    template = TEMPLATES.get_template("host.py.jinja")
    host = template.render(graph=Graph(workflow, options), options=options, output="output", usage=True)
    returned = f"new_state, load, {'limits' if options['limits'] else '{}'}"
    return _define(f"def build(perform, open_form, answers):\n{indent(host, '    ')}\n    return {returned}\n")


@lru_cache(maxsize=64)
def _define(source: str) -> Build:
    namespace: dict[str, Any] = {"__name__": __name__}
    exec(compile(source, "<workflow>", "exec"), namespace)
    return cast(Build, namespace["build"])
