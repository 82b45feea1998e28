"""`loopcheck.audit(...)`."""

import os
import re
import shlex
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from loopcheck.audit.formats import reports_in
from loopcheck.audit.langgraph.auditor import Auditor
from loopcheck.audit.langgraph.hosts import Host
from loopcheck.audit.langgraph.records import App
from loopcheck.audit.report import AuditError, AuditReport
from loopcheck.audit.targets import is_workflow_file
from loopcheck.campaign.plugins import require_extra
from loopcheck.errors import UsageError
from loopcheck.redaction import note_secrets_in, redacted


def audit(
    graph: Any,
    input: Any = None,
    answers: Any = (),
    *,
    replies: Sequence[Any] = (),
    watch: Sequence[Any] = (),
    ignore: Sequence[str] = (),
    allow: Sequence[str] = (),
    config: Mapping[str, Any] | None = None,
    context: Any = None,
    checkpointer: Any = None,
    store: Any = None,
    resume_with: str | None = None,
    timeout: float = 30,
    max_memory: int = 2048,
    max_asks: int = 500,
    examples: int = 10,
    out: Path | str | None = None,
    check: bool = True,
) -> AuditReport:
    """Does pausing change what this graph does? Unless `check` is false, anything but a pass raises `AuditError`.

    `answers` is a list whose last item repeats, a function of the question, or a Hypothesis strategy of one answer.
    """
    __tracebackhide__ = True
    graph = os.fspath(graph) if isinstance(graph, os.PathLike) else graph
    with reports_in(out) as write:
        if isinstance(graph, str) and is_workflow_file(graph):
            from loopcheck.audit.fastgpt import audit_workflow

            report = audit_workflow(Path(graph)).report
        else:
            if min(timeout, max_memory, max_asks, examples) <= 0:
                raise UsageError("timeout, max_memory, max_asks and examples must be above 0")
            if not (isinstance(answers, list | tuple) or callable(answers) or _is_strategy(answers)):
                raise UsageError("answers must be a list, a function of the question, or a Hypothesis strategy")
            answering = answers if callable(answers) and not _is_strategy(answers) else None
            app = App(
                graph,
                {} if input is None else input,
                dict(config or {}),
                context,
                _many(watch),
                _many(allow),
                _many(replies),
                checkpointer,
                store,
                answering,
                max_asks,
            )
            try:
                report = _audit_app(
                    app, () if answering else answers, _many(ignore), resume_with, timeout, max_memory, examples
                )
            except UsageError as error:
                raise UsageError(redacted(str(error))) from None
        write(report)
    if check and report.verdict != "pass":
        raise AuditError(report)
    return report


def _many(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple | set) else (value,)


def _is_strategy(value: Any) -> bool:
    return "hypothesis" in sys.modules and isinstance(value, sys.modules["hypothesis"].strategies.SearchStrategy)


def _audit_app(
    app: App,
    answers: Any,
    ignored: Sequence[str],
    resume_with: str | None,
    timeout: float,
    max_memory: int,
    examples: int,
) -> AuditReport:
    require_extra("langgraph")
    started = time.monotonic()
    is_named = isinstance(app.graph, str)
    subject = app.graph if is_named else getattr(app.graph, "__name__", None) or getattr(app.graph, "name", "graph")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="loopcheck-")))

        def host(number: int, held: App, python: Sequence[str]) -> Host:
            made = stack.enter_context(
                closing(Host(held, folder / f"{number}.log", timeout, max_memory, python, number))
            )
            made.start()
            return made

        # Two interpreters differ as two servers do: in the order of sets, and in what is computed on import.
        elsewhere = replace(app, answering=None)
        hosts = [host(1, app, [sys.executable] if is_named and not app.answering else [])]
        hosts += [host(2, elsewhere, [sys.executable])] if is_named else []
        upgraded = host(3, *_upgraded(elsewhere, resume_with)) if resume_with else None
        auditor = Auditor(app, hosts, upgraded, folder, ignored)

        def audit_with(script: Sequence[Any]) -> AuditReport:
            return auditor.audit(AuditReport(str(subject), "LangGraph"), script)

        report = _drawn(audit_with, answers, examples) if _is_strategy(answers) else audit_with(answers)
    report.seconds = time.monotonic() - started
    return report


def _drawn(audit_with: Callable[[Sequence[Any]], AuditReport], answers: Any, examples: int) -> AuditReport:
    from loopcheck.audit.langgraph.drawn import audit_drawn

    return audit_drawn(audit_with, answers, examples)


def _upgraded(app: App, resume_with: str) -> tuple[App, list[str]]:
    """It names another Python, another version of the app, or one and then the other."""
    note_secrets_in(resume_with)
    try:
        *python, last = shlex.split(resume_with)
    except ValueError as error:
        raise UsageError(f"--resume-with: {error}") from None
    if re.search(r":[\w.-]+$|\.(py|json)$", last):
        return replace(app, graph=last), python or [sys.executable]
    if not isinstance(app.graph, str):
        raise UsageError("another Python must load the app itself: name the graph as file.py:attr or module:attr")
    return app, [*python, last]
