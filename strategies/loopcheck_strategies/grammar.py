"""The grammar of cases, written once against `Choices`."""

from dataclasses import dataclass, replace
from typing import Final, get_args

from loopcheck_strategies import names
from loopcheck_strategies.actions import Move, Send, Stray, move
from loopcheck_strategies.builder import Builder, StepMaker
from loopcheck_strategies.capabilities import (
    ACTION_FEATURES,
    ALL_FEATURES,
    BASIC_FEATURES,
    UNDECLARED,
    Capabilities,
    EvidenceFeature,
    Feature,
    Size,
)
from loopcheck_strategies.case import Case, InvalidCase, Script
from loopcheck_strategies.choices import Choices, SeededChoices
from loopcheck_strategies.makers import BUILT_IN, TASK, containers, lean, leaves
from loopcheck_strategies.makers.guard import guarded
from loopcheck_strategies.mishaps import MishapMaker
from loopcheck_strategies.oracle import Expected, expect
from loopcheck_strategies.profile import DEFAULT, Profile
from loopcheck_strategies.sizes import beyond_limits, sizes_of
from loopcheck_strategies.spaces import Space
from loopcheck_strategies.supply import Supply, is_within_limits
from loopcheck_strategies.support import needed_features, run_features, unsupported
from loopcheck_strategies.validity import validate
from loopcheck_strategies.workflow import Block, Workflow

_MAX_TRIES: Final = 1000
_LEAN_EVERY: Final = 6
"""Lean cases come by the case's number and not by chance, so that every campaign has each of them early."""
_ROTAS: Final = {2: lean.NESTINGS, 5: lean.ROTA}
_LEAN_TRIES: Final = 40
_MANY_PAUSES: Final = 64
_SPARSE_CYCLE: Final = 24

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
_NOT_SWARMED: Final = BASIC_FEATURES | {"skipped-result", "null", "two-number-types", *get_args(EvidenceFeature)}


@dataclass(slots=True)
class Drawn:
    """A case with the oracle's result for each of its runs."""

    case: Case
    expected: list[Expected]

    @classmethod
    def of(cls, case: Case) -> "Drawn":
        return cls(case, [expect(case, run) for run in range(1 + case.script.second_run)])


