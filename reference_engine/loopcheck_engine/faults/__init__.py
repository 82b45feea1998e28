"""Broken variants of the engine. Each fault overrides a seam or two, and any of them combine."""

# Importing them fills the registry.
from . import accounts, answers, cold, fastgpt, mishaps, position, showing, state  # noqa: F401
from .registry import FASTGPT_DEFECTS, FAULTS, GROUPS, Fault, with_faults

__all__ = ["FASTGPT_DEFECTS", "FAULTS", "GROUPS", "Fault", "with_faults"]
