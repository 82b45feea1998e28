"""Keeps the secrets of the environment and of engines' commands out of all that loopcheck prints or writes."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Final

HIDDEN: Final = "[hidden]"
SHORTEST_SECRET: Final = 6  # a shorter value would match ordinary words

_SECRET_NAME: Final = re.compile(
    r"secret|token|passw|passphrase|credential|cookie|(?<![a-z])(?:pass|auth|authorization|dsn|pat|key)s?(?![a-z])"
    r"|(?:api|access|private)key|[_-]pwd|[_-]pw\b",
    re.IGNORECASE,
)
_RANDOM_LOOKING: Final = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?![0-9a-f]{40}$)[\w+=-]{16,}")  # but for a commit's id
_WORD: Final = r"""(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\;&|])+"""
_SETTING: Final = re.compile(
    rf"(?<![\w?&-])(?:(?P<variable>\w+)=|(?P<flag>--?[\w.-]+)(?:=|\s+(?!-)))(?P<value>{_WORD})"
)
# What gives a secret away wherever it stands. The group is the text before it.
_TELLTALES: Final = re.compile(
    r"(://[^\s/:@]*:)[^\s/]+(?=@)"
    r"|(\b(?:Bearer|Basic) )(?=\S*[\d=])[\w.~+/=-]{8,}"
    r"|([?&]\w*(?i:key|token|secret|password|sig)=)[^\s&'\"]+"
    r"|(\b[A-Z_]{0,40}(?:KEY|TOKEN|SECRET|PASSWORD)=)[^\s'\"$]+"
    r"|((?i:api[ _-]?key|token|secret|password)['\"]?\s?[=:]\s?['\"]?)(?!Bearer|\[hidden)[^\s'\",$]{8,}"
)

_from_commands: set[str] = set()


def note_secrets_in(command: str) -> None:
    """From now on they are hidden wherever they turn up, as they do when an engine logs its settings."""
    _from_commands.update(setting["value"].strip("'\"") for setting in _secret_settings(command))
    _from_commands.update(found[0].removeprefix(_lead_in(found)) for found in _TELLTALES.finditer(command))


def redacted(text: str) -> str:
    for secret in (*sorted(_from_commands, key=len, reverse=True), *_in_environment()):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, HIDDEN)
    return _TELLTALES.sub(lambda found: _lead_in(found) + HIDDEN, text)


def redacted_command(command: str) -> str:
    """A secret variable is left to the environment, so the command still runs wherever that variable is set."""
    note_secrets_in(command)
    for setting in reversed(list(_secret_settings(command))):
        stand_in = f'"${setting["variable"]}"' if setting["variable"] else HIDDEN
        command = command[: setting.start("value")] + stand_in + command[setting.end("value") :]
    return redacted(command)


def _lead_in(telltale: re.Match[str]) -> str:
    return next(filter(None, telltale.groups()))


def _is_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name) or _RANDOM_LOOKING.fullmatch(value))


def _secret_settings(command: str) -> Iterator[re.Match[str]]:
    for setting in _SETTING.finditer(command):
        value = setting["value"].strip("'\"")
        if not value.startswith("$") and _is_secret(setting["variable"] or setting["flag"], value):
            yield setting


def _in_environment() -> list[str]:
    return _secret_values(tuple(os.environ.items()))


@lru_cache(maxsize=1)
def _secret_values(variables: tuple[tuple[str, str], ...]) -> list[str]:
    """Longest first, since one may hold another. Each line counts by itself, as messages are cut to their first."""
    lines = (line for name, value in variables if _is_secret(name, value) for line in value.splitlines())
    return sorted(lines, key=len, reverse=True)
