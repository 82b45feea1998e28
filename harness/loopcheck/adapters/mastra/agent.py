"""Compiles an `agent` step to a Mastra agent with a scripted model, and the body of the step that drives it."""

from collections.abc import Iterator, Mapping
from typing import Final

from loopcheck.adapters.mastra.dialect import MastraDialect
from loopcheck.adapters.mastra.javascript import array_of, block, literal, object_of, used
from loopcheck_strategies.agents import APPROVE, REJECT, result_places
from loopcheck_strategies.workflow import Agent, Ask, Ref, Task, ToolCall

_CALLS: Final = (
    'const lane = JSON.parse(prompt.find(({ role }) => role === "user").content[0].text);',
    'const results = prompt.flatMap(({ role, content }) => (role === "tool" ? content : []));',
    "const given = Object.fromEntries(results.map((it) => [it.toolCallId, it.output]));",
    """\
const content = (await script(given, lane)).map(([toolName, steps], position) => {
  const input = JSON.stringify({ steps, lane, position });
  return { type: "tool-call", toolCallId: steps[0], toolName, input };
});""",
    'const end = { finishReason: content.length ? "tool-calls" : "stop", usage: {}, warnings: [] };',
)
_MODEL_METHODS: Final = {
    "await": ("doGenerate", "return { content, ...end };"),
    "stream": ("doStream", 'return { stream: ReadableStream.from([...content, { type: "finish", ...end }]) };'),
}
# A tool's result is JSON text, and a declined call's is a sentence.
_OUTPUTS: Final = """\
function outputs(result) {
  if (!result) return [];
  return String(result.value).startsWith("[") ? JSON.parse(result.value) : ["reject"];
}"""
_INPUT_SCHEMA: Final = "const inputSchema = z.object({ steps: z.any(), lane: z.any(), position: z.number() });"
_METHODS: Final = {
    "await": ("generate", "resumeGenerate", "approveToolCallGenerate", "declineToolCallGenerate"),
    "stream": ("stream", "resumeStream", "approveToolCall", "declineToolCall"),
}


class AgentDefinitions:
    """The agents of one workflow, and the tools that they share."""

    def __init__(self, dialect: MastraDialect) -> None:
        self._dialect = dialect
        self._tools: dict[tuple[str, ...], str] = {}
        self._agents: dict[str, str] = {}

    def add(self, step: Agent) -> None:
        tools = {call.id: self._tool(call, step) for call in step.calls}
        name = _name(step)
        members = [
            f'id: {literal(name)}, name: {literal(name)}, instructions: "",',
            block("model: scripted(async (given, lane) => {", _script(step, tools), "}),"),
            f"tools: {object_of({tool: tool for tool in tools.values()})},",
        ]
        self._agents[name] = block(f"const {name} = new Agent({{", members, "});")

    def lines(self) -> list[str]:
        if not self._agents:
            return []
        tools = (
            block(f"const {name} = createTool({{", [f'id: "{name}", description: "", inputSchema,', *members], "});")
            for members, name in self._tools.items()
        )
        listed = object_of({name: name for name in self._agents})
        agents = "\n".join(self._agents.values())
        outputs = [_OUTPUTS] if used(["outputs"], agents) else []
        return [self._model(), *outputs, _INPUT_SCHEMA, *tools, agents, f"const agents = {listed};"]

    def _model(self) -> str:
        method, answer = _MODEL_METHODS[self._dialect.options["api"]]
        model = f'return {{ specificationVersion: "v2", provider: "none", modelId: "none", {method} }};'
        function = block(f"async function {method}({{ prompt }}) {{", [*_CALLS, answer])
        return block("function scripted(script) {", [function, model])

    def _tool(self, call: ToolCall, step: Agent) -> str:
        """The steps' ids are arguments, so calls that do alike are calls of one tool."""
        members = ["requireApproval: true,"] if _is_reviewed(call) else []
        if any(isinstance(it, Ask) for it in call.body) and self._dialect.chose("tool_schemas", "declared"):
            members.append("suspendSchema: z.any(), resumeSchema: z.any(),")
        statements = [*_delay(step), *_tool_body(call)]
        members.append(block("execute: async ({ steps, lane, position }, { agent }) => {", statements, "},"))
        return self._tools.setdefault(tuple(members), f"scripted{len(self._tools) + 1}_tool")


