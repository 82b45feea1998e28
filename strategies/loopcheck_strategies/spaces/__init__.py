"""Whole spaces of values, each built round something that codecs, stores, templates or engines do to a value."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Final

from loopcheck_strategies.choices import Choices
from loopcheck_strategies.spaces import containers, numbers, texts
from loopcheck_strategies.values import Json


@dataclass(frozen=True)
class Space:
    """A pool that is too large to list. The more different things it holds, the greater its weight."""

    draw: Callable[[Choices], Json]
    weight: int = 1


SPACES: Final[Mapping[str, Space]] = {
    "integers": Space(numbers.integer, 5),
    "fractions": Space(numbers.fraction, 3),
    **{f"{name}-texts": Space(draw, weight) for name, (draw, weight) in texts.SHORT.items()},
    "long-texts": Space(texts.long, 2),
    "odd-keys": Space(containers.keyed, 7),
    "envelopes": Space(containers.envelope, 5),
    "odd-lists": Space(containers.listed, 2),
    "wide": Space(containers.wide, 2),
    "deep": Space(containers.deep),
    "assorted": Space(containers.assorted, 3),
}
