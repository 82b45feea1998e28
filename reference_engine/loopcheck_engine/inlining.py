"""Merges a closure and the closures that it calls into one function that does the same, without the calls.

The loader builds steps from small closures, which are easy to read but spend most of their time calling each other.
This module knows nothing of workflows, and makes two changes to Python's syntax tree:

- A `for` over a tuple that the closure holds is unrolled.
- A call of a closure is replaced by its body, if it is all that a statement assigns, returns or tests.

A closure's free names must not be rebound later. Their values are bound as objects, so no text of a workflow is
ever parsed as source. What cannot be merged safely stays a call.
"""

import ast
from collections.abc import Callable, Sequence
from itertools import count
from types import FunctionType
from typing import Any, TypeVar, cast

from .closures import assigned_in, body_of, parameters_of

MAX_UNROLLED = 32

_Function = TypeVar("_Function", bound=Callable[..., Any])
# What stands for each name of one function's body.
_Names = dict[str, ast.expr]
_PLACE: dict[str, Any] = {"lineno": 1, "col_offset": 0}


class _CannotMergeError(Exception):
    """A function returns from inside a loop or a `try`."""


def inlined(function: _Function) -> _Function:
    """The same function, but faster. It is given back as it is if its source is not installed."""
    if not isinstance(function, FunctionType) or (body := body_of(function)) is None:
        return function
    merger = _Merger()
    names = merger.names_of(function)
    parameters = [ast.unparse(names[name]) for name in parameters_of(function)]
    module = ast.parse(f"def merged({', '.join(parameters)}): pass")
    cast(ast.FunctionDef, module.body[0]).body = merger.block(body, names)
    exec(compile(module, f"<inlined {function.__qualname__}>", "exec"), merger.known)
    return cast(_Function, merger.known.pop("merged"))


class _Merger:
    def __init__(self) -> None:
        self.known: dict[str, Any] = {}
        """The globals of the merged function."""
        self._numbers = count()

    def names_of(self, function: FunctionType) -> _Names:
        code = function.__code__
        names: _Names = {name: self._local(name) for name in code.co_varnames}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            names[name] = self._constant(cell.cell_contents)
        for name in function.__globals__.keys() & code.co_names:
            names.setdefault(name, self._constant(function.__globals__[name]))
        return names

    def _local(self, name: str) -> ast.Name:
        return ast.Name(f"{name}_{next(self._numbers)}", ast.Load(), **_PLACE)

    def _constant(self, value: Any) -> ast.expr:
        if value is None or type(value) in (bool, int, str):
            return ast.Constant(value, **_PLACE)
        name = self._local("known")
        self.known[name.id] = value
        return name

    def _value(self, expression: ast.expr) -> Any:
        return self.known.get(expression.id) if isinstance(expression, ast.Name) else None

    def block(self, statements: Sequence[ast.stmt], names: _Names) -> list[ast.stmt]:
        return [merged for statement in statements for merged in self._statement(statement, names)]

    def _statement(self, statement: ast.stmt, names: _Names) -> list[ast.stmt]:
        match statement:
            case ast.For(target, ast.Name(name), body, []) if name in names:
                items = self._value(names[name])
                if type(items) is tuple and len(items) <= MAX_UNROLLED:
                    passes = [self.block(body, names | self._unpacked(target, item)) for item in items]
                    return [merged for one in passes for merged in one] or [ast.Pass(**_PLACE)]
            case ast.Assign([target], value):
                return self._assign(self._renamed(target, names), self._renamed(value, names))
            case ast.Return(ast.Call() as call):
                result = self._local("result")
                return [*self._assign(_stored(result), self._renamed(call, names)), ast.Return(result, **_PLACE)]
            case ast.If(ast.Call() as call, body, otherwise):
                test = self._local("test")
                choice = ast.If(test, self.block(body, names), self.block(otherwise, names), **_PLACE)
                return [*self._assign(_stored(test), self._renamed(call, names)), choice]
        return [self._renamed(statement, names)]

    def _unpacked(self, target: ast.expr, item: Any) -> _Names:
        if isinstance(target, ast.Name):
            return {target.id: self._constant(item)}
        parts = zip(cast(ast.Tuple, target).elts, item, strict=True)
        return {name: value for part in parts for name, value in self._unpacked(*part).items()}

    def _renamed(self, node: Any, names: _Names) -> Any:
        """A copy of a part of a body, in the names of the merged function."""
        if isinstance(node, ast.Name):
            name = names.get(node.id, node)
            return name if isinstance(node.ctx, ast.Load) else _stored(name)
        if isinstance(node, list):
            is_block = node and isinstance(node[0], ast.stmt)
            return self.block(node, names) if is_block else [self._renamed(each, names) for each in node]
        if not isinstance(node, ast.AST) or not node._fields:
            return node
        copy = type(node)(*[self._renamed(getattr(node, field), names) for field in node._fields])
        if isinstance(copy, ast.ExceptHandler) and copy.name:
            copy.name = ast.unparse(names[copy.name])
        vars(copy).update(_PLACE)
        return copy

    def _assign(self, target: ast.expr, value: ast.expr) -> list[ast.stmt]:
        if isinstance(value, ast.Call) and not value.keywords:
            function = self._value(value.func)
            if isinstance(function, FunctionType) and (body := body_of(function)):
                try:
                    return _assigning(self._call(function, body, value.args), target)
                except _CannotMergeError:
                    pass
        return [ast.Assign([target], value, **_PLACE)]

    def _call(self, function: FunctionType, body: list[ast.stmt], arguments: list[ast.expr]) -> list[ast.stmt]:
        names, statements = self.names_of(function), []
        for parameter, argument in zip(parameters_of(function), arguments, strict=True):
            if isinstance(argument, ast.Name | ast.Constant) and parameter not in assigned_in(function.__code__):
                names[parameter] = argument
            else:
                statements += self._assign(_stored(names[parameter]), argument)
        return statements + self.block(body, names)


def _stored(name: ast.expr) -> ast.Name:
    return ast.Name(cast(ast.Name, name).id, ast.Store(), **_PLACE)


def _assigning(body: list[ast.stmt], target: ast.expr) -> list[ast.stmt]:
    """A body that assigns where it returned. What follows an early return moves into the other arm of its `if`."""
    nothing = ast.Constant(None, **_PLACE)
    for at, statement in enumerate(body):
        if isinstance(statement, ast.Return):
            return [*body[:at], ast.Assign([target], statement.value or nothing, **_PLACE)]
        if _returns(statement):
            if not isinstance(statement, ast.If):
                raise _CannotMergeError
            taken, otherwise = (_assigning(arm + body[at + 1 :], target) for arm in (statement.body, statement.orelse))
            return [*body[:at], ast.If(statement.test, taken, otherwise, **_PLACE)]
    return [*body, ast.Assign([target], nothing, **_PLACE)]


def _returns(node: ast.AST) -> bool:
    inner = (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))
    return isinstance(node, ast.Return) or any(map(_returns, inner))
