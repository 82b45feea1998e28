"""The checkpointers, each of which can be saved whole and restored."""

import sqlite3
from asyncio import AbstractEventLoop
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver


class MemoryStorage:
    def __init__(self, stored: dict[str, Any] | None) -> None:
        self.saver = InMemorySaver()
        for name, table in (stored or {}).items():
            getattr(self.saver, name).update(table)

    def dump(self) -> dict[str, Any]:
        return {name: dict(table) for name, table in vars(self.saver).items() if isinstance(table, dict)}

    def close(self) -> None:
        pass


class SqliteStorage:
    def __init__(self, stored: bytes | None, loop: AbstractEventLoop | None) -> None:
        import aiosqlite
        from langgraph.checkpoint.sqlite import SqliteSaver
        from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

        self._loop = loop
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        if stored:
            self._database.deserialize(stored)

        async def connect() -> Any:
            connection: Any = await aiosqlite.Connection(lambda: self._database, iter_chunk_size=64)
            connection.is_alive = lambda: True  # Older savers call it, and aiosqlite 0.22 dropped it.
            return AsyncSqliteSaver(connection)

        self.saver: Any = loop.run_until_complete(connect()) if loop else SqliteSaver(self._database)

    def dump(self) -> bytes:
        return self._database.serialize()

    def close(self) -> None:
        if self._loop:
            self._loop.run_until_complete(self.saver.conn.close())
        else:
            self._database.close()
