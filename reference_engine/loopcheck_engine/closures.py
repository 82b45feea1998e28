"""Reads the syntax of a closure, if it is plain enough for `inlining.py` to merge."""

import ast
import dis
import inspect
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from types import CodeType, FunctionType

_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.ClassDef)
_UNSUPPORTED = (*_SCOPES, ast.Nonlocal, ast.Global, ast.Break, ast.Continue, ast.Yield, ast.YieldFrom, ast.Import)


def parameters_of(function: FunctionType) -> tuple[str, ...]:
    return function.__code__.co_varnames[: function.__code__.co_argcount]


@cache
def assigned_in(code: CodeType) -> set[str]:
    stores = (each for each in dis.get_instructions(code) if "STORE_FAST" in each.opname)
    return {name for each in stores for name in (each.argval if type(each.argval) is tuple else [each.argval])}


def body_of(function: FunctionType) -> list[ast.stmt] | None:
    is_closure = function.__code__.co_flags & inspect.CO_NESTED
    return _bodies(function.__module__).get(function.__code__) if is_closure and not function.__defaults__ else None


@cache
def _bodies(module: str) -> dict[CodeType, list[ast.stmt]]:
    """The plain functions of a module. They are found by their code, so source that has since changed is not used."""
    try:
        tree = ast.parse(inspect.getsource(sys.modules[module]))
    except (OSError, SyntaxError):
        return {}
    by_line: dict[int, list[ast.FunctionDef | ast.Lambda]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            by_line.setdefault(node.lineno, []).append(node)
    bodies = {}
    for code in _codes(compile(tree, module, "exec")):
        match by_line.get(code.co_firstlineno):
            case [ast.FunctionDef(name, body=body)] if name == code.co_name:
                pass
            case [ast.Lambda(body=value)] if code.co_name == "<lambda>":
                body = [ast.Return(value)]
            case _:
                continue
        if all(_is_plain(statement, _loop_names(body)) for statement in body):
            bodies[code] = body
    return bodies


def _loop_names(body: Sequence[ast.AST]) -> set[str]:
    targets = [node.target for statement in body for node in ast.walk(statement) if isinstance(node, ast.For)]
    return {node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)}


def _is_plain(node: ast.AST, loop_names: set[str], bound: frozenset[str] = frozenset()) -> bool:
    """Unrolling does away with a loop's variables, so they may only be read, and only inside their loop."""
    if isinstance(node, ast.Name) and node.id in loop_names:
        return node.id in bound and isinstance(node.ctx, ast.Load)
    if isinstance(node, ast.For):
        inside = bound | {name.id for name in ast.walk(node.target) if isinstance(name, ast.Name)}
        return (
            _is_plain(node.iter, loop_names, bound)
            and all(_is_plain(each, loop_names, inside) for each in node.body)
            and not node.orelse
        )
    children = ast.iter_child_nodes(node)
    return not isinstance(node, _UNSUPPORTED) and all(_is_plain(child, loop_names, bound) for child in children)


def _codes(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes(constant)
