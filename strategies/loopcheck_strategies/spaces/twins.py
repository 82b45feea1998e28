"""Values that differ from a given one only in a way that a careless comparison, key or cache overlooks."""

import json
import unicodedata

from loopcheck_strategies.choices import Choices
from loopcheck_strategies.values import Json


def twin_text(choices: Choices, text: str) -> str:
    twins = (
        text.swapcase(),
        text.capitalize(),
        text + " ",
        " " + text,
        text + "0",
        "0" + text,
        text[:-1] + "_",
        text + choices.pick("/.:,|#-") + text[:8],
        unicodedata.normalize("NFD", text),
        unicodedata.normalize("NFKC", text),
    )
    return choices.pick([twin for twin in twins if twin != text])


def twin(choices: Choices, value: Json) -> Json:
    if isinstance(value, str):
        return twin_text(choices, value)
    twins: list[Json] = [json.dumps(value), [value]]
    if isinstance(value, list):
        twins += (value[::-1], value[:-1], value + value[:1])
    elif isinstance(value, dict):
        twins += (dict.fromkeys(value, "other"), dict(list(value.items())[1:]), {**value, "more": 1})
    elif isinstance(value, bool):
        twins.append(int(value))
    elif value is not None:
        twins += (-value or False, float(value), value + 1, value == 1)
    return choices.pick(twins)
