"""The helpers that the source of an `agent` step may use."""

from typing import Final

AGENT_HELPERS: Final = {
    "calling": """\
def calling(*calls):
    return AIMessage("", tool_calls=[{"id": id_, "name": name, "args": args} for id_, name, args in calls])""",
    "tool_output": """\
def tool_output(messages, call, position):
    found = [it for it in messages if it.type == "tool" and it.tool_call_id == call]
    if len(found) != 1:
        return [it.content for it in found] or ...
    outputs = ["reject"] if found[0].status == "error" else json.loads(found[0].content)
    return outputs[position] if position < len(outputs) else ...""",
    "Scripted": """\
class Scripted(BaseChatModel):
    script: Any
    _llm_type = property(lambda self: "scripted")

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        return ChatResult(generations=[ChatGeneration(message=self.script(messages))])""",
    "one_by_one": """\
def one_by_one(order):
    # Fixes the timing: each tool call starts when the one before it has ended.
    ended = {call: threading.Event() for call in order}

    def wrap(request, run):
        call = request.tool_call["id"]
        for earlier in order[: order.index(call)]:
            ended[earlier].wait(10)  # ToolNode cancels calls that have not begun.
        try:
            return run(request)
        finally:
            ended[call].set()

    return wrap""",
    "async_one_by_one": """\
def async_one_by_one(order):
    # Fixes the timing: each tool call starts when the one before it has ended.
    ended = {call: asyncio.Event() for call in order}

    async def wrap(request, run):
        call = request.tool_call["id"]
        for earlier in order[: order.index(call)]:
            await ended[earlier].wait()
        try:
            return await run(request)
        finally:
            ended[call].set()

    return wrap""",
}

RUNS_AGAIN: Final = """\
visits = []


def runs_again(node):
    visits.append(node)
    return visits.count(node) > 1"""
"""For a script. In a campaign the session provides it, and keeps the visits over a cold resume."""
