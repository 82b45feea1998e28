"""Puts a hook round a function by swapping its code, which reaches every alias and every earlier import of it."""

import inspect
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

# A function takes only code with as many free variables as it has cells, hence `cells`.
_TRAMPOLINE = """
def outer({cells}):
    {define} trampoline(*arguments, **keywords):
        if False: [{cells}]
        hook = "hook"
        return {wait} hook(*arguments, **keywords)
    return trampoline
"""


def intercept(function: Any, hook: Callable[..., Any]) -> None:
    """From now on `function(...)` is `hook(original, ...)`. The hook of an `async def` must be one too."""
    code = function.__code__
    original = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)
    original.__kwdefaults__ = function.__kwdefaults__
    function.__signature__ = inspect.signature(function)
    define, wait = ("async def", "await") if inspect.iscoroutinefunction(function) else ("def", "")
    scope: dict[str, Any] = {}
    cells = ", ".join(f"cell{number}" for number in range(len(code.co_freevars)))
    exec(compile(_TRAMPOLINE.format(cells=cells, define=define, wait=wait), __file__, "exec"), scope)
    trampoline = scope["outer"](*code.co_freevars).__code__
    constants = tuple(partial(hook, original) if value == "hook" else value for value in trampoline.co_consts)
    function.__code__ = trampoline.replace(co_consts=constants, co_name=code.co_name)
