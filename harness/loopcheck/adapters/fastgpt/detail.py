"""Turns the detail tree that FastGPT stores into a record."""

from loopcheck.adapters.fastgpt_format.nodes import Document
from loopcheck.adapters.fastgpt_format.record import DetailReader
from loopcheck.contract.messages import Record, Total
from loopcheck.errors import EngineCrash
from loopcheck_engine import Entry


def read_detail(rows: list[Document], attempts: set[str]) -> Record:
    try:
        tree = [_entry(row, None) for row in rows]
        counts = [_row_count(entry) for entry in tree if entry.kind == "loopRun"]
    except (LookupError, TypeError, ValueError, AttributeError):
        raise EngineCrash(f"BadDetail: cannot read the stored detail tree {str(rows)[:200]}") from None
    return Record(DetailReader(tree, attempts).entries, counts)


def _entry(row: Document, parent: Document | None) -> Entry:
    """A wrapper row has its own id as `nodeId`, so it takes that of its loop."""
    iteration = (row.get("moduleNameArgs") or {}).get("index")
    node = str((parent if iteration and parent else row)["nodeId"])
    children = [_entry(child, row) for child in row.get("childrenResponses") or ()]
    return Entry(None, None, node, row["moduleType"], node, iteration, 0, 0, None, False, row, children)


def _row_count(loop: Entry) -> Total:
    claimed = loop.fields.get("childResponseCount")
    return Total(rows_claimed=None if claimed is None else int(claimed), rows_held=loop.descendants)
