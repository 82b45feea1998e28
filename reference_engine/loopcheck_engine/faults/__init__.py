"""Broken variants of the engine. Each fault overrides a seam or two, and any of them combine."""

from . import accounts, answers, cold, fastgpt, position, showing, state  # noqa: F401 (importing them fills the registry)
from .registry import FASTGPT_DEFECTS, FAULTS, GROUPS, Fault, with_faults

__all__ = ["FASTGPT_DEFECTS", "FAULTS", "GROUPS", "Fault", "with_faults"]
