"""Under pytest-xdist, the first worker to need a suite's outcome makes it, and the others wait for it."""

import hashlib
import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from typing import Final

import pytest

from loopcheck.pytest_suite.outcome import Outcome
from loopcheck.reporting.gate import Result

_LONGEST_WAIT: Final = 14 * 86_400


def once_for_all_workers(request: pytest.FixtureRequest, name: str, make: Callable[[], Outcome]) -> Outcome:
    """An SQLite transaction is the lock, as it works on every system and ends with a worker that dies."""
    worker = getattr(request.config, "workerinput", None)
    if worker is None:
        return make()
    # Each worker's temporary folder lies in one that they share.
    shared = request.getfixturevalue("tmp_path_factory").getbasetemp().parent
    path = shared / f"loopcheck-{worker['testrunuid']}-{hashlib.sha256(name.encode()).hexdigest()[:16]}.sqlite"
    with closing(sqlite3.connect(path, timeout=_LONGEST_WAIT)) as database, database:
        database.execute("BEGIN EXCLUSIVE")
        database.execute("CREATE TABLE IF NOT EXISTS outcome (json)")
        if row := database.execute("SELECT json FROM outcome").fetchone():
            stored = json.loads(row[0])
            return Outcome(**stored | {"results": {key: Result(*values) for key, values in stored["results"].items()}})
        outcome = make()
        database.execute("INSERT INTO outcome VALUES (?)", [json.dumps(asdict(outcome))])
        return outcome
