"""The values of one case: listed ones, fresh ones from whole spaces, and repeats and twins of those before."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Final

from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.choices import Choices
from loopcheck_strategies.kinds import NEED_TWO_NUMBER_TYPES, kinds_in, parts
from loopcheck_strategies.sizes import sizes_of_values
from loopcheck_strategies.spaces import Space, texts
from loopcheck_strategies.spaces.twins import twin, twin_text
from loopcheck_strategies.support import value_features
from loopcheck_strategies.values import Json, json_type

_TRIES: Final = 6


def is_within_limits(value: Json, capabilities: Capabilities) -> bool:
    if not value_features(value) <= capabilities.features:
        return False
    if capabilities.never_values and not capabilities.never_values.isdisjoint(kinds_in(value)):
        return False
    limits = capabilities.limits
    return not limits or all(size <= limits.get(name, size) for name, size in sizes_of_values([value]).items())


def is_fair(value: Json, capabilities: Capabilities) -> bool:
    """Whether an engine with these capabilities has promised to keep a value that its user did not list."""
    features = capabilities.features
    for part in parts(value):
        if type(part) is list and "mixed-items" not in features and len(set(map(json_type, part))) > 1:
            return False
        if type(part) is int and "two-number-types" not in features and kinds_in(part) & NEED_TWO_NUMBER_TYPES:
            return False
    return is_within_limits(value, capabilities)


@dataclass
class Supply:
    choices: Choices
    capabilities: Capabilities
    pool: Sequence[Json] = ()
    spaces: Sequence[Space] = ()
    """Each as many times as its weight."""
    fresh_odds: float = 0.0
    repeat_odds: float = 0.0
    names: list[str] = field(default_factory=list)
    """The names in the workflow so far, which a value may spell."""
    given: list[Json] = field(default_factory=list)

    def value(self, plain: Callable[[], str], kind: type | None = None) -> Json:
        """A value, of this JSON type if one is given and comes up. Otherwise `plain()`."""
        for _ in range(_TRIES):
            value = self._any(plain)
            if kind in (None, json_type(value)):
                self.given.append(value)
                return value
        return plain()

    def labels(
        self, count: int, plain: Callable[[], str], usable: Callable[[str], bool] = lambda label: True
    ) -> list[str]:
        """Distinct texts, for lanes or options, of which several are often nearly the same."""
        choices = self.choices
        labels: list[str] = []
        while len(labels) < count:
            if labels and choices.chance(0.4):
                label = twin_text(choices, choices.pick(labels))
            else:
                label = "" if choices.chance(0.05) else self.value(plain, str)
            is_new = label not in labels and usable(label)
            labels.append(label if is_new and is_fair(label, self.capabilities) else plain())
            labels = list(dict.fromkeys(labels))
        return labels

    def _any(self, plain: Callable[[], str]) -> Json:
        choices = self.choices
        if self.given and self.repeat_odds and choices.chance(self.repeat_odds):
            earlier = self.given[-1] if choices.chance(0.5) else choices.pick(self.given)
            if not (self.spaces and choices.chance(0.35)):
                return earlier
            if is_fair(value := twin(choices, earlier), self.capabilities):
                return value
        if self.spaces and choices.chance(self.fresh_odds):
            for _ in range(_TRIES):
                value = (
                    self._naming() if self.names and choices.chance(0.04) else choices.pick(self.spaces).draw(choices)
                )
                if is_fair(value, self.capabilities):
                    return value
        return choices.pick(self.pool) if self.pool and choices.chance(0.6) else plain()

    def _naming(self) -> Json:
        """A value that an engine could take for a reference to a step or a variable, or for answers by id."""
        name = self.choices.pick(self.names[-4:] if self.choices.chance(0.5) else self.names)
        return self.choices.pick((name, {name: "x"}, {name: "x"}, ["output", name], texts.template(self.choices, name)))
