"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from typer import Argument, Option

if TYPE_CHECKING:
    from loopcheck.campaign.settings import Settings

_ENGINE = "Engine"

EngineName: TypeAlias = Annotated[
    str | None,
    Option(
        "--engine",
        metavar="NAME",
        help="reference (the default), adk, agent-framework, fastgpt, graphon, langgraph, llamaindex, mastra, "
        "mastra-evented, or yours as module:attr.",
        rich_help_panel=_ENGINE,
    ),
]
Faults: TypeAlias = Annotated[
    list[str] | None,
    Option("--fault", metavar="NAME", help="Break the reference engine. Repeatable.", rich_help_panel=_ENGINE),
]
Command: TypeAlias = Annotated[
    str | None,
    Option("--exec", metavar="COMMAND", help="An engine that speaks the JSON-lines protocol.", rich_help_panel=_ENGINE),
]
Url: TypeAlias = Annotated[
    str | None, Option("--url", metavar="URL", help="The address of a FastGPT deployment.", rich_help_panel=_ENGINE)
]
ResumeWith: TypeAlias = Annotated[
    str | None,
    Option(metavar="COMMAND", help="Pause on the engine, then resume on this build of it.", rich_help_panel=_ENGINE),
]
Timeout: TypeAlias = Annotated[
    float | None,
    Option(metavar="S", help="A request that takes longer has hung (usually 30).", rich_help_panel=_ENGINE),
]
MaxMemory: TypeAlias = Annotated[
    int | None,
    Option(metavar="MB", help="An engine that takes more memory fails (default 2048).", rich_help_panel=_ENGINE),
]
Workers: TypeAlias = Annotated[
    int | None, Option(metavar="N", help="Processes to use (default: the cores, if safe). 0 suits a debugger.")
]
Invariants: TypeAlias = Annotated[
    list[str] | None,
    Option("--invariant", metavar="NAME", help="Check only this one, or add your own as module:attr. Repeatable."),
]
CaseFile: TypeAlias = Annotated[Path, Argument(metavar="CASE.json", help="A saved case.")]


def settings_from(
    name: str | None, faults: list[str] | None, command: str | None, url: str | None, **given: Any
) -> "tuple[Settings, Path | None]":
    """The command line laid over `[tool.loopcheck]`: the settings, and the output folder."""
    from dataclasses import replace

    from loopcheck.campaign.config import load_config, overlay
    from loopcheck.campaign.engines import Engine
    from loopcheck.campaign.settings import Settings

    chosen = overlay(load_config(Path.cwd()), given)
    configured, out = chosen.pop("engine", Engine()), chosen.pop("out", None)
    if name is None and command is None and not faults:
        return Settings(replace(configured, url=url), **chosen), out
    return Settings(Engine(name, tuple(faults or ()), command, url), **chosen), out
