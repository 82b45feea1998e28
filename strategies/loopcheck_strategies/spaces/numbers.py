"""Numbers at the edges of machine types, and those that lose digits on the way through text or a narrower float."""

from typing import Final

from loopcheck_strategies.choices import Choices

_BITS: Final = (7, 8, 15, 16, 24, 31, 31, 32, 32, 53, 53, 53, 63, 63, 64, 100)
_EXTREMES: Final = (5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 3.5e38, 1e21, 1e16, 1e-7, 0.1 + 0.2)


def digits(choices: Choices, count: int) -> int:
    """A number with exactly this many digits."""
    number = 1 + choices.below(9)
    for done in range(1, count, 6):
        scale = 10 ** min(6, count - done)
        number = number * scale + choices.below(scale)
    return number


def integer(choices: Choices) -> int:
    match choices.below(6):
        case 0:
            size = 2 + choices.below(300)
        case 1:
            size = 10 ** (1 + choices.below(22)) - choices.below(2)
        case 2:  # as long as codes, timestamps and generated ids
            size = digits(choices, choices.pick((4, 6, 8, 10, 13, 15, 16, 17, 18, 19))) | 1
        case _:
            size = 2 ** choices.pick(_BITS) + choices.pick((1, 1, 0, -1))
    return -size if choices.chance(0.25) else size


def fraction(choices: Choices) -> float:
    size: float
    match choices.below(6):
        case 0:
            size = digits(choices, 1 + choices.below(6)) / 10 ** (1 + choices.below(4))
        case 1:
            size = digits(choices, 17) / 10 ** (8 + choices.below(10))
        case 2:
            size = float(f"{digits(choices, choices.pick((1, 2, 17)))}e-{choices.pick((6, 8, 12, 20, 50, 300))}")
        case 3:
            size = float(f"{digits(choices, choices.pick((1, 2, 17)))}e{choices.pick((0, 1, 6, 15, 21, 39, 290))}")
        case 4:
            size = 2 ** choices.pick((0, 10, 24, 31, 32, 50)) + choices.pick((0.5, 0.25, 2**-40))
        case _:
            size = choices.pick(_EXTREMES)
    return -size if choices.chance(0.25) else size
