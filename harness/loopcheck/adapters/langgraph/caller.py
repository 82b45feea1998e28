"""Calls LangGraph by its sync or its async methods."""

import asyncio
import contextlib
import traceback
from collections.abc import Iterator
from typing import Any


class Caller:
    def __init__(self, *, is_async: bool) -> None:
        self.loop = asyncio.new_event_loop() if is_async else None

    def call(self, target: Any, method: str, *arguments: Any, **settings: Any) -> Any:
        """Call `method`, or its async twin."""
        if self.loop:
            return self.loop.run_until_complete(getattr(target, f"a{method}")(*arguments, **settings))
        return getattr(target, method)(*arguments, **settings)

    def each(self, target: Any, method: str, *arguments: Any, **settings: Any) -> Iterator[Any]:
        """All that `method`, or its async twin, yields."""
        if not self.loop:
            yield from getattr(target, method)(*arguments, **settings)
            return
        items: list[Any] = []

        async def collect() -> None:
            async for item in getattr(target, f"a{method}")(*arguments, **settings):
                items.append(item)

        try:
            self.loop.run_until_complete(collect())
        finally:
            yield from items

    def finish_background_work(self, error: Exception) -> None:
        """A graph that rejects its input leaves its workers running, and collecting them later can deadlock."""
        if self.loop and (tasks := asyncio.all_tasks(self.loop)):
            self.loop.run_until_complete(asyncio.wait(tasks, timeout=1))
        for frame, _ in traceback.walk_tb(error.__traceback__):
            with contextlib.suppress(KeyError, AttributeError):
                frame.f_locals["self"].submit.__self__.executor.shutdown()
