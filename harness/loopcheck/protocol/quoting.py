"""Says what is wrong with a line, briefly and with its control characters escaped."""

from pydantic import ValidationError

from loopcheck.redaction import redacted
from loopcheck.text import printable

_QUOTED_BYTES = 200


def quote(line: bytes | bytearray) -> str:
    text = redacted(line[: 100 * _QUOTED_BYTES].decode(errors="replace"))[:_QUOTED_BYTES].rstrip("\r\n")
    return repr(text) + ("..." if len(line) > _QUOTED_BYTES else "")


def explain(line: bytes, error: ValidationError) -> str:
    first = error.errors(include_url=False, include_input=False)[0]
    if first["type"] in ("json_invalid", "dict_type") and not first["loc"]:
        return f"this line is not a JSON object (logs belong on stderr): {quote(line)}"
    if first["type"] == "union_tag_not_found":
        return f"this line has no 'type' (logs belong on stderr): {quote(line)}"
    problem = "no such field" if first["type"] == "unexpected_keyword_argument" else first["msg"]
    place = ".".join(map(str, first["loc"])) or "type"
    return f"this line is not a valid message ({printable(f'{place}: {problem}'):.600}): {quote(line)}"