def driving(step: Agent, lane: str, dialect: MastraDialect) -> list[str]:
    """Runs or resumes the agent and, unless it has ended, defines `ask` and the `call` that waits for it."""
    agent = _name(step)
    start, resume, approve, decline = _METHODS[dialect.options["api"]]
    prompt = '"[]"' if lane == "[]" else f"JSON.stringify({lane})"
    lines = [
        f"const maxSteps = {len(step.turns) + 2};",  # One to spare, so that a turn too many shows.
        "const { answers, approval, ...target } = suspendData?.call ?? {};",
        "const settings = resumeData === undefined ? { maxSteps } : { ...target, maxSteps };",
        "let reply;",
        f"if (resumeData === undefined) reply = {agent}.{start}({prompt}, settings);",
    ]
    if any(map(_is_reviewed, step.calls)):
        lines += [
            f"else if (approval && resumeData === {literal(REJECT)}) reply = {agent}.{decline}(settings);",
            f"else if (approval) reply = {agent}.{approve}(settings);",
        ]
    whole = "await (await reply).getFullOutput()" if dialect.chose("api", "stream") else "await reply"
    return [
        *lines,
        f"else reply = {agent}.{resume}(answers ? [...answers, resumeData] : resumeData, settings);",
        f"const {{ error, finishReason, runId, suspendPayload: waiting }} = {whole};",
        "if (error) throw error;",
        'if (finishReason !== "suspended") return {};',
        "const { toolCallId, args, suspendPayload: asked } = waiting;",
        "const ask = asked?.ask ?? args.steps[0];",
        "const call = { runId, toolCallId, answers: asked?.answers, approval: !asked };",
    ]


def _name(step: Agent) -> str:
    return f"{step.id}_agent"


def _is_reviewed(call: ToolCall) -> bool:
    return any(isinstance(step, Ask) for step in call.approval)


def _work(task: Task, name: str, saw: Mapping[Ref, str]) -> str:
    return f"await task({name}, {{ saw: {array_of(saw[ref] for ref in task.reads)}, lane }})"


def _script(step: Agent, tools: Mapping[str, str]) -> Iterator[str]:
    """The model tells its turn from the results that it is given, as a real one does."""
    saw = {ref: f"outputs(given.{call})[{at}]" for ref, (call, at) in result_places(step).items()}
    for turn in step.turns:
        works = [f"{_work(task, literal(task.id), saw)};" for task in turn.model]
        if turn.calls:
            calls = literal([[tools[call.id], [it.id for it in call.steps]] for call in turn.calls])
            yield block(f"if (!given.{turn.calls[0].id}) {{", [*works, f"return {calls};"])
        else:
            yield from works
    yield "return [];"


def _delay(step: Agent) -> Iterator[str]:
    """Counted in turns of the event loop, so that it is the same on every run."""
    if step.reorder:
        last = max(len(turn.calls) for turn in step.turns) - 1
        yield f"const delay = agent.resumeData === undefined ? position : {last} - position;"
        yield "for (let tick = 0; tick < delay; tick++) await setImmediate();"


def _tool_body(call: ToolCall) -> Iterator[str]:
    """A tool keeps nothing while it is suspended, so one that asks twice is resumed with all its answers so far."""
    known = [literal(APPROVE)] if _is_reviewed(call) else []
    first, asks = len(known), sum(isinstance(step, Ask) for step in call.body)
    if asks == 1:
        yield f"if (agent.resumeData === undefined) return agent.suspend({{ ask: steps[{first}] }});"
        known.append("agent.resumeData")
    elif asks:
        yield "const answers = agent.resumeData ?? [];"
        yield f"const ask = steps[{first} + answers.length];"
        yield f"if (answers.length < {asks}) return agent.suspend({{ ask, answers }});"
        known.append("...answers")
    yield f"const made = {array_of(known)};"
    saw = {Ref("output", step.id): f"made[{at}]" for at, step in enumerate(call.steps)}
    for at, step in enumerate(call.steps):
        if isinstance(step, Task):
            yield f"made.push({_work(step, f'steps[{at}]', saw)});"
            if at < len(call.approval):
                yield f"if (made[0] === {literal(REJECT)}) return JSON.stringify(made);"
    yield "return JSON.stringify(made);"
