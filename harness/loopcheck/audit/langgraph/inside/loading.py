"""Finds the graph, and whatever else the user names as `file.py:attr` or `module:attr`."""

import importlib
import importlib.util
import inspect
import json
import os
import sys
from contextlib import AsyncExitStack
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from langgraph.store.memory import InMemoryStore

from loopcheck.audit.langgraph.inside import source
from loopcheck.audit.langgraph.records import Refusal

_homes: list[ModuleType] = []
"""The first is the graph's module, in which a bare name is looked up."""


def named(spec: Any) -> Any:
    if not isinstance(spec, str):
        return spec
    where, _, attribute = spec.rpartition(":")
    if not where and not _homes:
        raise Refusal(f"name {spec!r} with its module, as in app:{spec}")
    if (
        not where
        and not hasattr(_homes[0], attribute.partition(".")[0])
        and attribute.rpartition(".")[0] in sys.modules
    ):
        where, _, attribute = attribute.rpartition(".")
    module = _module(where) if where else _homes[0]
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        graphs = [name for name, value in vars(module).items() if isinstance(value, Pregel | StateGraph)]
        hint = f"; its graphs are: {', '.join(graphs)}" if graphs and not _homes[1:] else ""
        raise Refusal(f"{where or module.__name__} has no {attribute!r}{hint}") from None


def made(value: Any, kind: Any, config: Any = None) -> Any:
    """What it returns, if it is a factory."""
    if isinstance(value, kind) or not callable(value) or hasattr(value, "__enter__") or hasattr(value, "__aenter__"):
        return value
    parameters = inspect.signature(value).parameters.values()
    needed = {one.name for one in parameters if one.default is one.empty and "*" not in str(one).partition(":")[0]}
    if unknown := needed - {"config", "checkpointer", "store"}:
        raise Refusal(f"the factory needs {', '.join(sorted(unknown))}: name a function that calls it")
    supplied = {"config": config, "checkpointer": InMemorySaver(), "store": InMemoryStore()}
    return value(**{name: supplied[name] for name in needed})


async def opened(value: Any, kind: Any, stack: AsyncExitStack) -> Any:
    """The thing itself, from a coroutine or a context manager that gives it."""
    if inspect.isawaitable(value):
        value = await value
    if not isinstance(value, kind):
        if hasattr(value, "__aenter__"):
            value = await stack.enter_async_context(value)
        elif hasattr(value, "__enter__"):
            value = stack.enter_context(value)
    if not isinstance(value, kind):
        wanted = getattr(kind, "__name__", "LangGraph graph")
        raise Refusal(f"expected a {wanted} or a factory of one, but got a {type(value).__name__}")
    return value


def graph_named(spec: Any) -> Any:
    if not isinstance(spec, str):
        return spec
    file, _, name = spec.partition(":")
    if file.endswith(".json"):
        return named(_listed_graph(Path(file), name))
    return named(spec if name else f"{file}:graph")


def _listed_graph(path: Path, name: str) -> str:
    """The `env` of a langgraph.json is not loaded: it holds the keys to real services."""
    settings = json.loads(path.read_bytes())
    graphs = settings["graphs"]
    if name not in graphs and (name or len(graphs) != 1):
        raise Refusal(f"name one of the graphs, as in {path}:NAME. It has: {', '.join(graphs)}")
    folders = [(path.parent / entry).resolve() for entry in settings.get("dependencies", ["."])]
    sys.path[:0] = [str(root) for folder in folders for root in (folder, folder / "src") if root.is_dir()]
    entry = graphs[name or next(iter(graphs))]
    spec: str = entry["path"] if isinstance(entry, dict) else entry
    return str(path.parent / spec) if ".py:" in spec else spec


def _module(where: str) -> ModuleType:
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    module = _module_at(Path(where).resolve()) if where.endswith(".py") else importlib.import_module(where)
    if not _homes and (top := getattr(sys.modules[module.__name__.partition(".")[0]], "__path__", None)):
        source.installed_app.extend(folder + os.sep for folder in top)
        source.is_apps.cache_clear()
    _homes.append(module)
    return module


def _module_at(path: Path) -> ModuleType:
    """Under the name that an import would give it, since checkpoints name classes by their module."""
    if not path.is_file():
        raise Refusal(f"there is no file {path}")
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    name = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # as when it is run as a script
    module = importlib.import_module(name) if "." not in path.stem else None
    if module is None or Path(module.__file__ or "").resolve() != path:
        spec = importlib.util.spec_from_file_location(f"audited_{path.stem.replace('.', '_')}", path)
        assert spec and spec.loader
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return module
