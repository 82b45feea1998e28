"""Words that mean something to a language, a format or a workflow engine."""

from typing import Final


def _split(text: str) -> tuple[str, ...]:
    return tuple(text.split())


PLAIN: Final = _split("a b ab key name note plan zed")
LITERALS: Final = (
    *_split("null null None None undefined undefined NaN NaN Infinity -Infinity nan inf nil NULL true false True"),
    *_split("False TRUE yes no on off y n ~ - * N/A \\N"),
    "[object Object]",
)
"""How languages, YAML and CSV spell what is not a text."""
SIGNALS: Final = _split(
    "cancel skip stop end done error failed pending paused resume continue retry abort reject approve default none"
    " missing empty timeout ok constructor __proto__ toString length"
)
"""What an engine may take for a command or a status, or find on every JavaScript object."""
FIELDS: Final = _split(
    "type type value value id id error error data status kind result output answer name key ref index item items step"
    " state message code resume update goto input payload default version length path lane run content role done"
    " password token secret"
)
"""The keys of engines' own envelopes, and those that logs blank out."""
TAGS: Final = _split(
    "type type ref ref value id date undefined missing none null error interrupt pause resume end start class set"
    " bytes bigint int float json b64 blob var proto meta"
)
"""What stands between the signs of a marker, as in `$ref` and `__type__`."""
SENTINELS: Final = _split("undefined missing none null interrupt pause end unset")
RESERVED_KEYS: Final = _split(
    "__proto__ __proto__ constructor prototype toString toJSON hasOwnProperty then length __class__ __dict__ self _id"
    " $ref $type $date $oid $set __type__ __type _type @type <<"
)
TYPE_NAMES: Final = _split("Buffer Date date datetime set Map tuple bytes bigint undefined ref error text interrupt")
