"""Turns a chat's state into JSON text and back."""

from zlib import crc32

from .. import jsontext
from ..errors import SnapshotError
from ..program import Program
from ..rows import Row, RowLog, split
from .refusals import check_header, check_rows, check_shape
from .snapshot import FORMAT, VERSION, State


def new_state(program: Program) -> State:
    return {
        "format": FORMAT,
        "version": VERSION,
        "workflow": program.fingerprint,
        "serial": 0,
        "variables": {},
        "snapshot": None,
    }


def encode_rows(record: RowLog) -> str:
    return jsontext.dumps(record).decode()


def decode_rows(text: str | bytes) -> list[Row]:
    try:
        rows = [*split(jsontext.loads(text))]
    except (ValueError, TypeError, RecursionError):
        raise SnapshotError("this is not a complete text of `Turn.save_rows`") from None
    return check_rows(rows)


class Storage:
    def encode(self, state: State, rows: list[Row] | None) -> str:
        """The last member is the checksum of all the text before it."""
        unclosed = jsontext.dumps(state if rows is None else {**state, "rows": rows})[:-1]
        return f'{unclosed.decode()},"crc32":{crc32(unclosed)}}}'

    def decode(self, program: Program, text: str | bytes) -> tuple[State, list[Row]]:
        """Text that is still as `encode` wrote it needs no checks of its shape, which cost more than reading it."""
        try:
            content = text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text
            document = jsontext.loads(content)
        except (ValueError, RecursionError) as error:
            raise SnapshotError(f"the saved chat is not complete, valid JSON: {error}") from None
        check_header(program, document)
        rows = document.pop("rows", [])
        unclosed, _, end = content.rpartition(b',"crc32":')
        if document.pop("crc32", None) != crc32(unclosed) or not end[:-1].isdigit():
            rows = check_shape(program, document, rows)
        return document, rows
