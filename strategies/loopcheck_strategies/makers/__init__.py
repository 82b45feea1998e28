"""The built-in step makers."""

from typing import Final

from loopcheck_strategies.builder import StepMaker
from loopcheck_strategies.makers import containers, leaves

TASK: Final = StepMaker(leaves.task, weight=5)
"""Always first: it fills in wherever another maker does not fit."""

BUILT_IN: Final = (
    StepMaker(leaves.ask, 2, frozenset({"ask"})),
    StepMaker(leaves.reply, 2, frozenset({"reply"})),
    StepMaker(leaves.set_variable, 4, frozenset({"set"})),
    StepMaker(leaves.stop, 2, frozenset({"stop"})),
    StepMaker(leaves.fail, 1, frozenset({"fail"})),
    StepMaker(leaves.caught_fail, 1, frozenset({"caught-fail"})),
    StepMaker(containers.interview, 1, frozenset({"interview", "ask"}), min_room=3),
    StepMaker(containers.branch, 3, frozenset({"if"}), min_room=2),
    StepMaker(containers.loop, 3, min_room=2),
    StepMaker(containers.parallel, 3, frozenset({"parallel"}), min_room=3),
    StepMaker(containers.call, 3, frozenset({"call"}), min_room=2),
    StepMaker(containers.attempt, 2, frozenset({"attempt"}), min_room=2),
)
