"""Finds users' adapters, strategies and invariants: by `module:attr`, or by name among entry points."""

import importlib
import sys
from collections.abc import Iterable
from importlib.metadata import entry_points
from pathlib import Path

from loopcheck.errors import UsageError
from loopcheck_strategies.errors import describe_error


def search_in(*folders: Path) -> None:
    """Let modules be named from the current folder, as with `python -m`, and then from these.

    They go last, so they shadow nothing. Worker processes inherit the path.
    """
    for folder in map(str, (Path.cwd(), *folders)):
        if folder not in sys.path:
            sys.path.append(folder)


def load_object(spec: str, group: str, built_in: Iterable[str]) -> object:
    """`group` is "engines", "strategies" or "invariants"."""
    module_name, colon, attribute = spec.partition(":")
    offered = {} if colon else {point.name: point for point in entry_points(group=f"loopcheck.{group}")}
    if spec not in offered and (module_name.endswith(".py") or "/" in module_name):
        path = Path(module_name)
        where = f", from the folder {path.parent} or with that on PYTHONPATH" if path.parent != Path() else ""
        raise UsageError(f"{spec}: give a module, not a path, as in {path.stem}:{attribute or 'attr'}{where}")
    if not colon and spec not in offered:
        raise UsageError(f"{spec!r} is not one of the {group} ({', '.join([*built_in, *offered])}), nor module:attr")
    search_in()
    try:
        return getattr(importlib.import_module(module_name), attribute) if colon else offered[spec].load()
    except Exception as error:
        raise UsageError(f"cannot load {spec}: {describe_error(error)}") from error
