"""Finds users' adapters, strategies and invariants: by `module:attr`, or by name among entry points."""

import importlib
import sys
from collections.abc import Iterable
from importlib.metadata import entry_points
from pathlib import Path

from loopcheck.errors import UsageError


def load_object(spec: str, group: str, built_in: Iterable[str]) -> object:
    """`group` is "engines", "strategies" or "invariants"."""
    module_name, colon, attribute = spec.partition(":")
    offered = {} if colon else {point.name: point for point in entry_points(group=f"loopcheck.{group}")}
    if not colon and spec not in offered:
        raise UsageError(f"{spec!r} is not one of the {group} ({', '.join([*built_in, *offered])}), nor module:attr")
    # As with `python -m`, a module in the current folder can be named. It goes last, so it shadows nothing.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(importlib.import_module(module_name), attribute) if colon else offered[spec].load()
    except Exception as error:
        raise UsageError(f"cannot load {spec}: {type(error).__name__}: {error}") from error
