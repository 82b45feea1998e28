"""Reads the event stream with which FastGPT answers one chat message."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final

import httpx
from httpx_sse import EventSource

from loopcheck.adapters.fastgpt_format.nodes import Document
from loopcheck.errors import EngineCrash

_DONE: Final = "[DONE]"


@dataclass(slots=True)
class Reply:
    rows: list[Document] = field(default_factory=list)
    """The detail rows of this request, in the order in which their nodes ended."""
    texts: list[str] = field(default_factory=list)
    ask: Document | None = None
    """The `node` and `description` of the ask, if the run paused."""


def events(text: str) -> Iterator[tuple[str, str]]:
    """FastGPT sends an early error as an event with no content type, so the text gets one here."""
    stream = httpx.Response(httpx.codes.OK, headers={"content-type": "text/event-stream"}, text=text)
    return ((event.event, event.data) for event in EventSource(stream).iter_sse())


def read_reply(text: str) -> Reply:
    reply, closed = Reply(), False
    for name, data in events(text):
        closed = closed or data == _DONE
        try:
            _take(reply, name, data)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise EngineCrash(f"BadEvent: cannot read the {name} event {data[:200]!r}") from None
    if not closed:
        raise EngineCrash(f"BrokenStream: the reply ended without {_DONE}")
    return reply


def _take(reply: Reply, name: str, data: str) -> None:
    if name == "flowNodeResponse":
        row = json.loads(data)
        reply.rows.append({**row, "nodeId": str(row["nodeId"])})
    elif name == "fastAnswer":
        reply.texts.append(json.loads(data)["choices"][0]["delta"]["content"].removeprefix("\n"))
    elif name == "interactive":
        level = json.loads(data)["interactive"]
        while inner := level["params"].get("childrenResponse"):
            level = inner
        reply.ask = {"node": level["entryNodeIds"][0], "description": level["params"].get("description") or ""}
    elif name == "error":
        raise EngineCrash(f"ErrorEvent: {json.loads(data)['message']}")
