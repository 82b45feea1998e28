"""A chat's rows. They are only ever appended to, so each is encoded once, and decoded only if someone reads it."""

from itertools import chain

from .. import jsontext
from ..errors import SnapshotError
from ..rows import RowLog, split
from .refusals import check_rows

# Rows as JSON text: each piece is one or more of them, joined by commas.
SavedRows = list[bytes]


def encode_rows(cells: RowLog) -> bytes:
    """A JSON array of rows."""
    return jsontext.dumps([*split(cells)])


def checked_piece(rows: object) -> SavedRows:
    checked = check_rows(rows)
    return [jsontext.dumps(checked)[1:-1]] if checked else []


def read_piece(text: str | bytes) -> SavedRows:
    try:
        rows = jsontext.loads(text)
    except (ValueError, RecursionError) as error:
        raise SnapshotError(f"the saved rows are not complete, valid JSON: {error}") from None
    return checked_piece(rows)


class Record:
    __slots__ = ("_encoded", "_pieces", "_unread", "cells")

    def __init__(self, restored: SavedRows) -> None:
        self.cells: RowLog = []
        """The rows after the unread pieces. A request appends its own here."""
        self._pieces = restored
        self._unread = len(restored)
        # How many of the cells are among the pieces.
        self._encoded = 0

    def saved(self) -> SavedRows:
        if self._encoded < len(self.cells):
            self._pieces.append(encode_rows(self.cells[self._encoded :])[1:-1])
            self._encoded = len(self.cells)
        return self._pieces

    def read(self) -> RowLog:
        if self._unread:
            earlier = [*chain.from_iterable(jsontext.loads(b"[%b]" % b",".join(self._pieces[: self._unread])))]
            self.cells[:0] = earlier
            self._encoded, self._unread = self._encoded + len(earlier), 0
        return self.cells
