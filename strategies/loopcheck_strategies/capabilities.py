"""What an engine can do. The grammar generates nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import prod
from typing import Final, Literal, TypeAlias, get_args

from loopcheck_strategies.declared import Count, Ordered, conform
from loopcheck_strategies.errors import InvalidValue
from loopcheck_strategies.kinds import ValueKind
from loopcheck_strategies.values import Json

WorkflowFeature: TypeAlias = Literal[
    "task",
    "ask",
    "for_each",
    "reply",
    "set",
    "add",
    "select",
    "interview",
    "if",
    "repeat",
    "stop",
    "concurrent",
    "parallel",
    "call",
    "fail",
    "caught-fail",
    "attempt",
    "agent",
    "approval",
    "edited-call",
    "index",
    "repeat-index",
    "collect",
    "last-result",
    "skipped-result",
    "call-result",
    "dynamic-items",
    "empty-loop",
]
ValueFeature: TypeAlias = Literal["null", "mixed-items", "retyping", "two-number-types"]
ScriptFeature: TypeAlias = Literal["by-id", "bare", "batch", "resend", "ambiguous", "cold", "second-run"]
EvidenceFeature: TypeAlias = Literal[
    "pending-view", "record", "partial-record", "points", "seconds", "counters", "views"
]
ActionFeature: TypeAlias = Literal[
    "crash",
    "overlap-same",
    "overlap-sibling",
    "old-save-forks",
    "old-save-refused",
    "amend",
    "continue",
    "continue-condition",
]
Feature: TypeAlias = Literal[WorkflowFeature, ValueFeature, ScriptFeature, ActionFeature, EvidenceFeature]
RecordedKind: TypeAlias = Literal["task", "ask", "reply", "set"]
Size: TypeAlias = Literal[
    "iterations",
    "pauses",
    "rows",
    "lanes",
    "branches",
    "calls",
    "variables",
    "steps",
    "depth",
    "options",
    "text-length",
    "members",
    "value-depth",
]
LabelKind: TypeAlias = Literal["odd-lane", "odd-option"]

ALL_FEATURES: Final[frozenset[Feature]] = frozenset(get_args(Feature))
ACTION_FEATURES: Final[frozenset[Feature]] = frozenset(get_args(ActionFeature))
AGENT_FEATURES: Final[frozenset[Feature]] = frozenset({"agent", "approval", "edited-call"})
BASIC_FEATURES: Final[frozenset[Feature]] = frozenset({"task", "ask", "for_each"})

# A failure beside a running sibling has no single right result.
_RACES: Final[Mapping[Feature, frozenset[Feature]]] = {
    "parallel": frozenset({"fail"}),
    "concurrent": frozenset({"fail"}),
}
PREREQUISITES: Final[Mapping[Feature, Feature]] = {
    "crash": "cold",
    "overlap-same": "by-id",
    "overlap-sibling": "by-id",
    "amend": "set",
}


@dataclass(frozen=True)
class Capabilities:
    """docs/adapters.md explains each field and feature. Tasks, form asks and `for_each` are always included."""

    features: frozenset[Feature] = frozenset({"bare"})
    never_inside: Mapping[Feature, frozenset[Feature]] = field(default_factory=dict)
    options: Mapping[str, Ordered[Json]] = field(default_factory=dict)
    recorded: frozenset[RecordedKind] = frozenset({"task", "ask"})
    intended: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    limits: Mapping[Size, Count] = field(default_factory=dict)
    never_values: frozenset[Literal[ValueKind, LabelKind]] = frozenset()
    only_with: Mapping[Feature, Mapping[str, Ordered[Json]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        conform(self, Capabilities)
        object.__setattr__(self, "features", BASIC_FEATURES | self.features)
        if not self.features & {"bare", "by-id"}:
            raise InvalidValue("an engine needs a way to take an answer: declare 'bare', 'by-id' or both")
        for feature, needed in PREREQUISITES.items():
            if feature in self.features and needed not in self.features:
                raise InvalidValue(f"the feature {feature!r} needs {needed!r} too")
        if lacking := [name for name, values in self.options.items() if not values]:
            raise InvalidValue(f"option {lacking[0]!r} has no values")
        for feature, condition in self.only_with.items():
            if feature not in self.features - BASIC_FEATURES:
                raise InvalidValue(f"only_with names {feature!r}, which is not a declared feature that can be off")
            for name, values in condition.items():
                if not values or any(value not in self.options.get(name, ()) for value in values):
                    raise InvalidValue(f"only_with[{feature!r}] needs values that the option {name!r} declares")

    def under(self, options: Mapping[str, Json]) -> "Capabilities":
        """With only the features that are in force for a case that has these options."""
        if not self.only_with:
            return self
        chosen = self.with_defaults(options)
        off = {
            feature
            for feature, condition in self.only_with.items()
            if any(chosen[name] not in values for name, values in condition.items())
        }
        off.update([feature for feature, needed in PREREQUISITES.items() if needed in off])
        return replace(self, features=self.features - off, only_with={})

    def share_with(self, feature: Feature) -> float:
        """The share of cases whose options leave the feature in force."""
        condition = self.only_with.get(feature, {})
        allowed = ([value in values for value in self.options[name]] for name, values in condition.items())
        return prod(sum(each) / len(each) for each in allowed)

    def banned_inside(self, container: Feature) -> frozenset[Feature]:
        """A ban on `stop` is for the container's own stops. Any other holds at every depth."""
        return _RACES.get(container, frozenset()).union(self.never_inside.get(container, ()))

    def with_defaults(self, options: Mapping[str, Json]) -> dict[str, Json]:
        return {name: options.get(name, values[0]) for name, values in self.options.items()}


EVERYTHING: Final = Capabilities(ALL_FEATURES)
UNDECLARED: Final = Capabilities(ALL_FEATURES - AGENT_FEATURES)
"""What is generated when no capabilities are given. Only an engine that declares agents gets them."""
