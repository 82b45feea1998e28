"""The `play` command."""

from pathlib import Path
from typing import Annotated, TypeAlias

from typer import Argument, Option

WorkflowPath: TypeAlias = Annotated[
    Path, Argument(metavar="WORKFLOW.json", help="A FastGPT export, template or trace file.")
]
Variables: TypeAlias = Annotated[
    list[str] | None, Option("--var", metavar="KEY=VALUE", help="Start with this chat variable. Repeatable.")
]


def play(
    workflow: WorkflowPath,
    say: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Send this instead of prompting. Repeatable; the first starts the run."),
    ] = None,
    recorded: Annotated[bool, Option("--recorded", help="Send the messages that the file holds as turns.")] = False,
    variables: Variables = None,
    files: Annotated[
        list[str] | None, Option("--file", metavar="URL", help="Attach this to the first message. Repeatable.")
    ] = None,
    outputs: Annotated[
        list[str] | None, Option("--output", metavar="NODE.KEY=VALUE", help="What a stand-in gives. Repeatable.")
    ] = None,
    faults: Annotated[
        list[str] | None,
        Option("--fault", metavar="NAME", help="Break the engine; fastgpt-4.16 has FastGPT's defects. Repeatable."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the turns and the detail tree as JSON.")] = False,
) -> None:
    """Run a FastGPT workflow in the terminal, and show its detail tree. No model, HTTP or code node executes."""
    from loopcheck.audit.fastgpt.file import read_workflow
    from loopcheck.cli.workflows.player import Player
    from loopcheck.errors import UsageError

    if say and recorded:
        raise UsageError("--say and --recorded both give the messages: use one of them")
    file = read_workflow(workflow)
    file.set_outputs(outputs or [])
    opening = file.parse_variables(variables or []) | ({"userFiles": files} if files else {})
    player = Player(file, faults or [], opening, as_json=as_json)
    if recorded:
        player.replay(file.recorded_turns())
    elif say:
        player.say(say)
    else:
        player.prompt()
    player.finish()
