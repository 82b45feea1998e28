"""Pieces for writing an export as a Python script."""

from loopcheck.kit.native_script import LINE_LENGTH, docstring, formatted

__all__ = ["LINE_LENGTH", "docstring", "formatted"]
