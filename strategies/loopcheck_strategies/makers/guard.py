"""Blames a user's step maker by name when it raises, or returns what is not steps."""

from dataclasses import replace

from loopcheck_strategies.builder import Builder, StepMaker
from loopcheck_strategies.declared import conformed
from loopcheck_strategies.errors import UsageError, describe_error
from loopcheck_strategies.workflow import Block


class _MadeSteps:
    steps: Block


def guarded(maker: StepMaker) -> StepMaker:
    who = f"the step maker {getattr(maker.make, '__name__', maker.make)}"

    def make(builder: Builder, room: int) -> Block:
        try:
            made = maker.make(builder, room)
        except UsageError:  # from another maker, inside this one's block
            raise
        except Exception as error:
            raise UsageError(f"{who} raised {describe_error(error)}") from error
        steps: Block = conformed(_MadeSteps, {"steps": made}, f"{who} returned bad ")["steps"]
        return steps

    return replace(maker, make=make)
