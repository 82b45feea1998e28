"""`[tool.loopcheck]` in pyproject.toml: defaults for both the command line and pytest."""

import tomllib
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, Final

from pydantic import BaseModel, ConfigDict, ValidationError

from loopcheck.campaign.engines import Engine
from loopcheck.campaign.plugins import search_in
from loopcheck.errors import UsageError

_PATHS: Final = ("baseline", "out")
_ALTERNATIVES: Final = (("cases", "seconds"), ("baseline", "against"))


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, alias_generator=lambda name: name.replace("_", "-"))

    engine: str | None = None
    exec: str | None = None
    cases: int | None = None
    seconds: float | None = None
    seed: int | None = None
    workers: int | None = None
    baseline: str | None = None
    out: str | None = None
    strategy: str | None = None
    max_steps: int | None = None
    invariants: list[str] | None = None
    corpus: bool | None = None
    timeout: float | None = None
    against: str | None = None
    max_memory: int | None = None


def load_config(start: Path) -> dict[str, Any]:
    """The table in the nearest pyproject.toml at or above `start`.

    Paths, modules and the command are found from that file's folder. `engine` and `exec` both give an `engine`.
    """
    candidates = (folder / "pyproject.toml" for folder in (start, *start.parents))
    path = next((path for path in candidates if path.is_file()), None)
    if path is None:
        return {}
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
        _refuse_near_misses(path, document)
        tools = document.get("tool", {})
        config = _Table.model_validate(tools.get("loopcheck", {})).model_dump(exclude_none=True)
    except ValidationError as error:
        first = error.errors()[0]
        keys = ", ".join(name.replace("_", "-") for name in _Table.model_fields)
        problem = f"unknown key; the keys are {keys}" if first["type"] == "extra_forbidden" else first["msg"]
        raise UsageError(f"{path}: [tool.loopcheck] {'.'.join(map(str, first['loc']))}: {problem}") from None
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} is not readable as UTF-8 TOML: {error}") from None
    if "engine" in config and "exec" in config:
        raise UsageError(f"{path}: [tool.loopcheck] has both engine and exec: keep one")
    if "exec" in config:
        config["engine"] = Engine(command=config.pop("exec"), folder=path.parent)
    elif "engine" in config:
        config["engine"] = Engine(config["engine"])
    if "against" in config:
        config["against"] = Engine(command=config["against"], folder=path.parent)
    if "loopcheck" in tools:
        search_in(path.parent)
    return config | {key: path.parent / config[key] for key in _PATHS if key in config}


def _refuse_near_misses(path: Path, document: dict[str, Any]) -> None:
    """A misspelt table would be ignored, and the run would pass on the bundled engine."""
    tables: set[tuple[str, ...]] = {(outer,) for outer in document}
    tables |= {
        (outer, inner)
        for outer, members in document.items()
        if isinstance(members, dict) and _resembles(outer, "tool", 0.7)
        for inner in members
    }
    for table in sorted(tables - {("tool", "loopcheck")}):
        if _resembles(table[-1].lower().removeprefix("tool."), "loopcheck", 0.8):
            raise UsageError(f"{path}: loopcheck does not read [{'.'.join(table)}]: name the table [tool.loopcheck]")


def _resembles(name: str, right: str, ratio: float) -> bool:
    return SequenceMatcher(None, name.lower(), right).ratio() >= ratio


def overlay(defaults: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """`given` wins wherever it is not None, and a setting that it holds also replaces its alternative."""
    chosen = {key: value for key, value in given.items() if value is not None}
    replaced = {key for pair in _ALTERNATIVES if not chosen.keys().isdisjoint(pair) for key in pair}
    return {key: value for key, value in defaults.items() if key not in replaced} | chosen