class Grammar:
    def __init__(self, capabilities: Capabilities = UNDECLARED, profile: Profile = DEFAULT) -> None:
        self.capabilities = capabilities
        self.profile = profile
        features = self._features = capabilities.features - profile.never - ACTION_FEATURES
        self._always = features & (_NOT_SWARMED | profile.always)
        self._swarm = [(feature, _SWARM_ODDS.get(feature, 0.5)) for feature in sorted(features - self._always)]
        self._banned_inside = {feature: capabilities.banned_inside(feature) for feature in ALL_FEATURES}
        makers = (TASK, *(maker if maker in BUILT_IN else guarded(maker) for maker in profile.makers))
        self._makers = [(maker.needs, [maker] * maker.weight) for maker in makers]
        allowed = self._allowed = _narrowed(capabilities, features)
        pools = profile.pools.values()
        self._pools = [[v for v in pool if is_within_limits(v, allowed)] for pool in pools if isinstance(pool, tuple)]
        self._spaces = [pool for pool in pools if isinstance(pool, Space) for _ in range(pool.weight)]
        self._equal_when_loose = [value for pool in self._pools for value in pool if not value or value == 1]
        self._makes_lean = set(BUILT_IN) <= set(profile.makers)
        self._has_foreign_makers = any(maker not in BUILT_IN for maker in profile.makers)

    def generate(self, seed: int, number: int) -> Drawn:
        """The case that this seed gives at this number, whatever was generated before it."""
        choices = SeededChoices(seed, number)
        turn, place = divmod(number, _LEAN_EVERY)
        rota = _ROTAS.get(place)
        if not (rota and (drawn := self.draw_lean(choices, rota[turn % len(rota)]))):
            return self.generate_from(choices)
        # A lean case may be long, and actions would multiply its cost, so it gets them only on demand.
        return self._with_mishaps(drawn, choices) if self.profile.always & ACTION_FEATURES else drawn

    def generate_from(self, choices: Choices) -> Drawn:
        for _ in range(_MAX_TRIES):
            if drawn := self.draw(choices):
                return drawn
        raise InvalidCase(f"this strategy made no case that pauses in {_MAX_TRIES} tries")

    def draw(self, choices: Choices) -> Drawn | None:
        """One try. None if the case never pauses, pauses too often or needs what the engine lacks."""
        grammar = self
        if self.capabilities.only_with:  # The options then come first, as they decide the features.
            chosen = {name: choices.pick(values) for name, values in self.capabilities.options.items()}
            fixed = {name: (value,) for name, value in chosen.items()}
            grammar = Grammar(replace(self.capabilities.under(chosen), options=fixed), self.profile)
        drawn = grammar._draw_without_mishaps(choices)
        return drawn and self._with_mishaps(drawn, choices)

    def _with_mishaps(self, drawn: Drawn, choices: Choices) -> Drawn:
        case = MishapMaker(self.capabilities, drawn.case.script.options, self.profile).added_to(drawn.case, choices)
        if case is drawn.case or not case.script.amendments:
            return Drawn(case, drawn.expected)
        try:
            amended = Drawn.of(case)
        except InvalidCase:
            return drawn
        pauses = 0 < len(amended.expected[0].asks) <= max(self.profile.usual_pauses, len(drawn.expected[0].asks))
        return amended if pauses and not unsupported(case, amended.expected, self.capabilities) else drawn

    def _draw_without_mishaps(self, choices: Choices) -> Drawn | None:
        chance = choices.chance
        features = self._always.union([feature for feature, odds in self._swarm if chance(odds)])
        makers = [maker for needs, copies in self._makers if needs <= features for maker in copies]
        builder = self._builder(self._supply(choices, odd_odds=0.55, fresh_odds=0.7, theme_odds=0.15), features, makers)
        most = self.profile.usual_steps
        least = (most + 3) // 4
        size = least + choices.below(most - least + 1)
        builder.variables = builder.declare_variables()
        case = self._case(builder, builder.block(size, Builder.container if chance(0.25) else _loop_or_ask), features)
        drawn = _validated(case) if self._has_foreign_makers else Drawn.of(case)
        if not 0 < len(drawn.expected[0].asks) <= self.profile.usual_pauses:
            return None
        if beyond_limits(case, drawn.expected, self.capabilities):
            return None
        if self._has_foreign_makers:
            return None if unsupported(case, drawn.expected, self.capabilities) else drawn
        if {"retyping", "mixed-items", "empty-loop"} <= self._features:
            return drawn
        return drawn if all(run_features(expected) <= self._features for expected in drawn.expected) else None

    def draw_lean(self, choices: Choices, plan: lean.Plan) -> Drawn | None:
        """A case of this plan, with as high a count as the profile and the engine's limits allow, or None."""
        if not self._makes_lean:
            return None
        count = plan.least + choices.below(4)
        wants_cold = "cold" in self._features and choices.chance(0.85)
        for _ in range(_LEAN_TRIES):
            # Each of these doubles the cost, so the longer the case, the rarer they are.
            odds = {"second-run": 1 / plan.least * (plan.least < 30), "resend": 5 / max(plan.least, 12)}
            features = self._features.difference([name for name, kept in odds.items() if not choices.chance(kept)])
            supply = self._supply(
                choices, odd_odds=0.65 if plan.least > 10 else 1.0, fresh_odds=0.95, theme_odds=plan.theme_odds
            )
            builder = self._builder(supply, features, [TASK])
            for number_odds in (1.0, 0.0) if "set" in features else ():
                builder.variables |= builder.declare_variable(number_odds=number_odds)
            drawn = Drawn.of(self._case(builder, lean.framed(builder, plan, count), features))
            drawn.case.script.moves = _spaced_out(drawn.case.script.moves, len(drawn.expected[0].asks))
            if self._is_too_large(drawn):
                if (count := count - 1 - count // 8) < 2:
                    return None
            elif not unsupported(drawn.case, drawn.expected, self._allowed) and (
                not wants_cold or "cold" in needed_features(drawn.case, drawn.expected)
            ):
                return drawn
        return None

    def _is_too_large(self, drawn: Drawn) -> bool:
        """A profile that bounds the pauses is for a slow engine, so it bounds the passes of a loop too."""
        profile, sizes = self.profile, sizes_of(drawn.case, drawn.expected[0])
        bounds: list[tuple[Size, int | None]] = [
            ("steps", profile.max_steps),
            ("depth", profile.max_depth),
            ("pauses", profile.max_pauses),
            ("iterations", profile.max_pauses),
            *self.capabilities.limits.items(),
        ]
        return any(bound and sizes[name] > bound for name, bound in bounds)

    def _supply(self, choices: Choices, *, odd_odds: float, fresh_odds: float, theme_odds: float) -> Supply:
        """Some cases have no odd values and some only a few kinds, so that a bug with one kind hides no other."""
        if self._spaces and choices.chance(theme_odds):
            # Some bugs need two values of one kind to meet, as when 0 is written over false.
            if self._equal_when_loose and choices.chance(0.55):
                return Supply(choices, self._allowed, self._equal_when_loose)
            return Supply(choices, self._allowed, (), [choices.pick(self._spaces)], 1.0)
        pool = [value for values in self._pools if choices.chance(0.55) for value in values]
        spaces = self._spaces if choices.chance(odd_odds) else []
        if spaces and choices.chance(0.25):
            spaces = [choices.pick(spaces) for _ in range(3)]
        repeat_odds = choices.pick((0.0, 0.0, 0.0, 0.0, 0.15, 0.5))
        return Supply(choices, self._allowed, pool, spaces, fresh_odds, repeat_odds)

    def _builder(self, supply: Supply, features: frozenset[Feature], makers: list[StepMaker]) -> Builder:
        # A user's maker chooses the words in its ids, and a user's invariant may look for them.
        confuse = not self._has_foreign_makers and supply.choices.chance(0.25)
        naming = names.confusable(supply.choices) if confuse else names.usual
        return Builder(supply, features, self._banned_inside, makers, self.profile.usual_depth, naming)

    def _case(self, builder: Builder, body: Block, features: frozenset[Feature]) -> Case:
        choices = builder.choices
        workflow = Workflow(body, builder.variables, tuple(builder.subworkflows))
        options = {name: choices.pick(values) for name, values in self.capabilities.options.items()}
        return Case(
            workflow, Script(builder.answers, self._moves(choices, features), "second-run" in features, options)
        )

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


def _spaced_out(moves: tuple[Move, ...], pauses: int) -> tuple[Move, ...]:
    """A restore copies the whole run, so a very long one has plain answers between bursts. One burst ends the run."""
    if pauses <= _MANY_PAUSES:
        return moves
    plain = tuple(action for action in moves[0] if action.kind == "answer")
    from_the_end = (moves * 4)[:4] + (plain,) * (_SPARSE_CYCLE - 4)
    return tuple(from_the_end[(pauses - 1 - pause) % _SPARSE_CYCLE] for pause in range(_SPARSE_CYCLE))


def _narrowed(capabilities: Capabilities, features: frozenset[Feature]) -> Capabilities:
    """Without a way to answer, a script falls back on ids, which every engine's runner takes."""
    only_with = {feature: values for feature, values in capabilities.only_with.items() if feature in features}
    if not features & {"bare", "by-id"}:
        features |= {"by-id"}
    return replace(capabilities, features=features, only_with=only_with)


def _validated(case: Case) -> Drawn:
    try:
        validate(case)
        return Drawn.of(case)
    except InvalidCase as problem:
        raise InvalidCase(f"a step maker of this strategy made an invalid case: {problem}") from None


def _loop_or_ask(builder: Builder, room: int) -> Block:
    return containers.loop(builder, room) or leaves.ask(builder, room)
