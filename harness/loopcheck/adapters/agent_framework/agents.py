"""The source of an `agent` step: an `AgentExecutor` whose chat client follows a script.

A tool of this engine cannot stop halfway. So each ask is a call of its own, to a tool that the caller answers, and a
call's tasks follow in one more. The client keeps nothing, and reads its place from the conversation.
"""

from collections.abc import Iterator, Sequence
from typing import Final

from loopcheck.kit import Hooks, Site, indent, statements
from loopcheck_strategies.agents import APPROVE
from loopcheck_strategies.workflow import Agent, Ask, Task, ToolCall

SHARED: Final = """
BODIES = {}


async def perform(body: str, scope: str):
    scope = json.loads(scope)
    BODIES[body](scope)
    return json.dumps(scope)


class ScriptedClient(FunctionInvocationLayer, BaseChatClient):
    def __init__(self, script):
        super().__init__()
        self.script = script

    def _inner_get_response(self, *, messages, stream, options, **kwargs):
        async def updates():
            yield ChatResponseUpdate(role="assistant", contents=self.respond(messages))

        response = ResponseStream(updates(), finalizer=ChatResponse.from_updates)
        return response if stream else response.get_final_response()

    def respond(self, messages):
        start = max(at for at, message in enumerate(messages) if message.role == "user" and message.text)
        prompt, contents = messages[start].text, [it for message in messages[start:] for it in message.contents]
        scope, done = json.loads(prompt), set()
        for result in (it for it in contents if it.type == "function_result"):
            done.add(name := json.loads(result.call_id)[0])
            outputs = {name: "reject"} if result.result.endswith("rejected by user.") else json.loads(result.result)
            scope |= outputs
        for think, calls in self.script(scope):
            if not any(label[0] in done for _, parts in calls for _, label, _ in parts):
                think(scope)
            due = []
            for gated, parts in calls:
                rejected = gated and scope.get(parts[0][1][0]) == "reject"
                due += [part for part in parts if part[1][0] not in done and not rejected][:1]
            if due:
                known = {"scope": json.dumps(scope)}
                return [
                    Content.from_function_call(json.dumps(label), name, arguments=known | {"body": body})
                    for name, label, body in due
                ]
        return [Content.from_text(prompt)]


def scripted_agent(name, script):
    tools = [
        FunctionTool(name="run", func=perform),
        FunctionTool(name="run_if_approved", func=perform, approval_mode="always_require"),
        FunctionTool(name="ask"),
    ]
    return AgentExecutor(Agent(ScriptedClient(script), tools=tools), id=name)


def label_of(request):
    return request["label"] if isinstance(request, dict) else json.loads((request.function_call or request).call_id)


def response_to(event, value):
    if event is None or isinstance(event.data, dict):
        return value
    if event.data.type == "function_approval_request":
        return event.data.to_function_approval_response(value == "approve")
    return Content.from_function_result(event.data.call_id, result=json.dumps({label_of(event.data)[0]: value}))


class Prompt(Executor):
    @handler
    async def run(self, scope: dict, ctx: WorkflowContext[AgentExecutorRequest]):
        await ctx.send_message(AgentExecutorRequest([Message("user", [json.dumps(scope)])]))


class Conclusion(Executor):
    @handler
    async def run(self, response: AgentExecutorResponse, ctx: Context):
        await ctx.send_message(json.loads(response.agent_response.messages[-1].text))
"""


def script_source(agent: Agent, site: Site) -> list[str]:
    """Defines `<name>_script(scope)`: for each turn, what the model runs, and the parts of each call."""
    name, lines, turns = site.name(agent.id), [], []
    for number, turn in enumerate(agent.turns):
        lines += _function(f"{name}_turn{number}", _code(turn.model, site))
        calls = []
        for call in turn.calls:
            parts = []
            for tool, first, code in _parts(call, site):
                body = f"{site.name(first)}_tool"
                lines += [*_function(body, code), f"BODIES[{body!r}] = {body}"] if code else []
                parts.append(f"({tool!r}, {site.label(first)}, {body!r})")
            calls.append(f"({bool(call.approval)}, [{', '.join(parts)}])")
        turns.append(f"({name}_turn{number}, [{', '.join(calls)}])")
    return [*lines, *_function(f"{name}_script", [f"return [{', '.join(turns)}]"])]


def _parts(call: ToolCall, site: Site) -> Iterator[tuple[str, str, list[str]]]:
    """The tool, the first step and the code of each call that the model makes for this one."""
    asks, tasks = [it for it in call.body if isinstance(it, Ask)], [it for it in call.body if isinstance(it, Task)]
    for gate in call.approval:
        if isinstance(gate, Task):
            yield "run", gate.id, _code([gate], site)
        else:
            yield "run_if_approved", gate.id, [f"scope[{gate.id!r}] = {APPROVE!r}", *_code([] if asks else tasks, site)]
            tasks = tasks if asks else []
    yield from (("ask", ask.id, []) for ask in asks)
    if tasks:
        yield "run", tasks[0].id, _code(tasks, site)


def _code(tasks: Sequence[Task], site: Site) -> list[str]:
    return [line for task in tasks for line in statements(task, site, Hooks())]


def _function(name: str, body: list[str]) -> list[str]:
    return [f"def {name}(scope):", *indent(body or ["pass"])]
