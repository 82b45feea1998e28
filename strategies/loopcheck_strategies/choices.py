"""The tiny interface through which the grammar makes every choice, and its seeded driver."""

from collections.abc import Sequence
from random import Random
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Choices(Protocol):
    """0, False and the first item are the simplest choices, towards which Hypothesis shrinks."""

    def below(self, bound: int) -> int: ...

    def chance(self, probability: float) -> bool: ...

    def pick(self, items: Sequence[Item]) -> Item: ...


class SeededChoices:
    """Uses only `Random.random`, the one method whose sequence Python keeps from release to release."""

    __slots__ = ("_random",)

    def __init__(self, seed: int, number: int) -> None:
        self._random = Random((seed << 40) + number).random

    def below(self, bound: int) -> int:
        return int(self._random() * bound)

    def chance(self, probability: float) -> bool:
        return self._random() < probability

    def pick(self, items: Sequence[Item]) -> Item:
        return items[int(self._random() * len(items))]
