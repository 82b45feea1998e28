"""Sees tools, watched functions, appends to files and commands."""

import inspect
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

from langchain_core.language_models import BaseLLM
from langchain_core.tools import BaseTool

from loopcheck.audit.langgraph.inside import source
from loopcheck.audit.langgraph.inside.intercept import intercept
from loopcheck.audit.langgraph.inside.plain import plain
from loopcheck.audit.langgraph.inside.recorder import Recorder
from loopcheck.audit.langgraph.records import Refusal


def observe_effects(recorder: Recorder, watched: Sequence[Any]) -> None:
    @contextmanager
    def tool_call(tool: BaseTool, tool_input: Any, *_: Any, **__: Any) -> Iterator[None]:
        with suppress(Exception):  # leaves out what LangGraph injects, such as the whole state
            tool_input = {key: value for key, value in tool_input.items() if key in tool.args}
        try:
            with recorder.effect("tool", tool.name, plain(tool_input), source.defining_line(source.function_of(tool))):
                yield
        except NotImplementedError:
            recorder.record.wants_async = True
            raise

    def completion(model: BaseLLM, prompts: Any, *_: Any, **__: Any) -> AbstractContextManager[None]:
        return recorder.effect("model", "the model", plain(prompts))

    _surround(BaseTool.run, tool_call)
    _surround(BaseTool.arun, tool_call)
    _surround(BaseLLM.generate, completion)
    _surround(BaseLLM.agenerate, completion)
    for function in watched:
        _watch(recorder, function)

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and arguments[2] & os.O_APPEND and _called_by_the_app():
            recorder.note("file", "a file", str(arguments[0]))
        elif event in ("subprocess.Popen", "os.system") and _called_by_the_app():
            recorder.note("command", "a command", plain(arguments[1] if arguments[1:] else arguments[0]))

    sys.addaudithook(on_event)


def _called_by_the_app() -> bool:
    """Rather than by a library, such as a logger."""
    frame: Any = sys._getframe(2)
    while frame.f_globals.get("__name__", "").startswith(("pathlib", "subprocess")):
        frame = frame.f_back
    return source.is_apps(frame.f_code.co_filename)


def _surround(function: Any, context: Callable[..., AbstractContextManager[None]]) -> None:
    def hook(original: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        with context(*arguments, **keywords):
            return original(*arguments, **keywords)

    async def async_hook(original: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        with context(*arguments, **keywords):
            return await original(*arguments, **keywords)

    intercept(function, async_hook if inspect.iscoroutinefunction(function) else hook)


def _watch(recorder: Recorder, watched: Any) -> None:
    if isinstance(watched, BaseTool):
        return
    function = watched if inspect.ismethod(watched) else inspect.unwrap(watched)
    owner = getattr(function, "__self__", None)
    if inspect.ismethod(function):
        function = function.__func__
    elif inspect.isclass(function):
        function = function.__init__
    elif callable(function) and not inspect.isroutine(function):
        owner, function = function, type(function).__call__
    if not inspect.isfunction(function):
        raise Refusal(f"cannot watch {watched!r}: name a function or method that is written in Python")
    name = getattr(watched, "__name__", type(watched).__name__)
    is_method = owner is not None or next(iter(inspect.signature(function).parameters), "") in ("self", "cls")

    def call(*arguments: Any, **keywords: Any) -> AbstractContextManager[None]:
        if owner is not None and arguments[0] is not owner:
            return nullcontext()
        return recorder.effect("function", name, plain([*arguments[is_method:], *([keywords] if keywords else [])]))

    _surround(function, call)
