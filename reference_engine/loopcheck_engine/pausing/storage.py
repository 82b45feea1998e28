"""Turns a chat's state into JSON text and back."""

from zlib import crc32

from .. import jsontext
from ..errors import SnapshotError
from ..program import Program
from .record import SavedRows, checked_piece
from .refusals import check_header, check_shape
from .snapshot import FORMAT, VERSION, State

_ROWS = b',"rows":['
_ROWS_AT = b'],"rows_at":'
_CHECKSUM = b',"crc32":'


def new_state(program: Program) -> State:
    return {
        "format": FORMAT,
        "version": VERSION,
        "workflow": program.fingerprint,
        "serial": 0,
        "variables": {},
        "snapshot": None,
    }


class Storage:
    def encode(self, state: State, rows: SavedRows | None) -> str:
        """After the state come the rows, the place where they begin, and the checksum of all the text before it."""
        unclosed = jsontext.dumps(state)[:-1]
        if rows is not None:
            unclosed = b"%b%b%b%b%d" % (unclosed, _ROWS, b",".join(rows), _ROWS_AT, len(unclosed))
        return f'{unclosed.decode()},"crc32":{crc32(unclosed)}}}'

    def decode(self, program: Program, text: str | bytes) -> tuple[State, SavedRows]:
        """Text that is still as `encode` wrote it needs no checks of its shape, and its rows can stay text."""
        content = text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text
        unclosed, _, end = content.rpartition(_CHECKSUM)
        intact = end == b"%d}" % crc32(unclosed)
        rows: SavedRows = []
        if intact and unclosed[-1:].isdigit():
            content, rows = _without_rows(unclosed)
        try:
            document = jsontext.loads(content)
        except (ValueError, RecursionError) as error:
            raise SnapshotError(f"the saved chat is not complete, valid JSON: {error}") from None
        check_header(program, document)
        document.pop("crc32", None)
        document.pop("rows_at", None)
        if "rows" in document:
            rows = checked_piece(document.pop("rows"))
        if not intact:
            check_shape(program, document)
        return document, rows


def _without_rows(unclosed: bytes) -> tuple[bytes, SavedRows]:
    """The state's text and the rows' text, if it says where they part."""
    body, _, place = unclosed.rpartition(_ROWS_AT)
    if not (place.isdigit() and body.startswith(_ROWS, at := int(place[:18]))):
        return unclosed + b"}", []
    piece = body[at + len(_ROWS) :]
    return body[:at] + b"}", [piece] if piece else []
