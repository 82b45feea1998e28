"""The `audit` command."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from loopcheck.errors import UsageError


def _for(kind: str, name: str, metavar: str, text: str) -> Any:
    return Option(name, metavar=metavar, help=text, rich_help_panel=kind, show_default=False)


_APP, _FILE = "A LangGraph app", "A FastGPT file"
_Many = list[str] | None


def audit(
    target: Annotated[
        str, Argument(metavar="TARGET", help="app.py:graph, module:attr, langgraph.json:NAME, or a FastGPT file.")
    ],
    out: Annotated[Path | None, Option(metavar="DIR", help="Write reports here.")] = None,
    input: Annotated[str | None, _for(_APP, "--input", "JSON", "What the run starts with.")] = None,
    answers: Annotated[_Many, _for(_APP, "--answer", "JSON", "The next answer. Repeatable; the last repeats.")] = None,
    replies: Annotated[_Many, _for(_APP, "--reply", "JSON", "The chat models' next reply, likewise.")] = None,
    watch: Annotated[_Many, _for(_APP, "--watch", "NAME", "Compare the calls of this function. Repeatable.")] = None,
    ignore: Annotated[_Many, _for(_APP, "--ignore", "NAME", "A key of the state, or a tool, that may differ.")] = None,
    allow: Annotated[_Many, _for(_APP, "--allow", "HOST[:PORT]", "Permit connections to it. Repeatable.")] = None,
    config: Annotated[str | None, _for(_APP, "--config", "JSON", "The run's config.")] = None,
    context: Annotated[str | None, _for(_APP, "--context", "JSON", "The run's context.")] = None,
    checkpointer: Annotated[str | None, _for(_APP, "--checkpointer", "NAME", "Really save to this one.")] = None,
    store: Annotated[str | None, _for(_APP, "--store", "NAME", "Really write to this store.")] = None,
    resume_with: Annotated[
        str | None, _for(_APP, "--resume-with", "BUILD", "Also resume on this Python, this target, or both.")
    ] = None,
    timeout: Annotated[float | None, _for(_APP, "--timeout", "S", "The longest request (default 30).")] = None,
    max_memory: Annotated[int | None, _for(_APP, "--max-memory", "MB", "The most memory (default 2048).")] = None,
    max_asks: Annotated[int | None, _for(_APP, "--max-asks", "N", "The most asks in a run (default 500).")] = None,
    variables: Annotated[_Many, _for(_FILE, "--var", "KEY=VALUE", "Start with this chat variable. Repeatable.")] = None,
    outputs: Annotated[
        _Many, _for(_FILE, "--output", "NODE.KEY=VALUE", "What a stand-in really gives. Repeatable.")
    ] = None,
) -> None:
    """Does pausing change what your LangGraph app, or your FastGPT workflow, does? Exits with 1 if so."""
    from loopcheck.audit import entry, formats
    from loopcheck.audit.targets import is_workflow_file

    with formats.reports_in(out) as write:
        given = {
            "input": _json("--input", input),
            "answers": answers and [_json_or_word("--answer", text) for text in answers],
            "replies": replies and [_json_or_word("--reply", text) for text in replies],
            "watch": watch or None,
            "ignore": ignore or None,
            "allow": allow or None,
            "config": _json("--config", config),
            "context": _json("--context", context),
            "checkpointer": checkpointer,
            "store": store,
            "resume_with": resume_with,
            "timeout": timeout,
            "max_memory": max_memory,
            "max_asks": max_asks,
        }
        options = {name: value for name, value in given.items() if value is not None}
        if is_workflow_file(target):
            from loopcheck.audit.fastgpt import audit_workflow
            from loopcheck.cli.workflows.audit_text import show_audit

            result = audit_workflow(Path(target), variables or [], outputs or [])
            if options:
                raise UsageError(f"{target} is a FastGPT file, which takes only --var, --output and --out")
            show_audit(result)
            report = result.report
        else:
            if variables or outputs:
                raise UsageError("--var and --output are for FastGPT files; a LangGraph app takes --input")
            if not isinstance(options.get("config", {}), dict):
                raise UsageError("--config must be a JSON object")
            report = entry.audit(target, **options, check=False)
            formats.show_report(report)
        write(report)
    raise Exit(report.exit_code)


def _json(option: str, text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{option} is not JSON: {error}") from None


def _json_or_word(option: str, text: str) -> Any:
    """Text needs no quotes, but broken JSON must not pass for text."""
    try:
        return _json(option, text)
    except UsageError:
        if text.lstrip().startswith(("{", "[", '"')):
            raise
        return text
