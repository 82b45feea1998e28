"""Tells the app's code from its libraries', and finds the line that is running."""

import asyncio
import inspect
import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from traceback import walk_stack, walk_tb
from types import CodeType, FrameType
from typing import Any, Final
from weakref import WeakKeyDictionary

import langchain_core
import langgraph

_HARNESS: Final = str(Path(__file__).parents[3])
# These count as libraries even where they are run from a checkout.
_FOLDERS: Final = (sysconfig.get_path("stdlib"), _HARNESS, *langgraph.__path__, *langchain_core.__path__)
_NOT_THE_APP: Final = ("<", *(folder + os.sep for folder in _FOLDERS))
installed_app: list[str] = []
"""The app's folder, which may lie among the libraries."""
_started_at: WeakKeyDictionary[asyncio.Task[Any], str] = WeakKeyDictionary()


@cache
def is_apps(file: str) -> bool:
    is_library = file.startswith(_NOT_THE_APP) or "site-packages" in file or "dist-packages" in file
    return not is_library or file.startswith(tuple(installed_app))


def _line(file: str, number: int) -> str:
    short = file.rpartition(f"site-packages{os.sep}")[2].removeprefix(str(Path.cwd()) + os.sep)
    return f"{short}:{number}"


def _first_of_the_apps(frames: Iterator[tuple[FrameType, int]]) -> str:
    for frame, number in frames:
        if frame.f_code.co_name == "serve_forever" and not is_apps(frame.f_code.co_filename):
            break  # beyond it lies the stack of whoever called the audit
        if is_apps(frame.f_code.co_filename):
            return _line(frame.f_code.co_filename, number)
    return ""


def running_line() -> str:
    if line := _first_of_the_apps(walk_stack(sys._getframe())):
        return line
    with suppress(RuntimeError):
        return _started_at.get(task, "") if (task := asyncio.current_task()) else ""
    return ""


def task_that_knows_its_line(loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> asyncio.Task[Any]:
    """LangChain runs each call in a task of its own, whose stack has none of the app's frames."""
    task = asyncio.Task(coroutine, loop=loop, **options)
    _started_at[task] = running_line()
    return task


def raising_line(error: BaseException) -> str:
    return _first_of_the_apps(reversed(list(walk_tb(error.__traceback__))))


def catching_line(error: BaseException) -> str:
    """A traceback begins at the frame that caught the error."""
    frame, number = next(walk_tb(error.__traceback__))
    return _line(frame.f_code.co_filename, number) if is_apps(frame.f_code.co_filename) else ""


def function_of(runnable: Any) -> Any:
    """The function behind a node, task or tool: the app's, if it has one."""
    inner = next(iter(getattr(runnable, "steps", ())), runnable)
    found = [inspect.unwrap(one) for name in ("func", "afunc", "coroutine") if (one := getattr(inner, name, None))]
    functions = [one for one in found if isinstance(getattr(one, "__code__", None), CodeType)]
    return max(functions, key=lambda function: is_apps(function.__code__.co_filename), default=None)


def defining_line(function: Any) -> str:
    return _line(function.__code__.co_filename, function.__code__.co_firstlineno) if function else ""


def module_values() -> Iterator[tuple[str, dict[str, Any], str]]:
    """The data that the app's modules hold: its full name, and the namespace and key that have it."""
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        if isinstance(file := names.get("__file__"), str) and is_apps(file) and not _is_loopchecks(module.__name__):
            for name, value in list(names.items()):
                if not (name.startswith(("__", "@")) or callable(value) or inspect.ismodule(value)):
                    yield f"{module.__name__}.{name}", names, name


def _is_loopchecks(module: str) -> bool:
    return module.partition(".")[0] in ("loopcheck_engine", "loopcheck_strategies")
