"""The built-in step makers."""

from typing import Final

from loopcheck_strategies.builder import StepMaker
from loopcheck_strategies.makers import agents, containers, leaves, missing

TASK: Final = StepMaker(leaves.task, weight=4)
"""Always first: it fills in wherever another maker does not fit."""

BUILT_IN: Final = (
    StepMaker(leaves.ask, 1),
    StepMaker(leaves.reply, 2, frozenset({"reply"})),
    StepMaker(leaves.set_variable, 4, frozenset({"set"})),
    StepMaker(leaves.stop, 3, frozenset({"stop"})),
    StepMaker(leaves.fail, 1, frozenset({"fail"})),
    StepMaker(leaves.caught_fail, 1, frozenset({"caught-fail"})),
    StepMaker(containers.interview, 2, frozenset({"interview", "ask"}), min_room=3),
    StepMaker(containers.branch, 3, frozenset({"if"}), min_room=2),
    StepMaker(containers.loop, 2, min_room=2),
    StepMaker(missing.skipped_result, 2, frozenset({"skipped-result", "last-result", "if", "index"}), min_room=5),
    StepMaker(containers.parallel, 3, frozenset({"parallel"}), min_room=3),
    StepMaker(containers.call, 5, frozenset({"call"}), min_room=2),
    StepMaker(containers.attempt, 5, frozenset({"attempt"}), min_room=2),
    StepMaker(agents.agent, 5, frozenset({"agent"}), min_room=4),
)
