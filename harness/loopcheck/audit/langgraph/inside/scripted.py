"""A chat model that says what it is told to."""

import json
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool


def scripted_model(*replies: Any) -> BaseChatModel:
    """Gives the replies in order, and then the last one again.

    A reply is a text, a tool call such as `{"name": "refund", "args": {...}}`, a list of tool calls, any other dict as
    structured output, an `AIMessage`, or a function of the messages that returns one of these.
    """
    return ScriptedModel(replies=replies or ("ok",))


class ScriptedModel(BaseChatModel):
    replies: tuple[Any, ...]
    calls: int = 0

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **keywords: Any) -> Any:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def with_structured_output(self, schema: Any, *, include_raw: bool = False, **keywords: Any) -> Any:
        return super().with_structured_output(schema, include_raw=include_raw)

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        reply = self.replies[min(self.calls, len(self.replies) - 1)]
        self.calls += 1
        message = _message(reply(messages) if callable(reply) else reply, options.get("tools") or [])
        return ChatResult(generations=[ChatGeneration(message=message)])


def _message(reply: Any, tools: Sequence[Any]) -> BaseMessage:
    if isinstance(reply, BaseMessage):
        return reply.model_copy(deep=True)
    if hasattr(reply, "model_dump"):
        reply = reply.model_dump()
    if isinstance(reply, dict) and not ("name" in reply and "args" in reply):
        if not tools:
            return AIMessage(json.dumps(reply), additional_kwargs={"parsed": reply})
        reply = {"name": tools[-1].get("function", tools[-1])["name"], "args": reply}
    if isinstance(reply, dict | list):
        calls = reply if isinstance(reply, list) else [reply]
        return AIMessage("", tool_calls=[{"id": f"call_{uuid4().hex}", **call} for call in calls])
    return AIMessage(str(reply))
