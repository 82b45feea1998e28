"""Writes an `agent` step as an `LlmAgent` with a scripted model, whose tools ask with `request_confirmation`."""

from collections.abc import Iterator
from typing import Final

from loopcheck.kit import indent
from loopcheck_strategies.agents import REJECT, asks_in, result_places, tasks_in
from loopcheck_strategies.workflow import Agent, Ref, ToolCall

_HELPERS: Final = '''
class Scripted(BaseLlm):
    model: str = "scripted"
    script: Callable

    async def generate_content_async(self, llm_request, stream=False):
        """The script knows only what the request holds, as a real model does."""
        contents = llm_request.contents
        turn = sum(any(part.function_call for part in it.parts) for it in contents)
        responses = [part.function_response for it in contents for part in it.parts if part.function_response]
        results = {it.id.partition("-")[0]: it.response.get("outputs") for it in responses}
        place = json.loads(contents[0].parts[0].text)[1:]
        yield LlmResponse(content=types.ModelContent(self.script(turn, results, place)))


def lane(place):
    return [part for part in place if isinstance(part, str)]


def result(results, call, at):
    return results[call][at] if results.get(call) else ...


def calling(tool, steps, place):
    call = types.FunctionCall(id=f"{steps[0]}-{uuid4()}", name=tool, args={"steps": steps, "place": place})
    return types.Part(function_call=call)


def answers_so_far(tool_context):
    """A tool gets only the latest confirmation, so the earlier ones wait in the session's state."""
    name = f"answers-{tool_context.function_call_id}"
    if tool_context.tool_confirmation:
        tool_context.state[name] = [*tool_context.state.get(name, []), tool_context.tool_confirmation.payload]
    return list(tool_context.state.get(name, []))


def confirm(tool_context, label):
    tool_context.request_confirmation(hint="Answer.", payload=label)
    tool_context.actions.skip_summarization = True  # As with require_confirmation, the model is not called meanwhile.
    return {"status": "waiting"}
'''


class AgentWriter:
    """Collects the definitions of a workflow's agents. An agent's prompt is its label as JSON."""

    def __init__(self) -> None:
        self._tools: dict[tuple[str, ...], str] = {}
        self.lines: list[str] = []

    def define(self, agent: Agent, name: str) -> str:
        self.lines = self.lines or [_HELPERS]
        tools = {call.id: self._tool(call) for call in agent.calls}
        self.lines += [f"def {name}_script(turn, results, place):", *indent(_script(agent, tools))]
        settings = f"model=Scripted(script={name}_script), tools=[{', '.join(dict.fromkeys(tools.values()))}]"
        self.lines.append(f"{name}_agent = LlmAgent(name='{name}_agent', {settings})")
        return f"{name}_agent"

    def _tool(self, call: ToolCall) -> str:
        """The steps' ids are arguments, so calls that do alike are calls of one tool."""
        body = tuple(_tool_body(call))
        if body not in self._tools:
            self._tools[body] = f"tool_{len(self._tools) + 1}"
            self.lines += [f"def {self._tools[body]}(steps: list, place: list, tool_context):", *indent(body)]
        return self._tools[body]


def _tool_body(call: ToolCall) -> Iterator[str]:
    places = {Ref("output", step.id): f"outputs[{at}]" for at, step in enumerate(call.steps)}
    yield f"outputs = {'answers_so_far(tool_context)' if asks_in(call) else '[]'}"
    for at, step in enumerate(call.steps):
        if step in tasks_in(call):
            yield f"outputs.append(work(steps[{at}], [{', '.join(places[ref] for ref in step.refs)}], lane(place)))"
        else:
            yield from (f"if len(outputs) == {at}:", f"    return confirm(tool_context, [steps[{at}], *place])")
        if at == 0 and call.approval and call.body:
            yield from (f"if outputs[0] == {REJECT!r}:", "    return {'outputs': outputs}")
    yield "return {'outputs': outputs}"


def _script(agent: Agent, tools: dict[str, str]) -> Iterator[str]:
    places = {ref: f"result(results, {call!r}, {at})" for ref, (call, at) in result_places(agent).items()}
    for number, turn in enumerate(agent.turns):
        lines = [f"work({it.id!r}, [{', '.join(places[ref] for ref in it.reads)}], lane(place))" for it in turn.model]
        if turn.calls:
            calls = (f"calling({tools[call.id]!r}, {[it.id for it in call.steps]}, place)" for call in turn.calls)
            lines = [f"if turn == {number}:", *indent([*lines, f"return [{', '.join(calls)}]"])]
        yield from lines
    yield "return 'Done.'"
