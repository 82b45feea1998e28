"""The law on a user's own workflow: does pausing change what it does? docs/audit.md describes both kinds of audit.

Importing this package makes it the attribute `loopcheck.audit`, so the package itself can be called.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any


class _CallablePackage(ModuleType):
    @property
    def __wrapped__(self) -> Callable[..., Any]:
        function: Callable[..., Any] = import_module("loopcheck.audit.entry").audit
        return function

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        return self.__wrapped__(*arguments, **keywords)


sys.modules[__name__].__class__ = _CallablePackage
