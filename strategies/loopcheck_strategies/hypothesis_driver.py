"""The grammar as a Hypothesis strategy."""

from collections.abc import Sequence

from hypothesis import reject
from hypothesis import strategies as st

from loopcheck_strategies.capabilities import UNDECLARED, Capabilities
from loopcheck_strategies.case import Case
from loopcheck_strategies.choices import Item
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.makers.lean import NESTINGS, ROTA
from loopcheck_strategies.profile import DEFAULT, Profile

_HUNDREDTHS = st.sampled_from(range(100))
# Hypothesis allows an example only so many draws.
_PLANS = [plan for plan in (*ROTA, *NESTINGS[::4]) if plan.least < 20]


def cases(capabilities: Capabilities = UNDECLARED, profile: Profile = DEFAULT) -> st.SearchStrategy[Case]:
    """Cases that pause at least once and use only these capabilities."""
    grammar = Grammar(capabilities, profile)

    @st.composite
    def cases(draw: st.DrawFn) -> Case:
        choices = _DrawnChoices(draw)
        drawn = (choices.chance(0.1) and grammar.draw_lean(choices, choices.pick(_PLANS))) or grammar.draw(choices)
        if drawn is None:
            reject()
        return drawn.case

    return cases()


class _DrawnChoices:
    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw

    def below(self, bound: int) -> int:
        return self._draw(st.integers(0, bound - 1))

    def chance(self, probability: float) -> bool:
        return self._draw(_HUNDREDTHS) >= 100 - round(probability * 100)

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.below(len(items))]
