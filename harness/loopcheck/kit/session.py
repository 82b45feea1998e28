"""A session for an asyncio engine."""

import asyncio
from abc import abstractmethod
from collections.abc import Sequence

from loopcheck.contract.adapter import Session
from loopcheck.contract.messages import Answer, Outcome, Record


class AsyncSession(Session):
    """Has one event loop for its whole life, so a paused run may stay alive on it between requests."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()

    @abstractmethod
    async def astart(self, run: str) -> Outcome: ...

    @abstractmethod
    async def aresume(self, run: str, answers: Sequence[Answer]) -> Outcome: ...

    async def asave(self) -> str:
        return super().save()

    async def arecord(self, run: str) -> Record | None:
        return super().record(run)

    async def aclose(self) -> None:
        """The tasks that are left afterwards are cancelled."""

    def start(self, run: str) -> Outcome:
        return self.loop.run_until_complete(self.astart(run))

    def resume(self, run: str, answers: Sequence[Answer]) -> Outcome:
        return self.loop.run_until_complete(self.aresume(run, answers))

    def save(self) -> str:
        return self.loop.run_until_complete(self.asave())

    def record(self, run: str) -> Record | None:
        return self.loop.run_until_complete(self.arecord(run))

    def close(self) -> None:
        if self.loop.is_running():  # A request that hung still holds it, in another thread.
            self.loop.call_soon_threadsafe(self.loop.stop)
            return
        self.loop.set_exception_handler(lambda *_: None)  # A request that hung ends in an error when it is cancelled.
        with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            runner.get_loop().run_until_complete(self.aclose())
