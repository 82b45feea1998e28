"""Chat models really answer only in the first run. The others get those replies, so no model makes runs differ."""

import pickle
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk

from loopcheck.audit.langgraph.inside.intercept import intercept
from loopcheck.audit.langgraph.inside.plain import plain
from loopcheck.audit.langgraph.inside.recorder import Recorder
from loopcheck.audit.langgraph.inside.scripted import ScriptedModel
from loopcheck.audit.langgraph.sheet import digest

_within_a_call: ContextVar[bool] = ContextVar("within_a_call", default=False)


class Models:
    def __init__(self, recorder: Recorder, replies: Sequence[Any]) -> None:
        self._recorder = recorder
        self._script = ScriptedModel(replies=tuple(replies)) if replies else None
        self._calls: Counter[object] = Counter()

    def install(self) -> None:
        intercept(BaseChatModel._generate_with_cache, self._generate)
        intercept(BaseChatModel._agenerate_with_cache, self._generate_async)
        intercept(BaseChatModel.stream, self._stream)
        intercept(BaseChatModel.astream, self._stream_async)

    def _generate(self, original: Callable[..., Any], model: Any, messages: Any, *rest: Any, **options: Any) -> Any:
        with self._call(messages, options) as reply:
            if not reply:
                reply.append(original(model, messages, *rest, **options))
        return reply[0]

    async def _generate_async(
        self, original: Callable[..., Any], model: Any, messages: Any, *rest: Any, **options: Any
    ) -> Any:
        with self._call(messages, options) as reply:
            if not reply:
                reply.append(await original(model, messages, *rest, **options))
        return reply[0]

    def _stream(
        self, original: Callable[..., Any], model: Any, input: Any, *rest: Any, **options: Any
    ) -> Iterator[Any]:
        with self._call(model._convert_input(input).to_messages(), options) as reply:
            if not reply:
                reply.append(list(original(model, input, *rest, **options)))
        yield from _chunks(reply[0])

    async def _stream_async(
        self, original: Callable[..., Any], model: Any, input: Any, *rest: Any, **options: Any
    ) -> AsyncIterator[Any]:
        with self._call(model._convert_input(input).to_messages(), options) as reply:
            if not reply:
                reply.append([chunk async for chunk in original(model, input, *rest, **options)])
        for chunk in _chunks(reply[0]):
            yield chunk

    @contextmanager
    def _call(self, messages: Any, options: dict[str, Any]) -> Iterator[list[Any]]:
        """Gives a list that holds the reply, or is empty if the real model must put one there."""
        if _within_a_call.get():
            yield []
            return
        recorder, prompt, site = self._recorder, plain(messages), self._recorder.site()
        sheet, is_first_run = recorder.conversation.replies, bool(recorder.conversation.script)
        with recorder.lock:
            self._calls[call := (site.request, site.task, digest(prompt))] += 1
            known = None if is_first_run else sheet.take(site.place, prompt, (*call[1:], self._calls[call]))
            reply = [pickle.loads(known)] if known else []
            if not reply and self._script:
                if not is_first_run:
                    self._script.calls = len(self._script.replies)
                reply.append(self._script._generate(messages, tools=options.get("tools")))
        token = _within_a_call.set(True)
        try:
            with recorder.effect("model", "the model", prompt):
                yield reply
        finally:
            _within_a_call.reset(token)
            if is_first_run:
                pickled = b""
                with suppress(Exception):  # it failed, or its reply cannot be kept: other runs call it too
                    pickled = pickle.dumps(reply[0])
                sheet.note(site.place, prompt, pickled)


def _chunks(reply: Any) -> list[Any]:
    if isinstance(reply, list):
        return reply
    return [AIMessageChunk(**reply.generations[0].message.model_dump(exclude={"type"}))]
