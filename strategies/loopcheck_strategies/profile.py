"""Profiles: the size, the step makers and the value pools that the grammar draws on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Final

from pydantic import Field, InstanceOf

from loopcheck_strategies.builder import StepMaker
from loopcheck_strategies.capabilities import Feature
from loopcheck_strategies.declared import Count, Ordered, conform
from loopcheck_strategies.makers import BUILT_IN
from loopcheck_strategies.spaces import SPACES, Space
from loopcheck_strategies.values import Json

MAX_STEPS: Final = 500

POOLS: Final[Mapping[str, tuple[Json, ...] | Space]] = {
    "falsy": (0, "", False, 0, "", False, 0.0),
    "null": (None, None),
    "empty": ([], {}, [], {}),
    "lookalike": (1, 1.0, True, "0", "false", "null", "{{x}}", "[1]", 0.5, -1),
    "non-ascii": ("héllo 世界", "🙂", " two\nlines "),
    "structured": ([0], ["", None], {"k": 0}, {"k": {}, "": [False]}),
    **SPACES,
}


@dataclass(frozen=True)
class Profile:
    """docs/strategies.md explains each field."""

    max_steps: Annotated[Count, Field(le=MAX_STEPS)] | None = None
    max_depth: Annotated[Count, Field(le=20)] | None = None
    max_pauses: Count | None = None
    makers: Ordered[InstanceOf[StepMaker]] = BUILT_IN
    pools: Mapping[str, Ordered[Json] | InstanceOf[Space]] = field(default_factory=lambda: POOLS)
    always: frozenset[Feature] = frozenset()
    never: frozenset[Feature] = frozenset()

    def __post_init__(self) -> None:
        conform(self, Profile)

    @property
    def usual_steps(self) -> int:
        """Like the next two, the bound on all but the long cases."""
        return self.max_steps or 20

    @property
    def usual_depth(self) -> int:
        return self.max_depth or 4

    @property
    def usual_pauses(self) -> int:
        return self.max_pauses or max(12, self.usual_steps * 3 // 5)

    def with_makers(self, *makers: StepMaker) -> "Profile":
        return replace(self, makers=(*self.makers, *makers))

    def with_pool(self, name: str, *values: Json) -> "Profile":
        return replace(self, pools={**self.pools, name: values})

    def sized(self, max_steps: int) -> "Profile":
        """The same profile for workflows of another size, with the limit on pauses raised in step."""
        max_pauses = self.max_pauses and max(self.max_pauses, self.max_pauses * max_steps // self.usual_steps)
        return replace(self, max_steps=max_steps, max_pauses=max_pauses)


DEFAULT: Final = Profile()
PROFILES: Final[Mapping[str, Profile]] = {
    "default": DEFAULT,
    "small": Profile(max_steps=8, max_depth=4, max_pauses=6),
    "large": Profile(max_steps=60, max_depth=6),
    "sequential": Profile(never=frozenset({"parallel", "concurrent", "second-run"})),
    "concurrent": Profile(always=frozenset({"parallel", "concurrent", "call"})),
}
