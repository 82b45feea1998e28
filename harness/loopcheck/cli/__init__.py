"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys
from typing import Annotated

import typer

from loopcheck.cli import audit, bench, flags, play, run, saved_case, selftest, serve
from loopcheck.errors import UsageError
from loopcheck.redaction import redacted
from loopcheck.text import printable

app = typer.Typer(cls=flags.Group, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in (
    run.run,
    saved_case.replay,
    saved_case.export,
    selftest.selftest,
    bench.bench,
    play.play,
    audit.audit,
    serve.serve,
):
    app.command(cls=flags.Command)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"loopcheck {version('loopcheck')}")
        raise typer.Exit


@app.callback()
def _loopcheck(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Does your workflow engine give the same result when it pauses for a human inside a loop?

    Exit codes: 0 pass, 1 violation, 2 bad usage, bad input or a broken adapter, 3 inconclusive.
    """


def main() -> None:
    try:
        app(prog_name="loopcheck")
    except Exception as error:
        from traceback import format_exc

        # Python's own exit code for an exception is 1, which would read as a violation.
        message = str(error) if isinstance(error, UsageError) else f"unexpected error\n{format_exc()}"
        print(f"loopcheck: {printable(redacted(message))}", file=sys.stderr)
        sys.exit(2)
