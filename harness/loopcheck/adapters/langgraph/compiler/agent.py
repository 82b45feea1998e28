"""Compiles an `agent` step to a graph over messages: a scripted model, and tools in a `ToolNode` or `create_agent`."""

from collections.abc import Iterator, Mapping

from loopcheck.adapters.langgraph.approvals import Approval
from loopcheck.adapters.langgraph.compiler.program import ProgramDraft
from loopcheck.adapters.langgraph.compiler.scope import Surroundings
from loopcheck.adapters.langgraph.compiler.syntax import commas, constant, indent, listed, mapping
from loopcheck.adapters.langgraph.release import has_middleware
from loopcheck_strategies.agents import APPROVE, REJECT, asks_in, result_places, tasks_in
from loopcheck_strategies.workflow import Agent, Ask, ModelTurn, Ref, Task, ToolCall


def define_agent(program: ProgramDraft, step: Agent, scope: Surroundings) -> str:
    """Define `<id>_graph`, and return its input. The prompt tells the model its lane and its loops' indexes."""
    _AgentCompiler(program, step, scope).define()
    place = {key: listed(map(scope.read, keys)) for key, keys in _place(scope).items()}
    return mapping({"messages": listed([f"json.dumps({mapping(place)})" if place else '"Go."'])})


def _place(scope: Surroundings) -> dict[str, tuple[str, ...]]:
    return {key: keys for key, keys in (("lane", scope.lane), ("indexes", scope.indexes)) if keys}


def _can_share_node(turn: ModelTurn) -> bool:
    """A node restarts from its top, so a tool that has finished would rightly run again beside one that asks."""
    return len(turn.calls) == 1 or not (any(map(asks_in, turn.calls)) and any(map(tasks_in, turn.calls)))


