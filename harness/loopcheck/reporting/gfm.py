"""Keeps text as text in GitHub's Markdown."""

import re

from loopcheck.text import printable


def inline(text: str) -> str:
    """Also keeps GitHub from reading `@name` as a mention and `#1` as an issue."""
    escaped = re.sub(r"[\\`*_\[\]<>&|~$]", r"\\\g<0>", " ".join(printable(text).split()))
    return re.sub(r"[@#](?=\w)|^#", r"\g<0>&#8203;", escaped)


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{printable(text).rstrip()}\n{fence}"
