"""Keeps engines' and users' text from acting on a terminal or breaking a document."""

import re
import textwrap

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out control characters other than newline and tab, and anything else that XML or UTF-8 cannot hold."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def docstring(text: str) -> str:
    """Any text, an engine's error included, as a docstring that fits in 120 columns."""
    escaped = printable(text).replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    lines = textwrap.wrap(escaped, 113, break_long_words=False, break_on_hyphens=False)
    return '"""' + "\n".join(lines) + ("\n" if len(lines) > 1 or escaped.endswith('"') else "") + '"""'
