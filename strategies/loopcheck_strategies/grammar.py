"""The grammar of cases, written once against `Choices`."""

from dataclasses import dataclass
from typing import Final, get_args

from loopcheck_strategies.actions import Move, Send, Stray, move
from loopcheck_strategies.builder import Builder
from loopcheck_strategies.capabilities import (
    ALL_FEATURES,
    BASIC_FEATURES,
    EVERYTHING,
    Capabilities,
    EvidenceFeature,
    Feature,
)
from loopcheck_strategies.case import Case, InvalidCase, Script
from loopcheck_strategies.choices import Choices, SeededChoices
from loopcheck_strategies.makers import BUILT_IN, TASK, containers, leaves
from loopcheck_strategies.makers.guard import guarded
from loopcheck_strategies.oracle import Expected, expect
from loopcheck_strategies.profile import DEFAULT, Profile
from loopcheck_strategies.support import run_features, unsupported, value_features
from loopcheck_strategies.validity import validate
from loopcheck_strategies.workflow import Block, Workflow

_MAX_TRIES: Final = 1000

# Swarm testing: each case has a random subset of features, so that a common bug cannot hide a rare one.
# A feature that only refines another is on more often.
_SWARM_ODDS: Final[dict[Feature, float]] = {
    "index": 0.8,
    "repeat-index": 0.8,
    "call-result": 0.8,
    "retyping": 0.8,
    "mixed-items": 0.7,
    "set": 0.7,
    "last-result": 0.65,
    "collect": 0.6,
    "fail": 0.7,
    "caught-fail": 0.3,
    "by-id": 0.75,
    "resend": 0.35,
    "second-run": 0.12,
    "attempt": 0.4,
    "concurrent": 0.4,
    "agent": 0.4,
    "approval": 0.8,
    "edited-call": 0.7,
}
_NOT_SWARMED: Final = BASIC_FEATURES | {"null", "two-number-types", *get_args(EvidenceFeature)}


@dataclass(slots=True)
class Drawn:
    """A case with the oracle's result for each of its runs."""

    case: Case
    expected: list[Expected]

    @classmethod
    def of(cls, case: Case) -> "Drawn":
        return cls(case, [expect(case, run) for run in range(1 + case.script.second_run)])


class Grammar:
    def __init__(self, capabilities: Capabilities = EVERYTHING, profile: Profile = DEFAULT) -> None:
        self.capabilities = capabilities
        self.profile = profile
        features = self._features = capabilities.features - profile.never
        self._always = features & (_NOT_SWARMED | profile.always)
        self._swarm = [(feature, _SWARM_ODDS.get(feature, 0.5)) for feature in sorted(features - self._always)]
        self._banned_inside = {feature: capabilities.banned_inside(feature) for feature in ALL_FEATURES}
        makers = (TASK, *(maker if maker in BUILT_IN else guarded(maker) for maker in profile.makers))
        self._makers = [(maker.needs, [maker] * maker.weight) for maker in makers]
        self._pools = [[v for v in pool if value_features(v) <= features] for pool in profile.pools.values()]
        self._has_foreign_makers = any(maker not in BUILT_IN for maker in profile.makers)

    def generate(self, seed: int, number: int) -> Drawn:
        """The case that this seed gives at this number, whatever was generated before it."""
        return self.generate_from(SeededChoices(seed, number))

    def generate_from(self, choices: Choices) -> Drawn:
        for _ in range(_MAX_TRIES):
            if drawn := self.draw(choices):
                return drawn
        raise InvalidCase(f"this strategy made no case that pauses in {_MAX_TRIES} tries")

    def draw(self, choices: Choices) -> Drawn | None:
        """One try. None if the case never pauses, pauses too often or needs what the engine lacks."""
        chance = choices.chance
        features = self._always.union([feature for feature, odds in self._swarm if chance(odds)])
        makers = [maker for needs, copies in self._makers if needs <= features for maker in copies]
        pool = [value for values in self._pools if chance(0.55) for value in values]
        builder = Builder(choices, features, self._banned_inside, makers, pool, self.profile.max_depth)
        least = (self.profile.max_steps + 3) // 4
        size = least + choices.below(self.profile.max_steps - least + 1)
        variables = builder.declare_variables()
        body = builder.block(size, Builder.container if chance(0.25) else _loop_or_ask)
        workflow = Workflow(body, variables, tuple(builder.subworkflows))
        options = {name: choices.pick(values) for name, values in self.capabilities.options.items()}
        case = Case(
            workflow, Script(builder.answers, self._moves(choices, features), "second-run" in features, options)
        )
        drawn = _validated(case) if self._has_foreign_makers else Drawn.of(case)
        if not 0 < len(drawn.expected[0].asks) <= self.profile.max_pauses:
            return None
        if self._has_foreign_makers:
            return None if unsupported(case, drawn.expected, self.capabilities) else drawn
        if {"retyping", "mixed-items", "empty-loop"} <= self._features:
            return drawn
        return drawn if all(run_features(expected) <= self._features for expected in drawn.expected) else None

    def _moves(self, choices: Choices, features: frozenset[Feature]) -> tuple[Move, ...]:
        sends: list[Send] = ["id"] if "by-id" in features else []
        if "bare" in features:
            sends.append("bare")
        if "batch" in features:
            sends.append("batch")
        strays: list[Stray | None] = [None, None]
        if "resend" in features:
            strays += ("repeat", "late")
        if "ambiguous" in features:
            strays.append("ambiguous")
        may_be_cold = "cold" in features
        return tuple(
            [
                move(
                    choices.pick(sends or ["id"]),
                    choices.below(3),
                    may_be_cold and choices.chance(0.6),
                    choices.pick(strays),
                )
                for _ in range(1 + choices.below(4))
            ]
        )


def _validated(case: Case) -> Drawn:
    try:
        validate(case)
        return Drawn.of(case)
    except InvalidCase as problem:
        raise InvalidCase(f"a step maker of this strategy made an invalid case: {problem}") from None


def _loop_or_ask(builder: Builder, room: int) -> Block:
    return containers.loop(builder, room) or leaves.ask(builder, room)
