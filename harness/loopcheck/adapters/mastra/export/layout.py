"""Breaks long lines of generated JavaScript where a person would. Only white space and trailing commas change."""

import re
from typing import Final

from loopcheck.adapters.mastra.javascript import QUOTED

WIDTH: Final = 100

_CHAIN: Final = re.compile(r"^ *const \w+ = createWorkflow\(.*(\n +\..*\))*\n +\.commit\(\);$", re.MULTILINE)


def laid_out(code: str) -> str:
    code = _CHAIN.sub(lambda chain: line if len(line := re.sub(r"\n +", "", chain[0])) <= WIDTH else chain[0], code)
    return "\n".join(piece for line in code.split("\n") for piece in _broken(line))


def _broken(line: str) -> list[str]:
    if len(line) <= WIDTH or line.lstrip().startswith("//"):
        return [line]
    margin = line[: len(line) - len(line.lstrip())]
    deeper, outline = margin + "  ", _outline(line)
    head, arrow, body = outline.partition(" => ")
    if arrow and not body.startswith(("(", "[", "{")):
        return [line[: len(head)] + " =>", *_broken(deeper + line[len(head + arrow) :])]
    if choice := re.search(r" (\? .*) (: .*)", outline):
        arms = [piece for arm in (1, 2) for piece in _broken(deeper + line[slice(*choice.span(arm))])]
        return [line[: choice.start()], *arms]
    groups = [found.span() for found in re.finditer(r"[(\[{]_+[)\]}]", outline)]
    groups = [(start, end) for start, end in groups if not outline.startswith(" =>", end)] or groups
    if not groups:
        return [line]
    start, end = _hugged(line, *max(groups, key=lambda span: span[1] - span[0]))
    parts = _parts(line[start + 1 : end - 1])
    is_call = line[start] == "(" and line[start - 1].isalnum()
    comma = "," if is_call or line[start] == "{" or len(parts) > 1 else ""
    inside = [piece for part in parts for piece in _broken(deeper + part + comma)]
    return [line[: start + 1], *inside, margin + line[end - 1 :]]


def _hugged(line: str, start: int, end: int) -> tuple[int, int]:
    """The brackets to break. Parentheses give way to a lone call, or a last object or array, inside them."""
    inside = _outline(line[start + 1 : end - 1])
    last = re.search(r"(?:^|, )([\[{]_+[\]}])$", inside)
    if line[start] == "(" and (call := re.fullmatch(r"[\w.]+(\(_+\))", inside)):
        return _hugged(line, start + 1 + call.start(1), end - 1)
    if line[start] == "(" and last and (inner := start + 1 + last.start(1)) < WIDTH:
        return inner, end - 1
    return start, end


def _parts(text: str) -> list[str]:
    return [text[slice(*found.span())].strip() for found in re.finditer(r"[^,]+", _outline(text))]


def _outline(text: str) -> str:
    """The text with `_` for each character that is in a string or inside brackets."""
    depth, characters = 0, []
    for character in QUOTED.sub(lambda string: "_" * len(string[0]), text):
        depth -= character in ")]}"
        characters.append("_" if depth > 0 else character)
        depth += character in "([{"
    return "".join(characters)