class _AgentCompiler:
    def __init__(self, program: ProgramDraft, step: Agent, outer: Surroundings) -> None:
        self.program = program
        self.step = step
        self.scope = Surroundings(("*lane",) if outer.lane else (), ("*indexes",) if outer.indexes else ())
        style = program.options["agents"]
        self.has_middleware = style in ("middleware", "middleware-per-call") and has_middleware()
        # One interrupt for several approvals could not be answered ask by ask.
        self.batched = style == "middleware" and all(
            sum(bool(call.approval) for call in turn.calls) < 2 for turn in step.turns
        )
        self.turns = [turn for turn in step.turns if turn.calls]
        self.shared = [turn for turn in self.turns if style == "tool-node" and _can_share_node(turn)]
        self.tools: dict[str, str] = {}
        """The name of each call's tool."""

    def define(self) -> None:
        for turn in self.turns:
            for call in turn.calls:
                self.tools[call.id] = self.tool(call)
                if self.is_reviewed(call):
                    self.program.approvals[call.id] = Approval(self.tools[call.id], call, self.batched)
                node = turn.calls[0].id if turn in self.shared else call.id
                for ask in asks_in(call)[self.is_reviewed(call) and self.batched :]:
                    self.program.labels.note_ask(ask.id, f"{node}_tool", 0)
        name = self.step.id
        self.program.definitions[f"{name}_model"] = "\n".join([f"def {name}_model(messages):", *indent(self.model())])
        self.program.has_subgraphs = True
        tools = listed(dict.fromkeys(self.tools.values()))
        lines = self.created(tools) if self.has_middleware else self.wired(tools)
        self.program.definitions[f"{name}_graph"] = "\n".join(lines)

    def is_reviewed(self, call: ToolCall) -> bool:
        """Whether the middleware asks for the approval. Otherwise the tool does."""
        return self.has_middleware and any(isinstance(step, Ask) for step in call.approval)

    def work(self, task: Task, name: str, saw: Mapping[Ref, str], lane: str) -> str:
        reads = listed(saw[ref] for ref in task.reads) if task.reads or self.scope.lane else ""
        return f"{self.program.worker}({commas(name, reads, lane if self.scope.lane else '')})"

    def tool(self, call: ToolCall) -> str:
        """The steps' ids are arguments, so calls that do alike are calls of one tool."""
        saw = {Ref("output", step.id): f"outputs[{at}]" for at, step in enumerate(call.steps)}
        parameters = commas("steps: list", "lane: list" if self.scope.lane else "")
        lines = ['"""A scripted tool."""']
        for at, step in enumerate(call.steps):
            if isinstance(step, Task):
                output = self.work(step, f"steps[{at}]", saw, "lane")
            elif at == 0 and self.is_reviewed(call):
                output, parameters = "decision", commas(parameters, f"decision: str = {constant(APPROVE)}")
            else:
                output = self.program.interrupt(f"steps[{at}]")
            lines.append(f"outputs.append({output})" if at else f"outputs = [{output}]")
            if at == 0 and call.approval and call.body and not self.is_reviewed(call):
                lines += [f"if outputs[0] == {constant(REJECT)}:", "    return json.dumps(outputs)"]
        known = self.program.tools
        name = known.setdefault((parameters, *lines), f"scripted{len(known) + 1}_tool")
        self.program.define(name, [*lines, "return json.dumps(outputs)"], parameters, "@tool")
        return name

    def model(self) -> Iterator[str]:
        """It tells the turn from the messages alone, as a real model does."""
        places = result_places(self.step)
        saw = {ref: f"tool_output(messages, {constant(call)}, {at})" for ref, (call, at) in places.items()}
        if _place(self.scope):
            yield "state = json.loads(messages[0].content)"
        for number, turn in enumerate(self.step.turns):
            lines = [self.work(task, constant(task.id), saw, 'state["lane"]') for task in turn.model]
            if turn.calls:
                yield f'if sum(it.type == "ai" for it in messages) == {number}:'
                lines = indent([*lines, f"return calling({commas(*map(self.request, turn.calls))})"])
            yield from lines
        yield 'return AIMessage("Done.")'

    def request(self, call: ToolCall) -> str:
        steps = listed(self.scope.label(it.id) if isinstance(it, Ask) else constant(it.id) for it in call.steps)
        arguments = {"steps": steps} | ({"lane": 'state["lane"]'} if self.scope.lane else {})
        return f"({constant(call.id)}, {constant(self.tools[call.id])}, {mapping(arguments)})"

    def created(self, tools: str) -> list[str]:
        name = self.step.id
        reviewed = {self.tools[call.id]: "True" for call in self.step.calls if self.is_reviewed(call)}
        settings = commas(mapping(reviewed), "edit_notice=None", "" if self.batched else 'interrupt_mode="per_call"')
        middleware = f"middleware=[HumanInTheLoopMiddleware({settings})]" if reviewed else ""
        return [f"{name}_graph = create_agent({commas(f'Scripted(script={name}_model)', tools, middleware)})"]

    def wired(self, tools: str) -> Iterator[str]:
        name = self.step.id
        ordered = any(len(turn.calls) > 1 and any(map(asks_in, turn.calls)) for turn in self.shared)
        if ordered:
            self.program.define(f"{name}_tools", self.in_order(tools))
        route = "tools_condition"
        if len(self.shared) < len(self.turns):
            route = f"{name}_route"
            self.program.define(route, self.route())
        yield "builder = StateGraph(MessagesState)"
        yield f'builder.add_node("model", lambda state: {{"messages": [{name}_model(state["messages"])]}})'
        yield 'builder.add_edge(START, "model")'
        nodes = {"tools": f"{name}_tools" if ordered else f"ToolNode({tools})"} if self.shared else {}
        if len(self.shared) < len(self.turns):
            nodes["one_tool"] = f"ToolNode({tools})"
        for node, action in nodes.items():
            yield f'builder.add_node("{node}", {action}).add_edge("{node}", "model")'
        if nodes:
            yield f'builder.add_conditional_edges("model", {route})'
        yield f"{name}_graph = builder.compile()"

    def route(self) -> Iterator[str]:
        yield 'calls = state["messages"][-1].tool_calls'
        if self.shared:
            yield f'if calls and calls[0]["id"] in {constant([turn.calls[0].id for turn in self.shared])}:'
            yield '    return "tools"'
        yield 'return [Send("one_tool", [call]) for call in calls] or END'

    def in_order(self, tools: str) -> Iterator[str]:
        yield 'order = [call["id"] for call in state["messages"][-1].tool_calls]'
        if self.step.reorder:
            yield from ('if runs_again(get_config()["configurable"]["checkpoint_ns"]):', "    order.reverse()")
        wrapper = "awrap_tool_call=async_one_by_one" if self.program.options["async"] else "wrap_tool_call=one_by_one"
        yield f"return {self.program.invoke(f'ToolNode({tools}, {wrapper}(order))')}"
