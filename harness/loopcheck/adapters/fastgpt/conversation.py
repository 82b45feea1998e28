"""One run's messages, carried through the deployment's trouble.

A message that failed may have taken effect, and FastGPT would take a copy as the answer to the next ask. So it is never
sent to that chat again. The workflows have no side effects, and the run is repeated in a new chat instead.
"""

import json
from collections.abc import Callable
from typing import Final, TypeVar

from loopcheck.adapters.fastgpt.client import ReplyIdTaken
from loopcheck.adapters.fastgpt.host import HostApp
from loopcheck.adapters.fastgpt.retries import MAX_TRIES, Patience, Trouble, retrying
from loopcheck.adapters.fastgpt.stream import Reply
from loopcheck.adapters.fastgpt_format.editor import importable
from loopcheck.adapters.fastgpt_format.nodes import Document
from loopcheck.adapters.fastgpt_format.recipe import RecipeCompiler
from loopcheck.errors import EngineCrash
from loopcheck_strategies import workflow as steps

_Result = TypeVar("_Result")
_TRIVIAL: Final = importable(
    RecipeCompiler(steps.Workflow((steps.Reply("reply1"),)), back_edges=False).compile().document
)


class _Chat:
    def __init__(self, host: HostApp, document: Document, patience: Patience) -> None:
        self._host, self._document, self._patience = host, document, patience
        self.id = host.new_chat(patience)
        self._restarts = 0

    def say(self, text: str) -> Reply:
        try:
            return self._host.say(self.id, self._reply_id, self._document, text, self._patience)
        except ReplyIdTaken:
            # FastGPT has lost the pause. With a new id, as any client sends, it goes on to restart the run.
            self._restarts += 1
            return self._host.say(self.id, self._reply_id, self._document, text, self._patience)

    def detail(self) -> list[Document]:
        return self._host.detail(self.id, self._reply_id, self._patience)

    @property
    def _reply_id(self) -> str:
        """A resume adds to the reply that paused, so the run's details are stored under this one id."""
        return f"{self.id}-r{self._restarts}"


class Conversation:
    def __init__(self, host: HostApp, document: Document, patience: Patience) -> None:
        self._host, self._document, self._patience = host, document, patience
        self._chats: list[str] = []
        self._chat = self._new_chat(document)
        self._said: list[tuple[str, Reply]] = []

    def say(self, text: str) -> Reply:
        reply = self._reliably(lambda chat: chat.say(text))
        self._said.append((text, reply))
        return reply

    def detail(self) -> list[Document]:
        return self._reliably(_Chat.detail)

    def end(self) -> None:
        self._host.end_chats(self._chats)

    def _reliably(self, request: Callable[[_Chat], _Result]) -> _Result:
        """A crash is the engine's only if it comes at this request on every try, while all else works."""
        crashes = 0
        for attempt in retrying(Trouble, self._patience):
            with attempt:
                if attempt.retry_state.attempt_number > 1:
                    self._start_over()
                try:
                    return request(self._chat)
                except EngineCrash as crash:
                    crashes += 1
                    if crashes == MAX_TRIES:
                        raise
                    # No wait is needed: if the deployment is unwell, the trivial run will say so.
                    raise Trouble(f"FastGPT's reply is broken: {str(crash)!r}", 0) from None
        raise AssertionError("the last try returns or raises")

    def _start_over(self) -> None:
        try:
            trivial = self._new_chat(_TRIVIAL)
            trivial.say("")
            trivial.detail()
            self._chat = self._new_chat(self._document)
            for text, reply in self._said:
                if _gist(self._chat.say(text)) != _gist(reply):
                    raise Trouble("FastGPT failed in the middle of a run, and the run went another way when repeated")
        except EngineCrash as crash:
            raise Trouble(f"FastGPT fails at a trivial run, or at what worked before: {str(crash)!r}") from None

    def _new_chat(self, document: Document) -> _Chat:
        chat = _Chat(self._host, document, self._patience)
        self._chats.append(chat.id)
        return chat


def _gist(reply: Reply) -> object:
    """What the harness has been told of a reply. The order of parallel branches is free."""
    updates = [[row["nodeId"], row["updateVarResult"]] for row in reply.rows if "updateVarResult" in row]
    return reply.ask, sorted(reply.texts), sorted(map(json.dumps, updates))
