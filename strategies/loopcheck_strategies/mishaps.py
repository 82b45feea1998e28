"""Adds the actions of docs/actions.md to a finished case, so that declaring one changes no workflow of a seed."""

from dataclasses import replace
from typing import Final

from loopcheck_strategies.actions import AmendVariable, AnswerOldSave, CrashRequest, FailOnce, Mishap, OverlapAnswers
from loopcheck_strategies.analysis import amendable_asks, forks, variables_read
from loopcheck_strategies.capabilities import ACTION_FEATURES, Capabilities
from loopcheck_strategies.case import Case, Options
from loopcheck_strategies.choices import Choices
from loopcheck_strategies.profile import Profile
from loopcheck_strategies.support import closed_to_amendments, ruled_out_by_containers
from loopcheck_strategies.values import Json, is_number

_SHARE_OF_CASES: Final = 0.3
_NTH: Final = (1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 8)
_MISHAPS: Final[tuple[Mishap, ...]] = (
    CrashRequest("write"),
    CrashRequest("write"),
    CrashRequest("task"),
    OverlapAnswers("same"),
    AnswerOldSave("fork"),
    AnswerOldSave("refusal"),
    FailOnce("task"),
    FailOnce("condition"),
)
_SIBLINGS: Final = (OverlapAnswers("sibling"),)


class MishapMaker:
    def __init__(self, declared: Capabilities, options: Options, profile: Profile) -> None:
        self._capabilities = declared.under(options)
        self._features = sorted((self._capabilities.features & ACTION_FEATURES) - profile.never)
        self._scarce = [feature for feature in self._features if declared.share_with(feature) < 0.5]
        self._always = profile.always.intersection(self._features)

    def added_to(self, case: Case, choices: Choices) -> Case:
        """The case itself if nothing is added. An amendment may leave it without a right result."""
        # An action that few options allow would otherwise be too rare.
        features = self._always.union([feature for feature in self._scarce if choices.chance(0.5)])
        if self._features and choices.chance(_SHARE_OF_CASES):
            features = features.union([feature for feature in self._features if choices.chance(0.5)])
        if not features:
            return case
        moves = list(case.script.moves)
        # Siblings are seldom open together, so a workflow with a fork is not to be wasted on the others.
        candidates = _MISHAPS + (_SIBLINGS * 4 if any(map(forks, case.workflow.steps())) else ())
        possible = features - ruled_out_by_containers(case.workflow, self._capabilities)
        if mishaps := [mishap for mishap in candidates if mishap.needs in possible]:
            moves = [(_placed(choices.pick(mishaps), choices), *move) for move in moves]
        if "amend" in features:
            moves[0] = (*self._amendment(case, choices), *moves[0])
        return Case(case.workflow, replace(case.script, moves=tuple(moves)))

    def _amendment(self, case: Case, choices: Choices) -> tuple[AmendVariable, ...]:
        workflow = case.workflow
        variables = sorted(variables_read(workflow.body))
        closed = closed_to_amendments(workflow, self._capabilities)
        asks = [ask for ask in amendable_asks(workflow) if ask not in closed]
        if not (variables and asks):
            return ()
        variable = choices.pick(variables)
        return (AmendVariable(choices.pick(asks), variable, choices.pick(_of_its_type(workflow.variables[variable]))),)


def _placed(mishap: Mishap, choices: Choices) -> Mishap:
    return replace(mishap, nth=choices.pick(_NTH)) if isinstance(mishap, CrashRequest | FailOnce) else mishap


def _of_its_type(value: Json) -> tuple[Json, ...]:
    if isinstance(value, bool):
        return (not value,)
    if is_number(value):
        return (77, 0)
    if isinstance(value, list):
        return (["amended"], [])
    return ({"amended": 1}, {}) if isinstance(value, dict) else ("amended", "")
