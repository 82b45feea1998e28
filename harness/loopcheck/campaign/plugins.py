"""Finds users' adapters, strategies and invariants: by `module:attr`, or by name among entry points."""

import importlib
import importlib.util
import sys
from collections.abc import Iterable
from importlib.metadata import EntryPoint, distribution, entry_points
from itertools import accumulate
from pathlib import Path
from typing import Final

from loopcheck.errors import UsageError
from loopcheck_strategies.errors import describe_error

_MODULES: Final = {"adk": "google.adk", "dask": "distributed", "llamaindex": "workflows"}
"""The module that an extra brings, where it has another name."""


def search_in(*folders: Path) -> None:
    """Let modules be named from the current folder, as with `python -m`, and then from these.

    They go last, so they shadow nothing. Worker processes inherit the path.
    """
    for folder in map(str, (Path.cwd(), *folders)):
        if folder not in sys.path:
            sys.path.append(folder)


def require_extra(extra: str) -> None:
    module = _MODULES.get(extra, extra.replace("-", "_"))
    # Looking for a submodule raises if its package is missing.
    if not all(map(importlib.util.find_spec, accumulate(module.split("."), "{}.{}".format))):
        too_old = " It needs Python 3.12 or later." if extra == "graphon" and sys.version_info < (3, 12) else ""
        raise UsageError(f'{module} is not installed.{too_old} In a clone of loopcheck, run: pip install ".[{extra}]"')


def load_object(spec: str, group: str, built_in: Iterable[str] = ()) -> object:
    """`group` is "engines", "strategies" or "invariants"."""
    module_name, colon, attribute = spec.partition(":")
    offered = {} if colon else _offered(group, spec)
    if spec not in offered and (module_name.endswith(".py") or "/" in module_name):
        path = Path(module_name)
        where = f", from the folder {path.parent} or with that on PYTHONPATH" if path.parent != Path() else ""
        raise UsageError(f"{spec}: give a module, not a path, as in {path.stem}:{attribute or 'attr'}{where}")
    if not colon and spec not in offered:
        raise UsageError(f"{spec!r} is not one of the {group} ({', '.join([*built_in, *offered])}), nor module:attr")
    search_in()
    if not colon and (point := offered[spec]).dist and point.dist.name == "loopcheck":
        for extra in point.extras:
            require_extra(extra.replace("_", "-"))  # An entry point cannot spell an extra with a hyphen.
    try:
        return getattr(importlib.import_module(module_name), attribute) if colon else offered[spec].load()
    except Exception as error:
        raise UsageError(f"cannot load {spec}: {describe_error(error)}") from error


def _offered(group: str, wanted: str) -> dict[str, EntryPoint]:
    """loopcheck's own come first. Finding the others means reading every installed package."""
    own = {point.name: point for point in distribution("loopcheck").entry_points.select(group=f"loopcheck.{group}")}
    return own if wanted in own else {point.name: point for point in entry_points(group=f"loopcheck.{group}")}
