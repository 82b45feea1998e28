"""Writes a workflow as a `Workflow` class, with one step and one kind of event for each node."""

from collections.abc import Iterator, Sequence
from typing import Final

from loopcheck.kit import END, START, Hooks, Node, Site, indent, lower
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Ask, Reply, Workflow

_HEAD: Final = """
import json

from workflows import Context, Workflow, catch_error, step
from workflows.context.serializers import PickleSerializer
from workflows.events import Event, HumanResponseEvent, InputRequiredEvent, StartEvent, StepFailedEvent, StopEvent
from workflows.events import StepState, StepStateChanged, UnhandledEvent, WorkflowIdleEvent
from workflows.retry_policy import retry_policy, stop_after_attempt, wait_fixed
"""
_HELPERS: Final = """
async def note(ctx, row):
    async with ctx.store.edit_state() as state:
        state["ledger"] = [*state.get("ledger", []), row]


async def ask(ctx, label):
    key = json.dumps(label)
    answer = await ctx.wait_for_event(HumanResponseEvent, InputRequiredEvent(key=key), {waiter})
    return answer.response
"""
# After a crash a step may run again, so what it stores must be safe to repeat. Its question may have been lost with
# the stream, so the store lists the open ones.
_DURABLE_HELPERS: Final = """
async def note(ctx, row):
    async with ctx.store.edit_state() as state:
        state["ledger"] = [*(it for it in state.get("ledger", []) if it != row), row]


async def mark(ctx, key, is_open):
    async with ctx.store.edit_state() as state:
        state["open"] = [it for it in state.get("open", []) if it != key] + [key] * is_open


async def ask(ctx, label):
    key = json.dumps(label)
    await mark(ctx, key, True)
    answer = await ctx.wait_for_event(HumanResponseEvent, InputRequiredEvent(key=key), {waiter})
    await mark(ctx, key, False)
    return answer.response
"""
_WAITERS: Final = {
    "wait": 'waiter_id=key, requirements={"key": key}',
    "wait-default-id": 'requirements={"key": key}',
    "wait-for-any": "waiter_id=key",
    "events": "",
}
_RETRIED: Final = "step(retry_policy=retry_policy(wait=wait_fixed(0), stop=stop_after_attempt(2)))"
_ANY_NUMBER: Final = 10**6


def workflow_source(workflow: Workflow, options: Options, ledger: bool) -> str:
    writer = _Writer(options, ledger)
    nodes = [node for node in lower(workflow, writer).values() if node.name != END]
    events = [f"class {_event(node.name)}(Event): ..." for node in nodes if node.name != START]
    steps = [line for node in nodes for line in writer.steps(node)]
    helpers = (_DURABLE_HELPERS if options["durable"] else _HELPERS).format(waiter=_WAITERS[options["asking"]])
    return "\n".join([_HEAD, helpers, *events, "class Flow(Workflow):", *indent(steps)])


def _event(name: str) -> str:
    return {START: "StartEvent", END: "StopEvent"}.get(name) or name.title().replace("_", "")


def _method(name: str, takes: str, gives: Sequence[str], body: Sequence[str], decorator: str = "step") -> list[str]:
    returns = " | ".join(dict.fromkeys(gives))
    return [f"@{decorator}", f"async def {name}(self, ctx: Context, ev: {takes}) -> {returns}:", *indent(body)]


class _Writer(Hooks):
    def __init__(self, options: Options, ledger: bool) -> None:
        super().__init__()
        self._in_store = options["state"] == "store"
        self._by_events = options["asking"] == "events"
        self._retries = options["durable"]
        self._ledger = ledger

    def ask(self, step: Ask, site: Site) -> str:
        return "ev.response" if self._by_events else f"await ask(ctx, {site.label(step.id)})"

    def reply(self, step: Reply, site: Site) -> str:
        return f"ctx.write_event_to_stream(Event(text={step.id!r}))"

    def note(self, row: str) -> list[str]:
        return [f"await note(ctx, {row})"] * self._ledger

    def steps(self, node: Node) -> Iterator[str]:
        name, takes = node.name, _event(node.name)
        gives = [_event(edge.target) for edge in node.branches if node.kind == "fork"]
        gives = gives or [_event(edge.target) for edge in node.exits]
        enter = ["scope = {}" if name == START else self._received("ev")]
        if node.kind == "ask" and self._by_events:
            park = [f"key = json.dumps({node.label})", "async with ctx.store.edit_state() as state:"]
            park += [f"    state[key] = scope | {{'asker': {name!r}}}", "return InputRequiredEvent(key=key)"]
            yield from _method(name, takes, ["InputRequiredEvent"], [*enter, *park])
            enter = ["scope = dict((await ctx.store.get_state())[ev.key])"]
            enter += [f"if scope.pop('asker') != {name!r}:", "    return None"]
            name, takes = f"{name}_answered", "HumanResponseEvent"
        elif node.kind == "join":
            collect = f"ctx.collect_events(ev, [{takes}] * {len(node.branches)}, json.dumps({node.label}))"
            enter += [f"if (arrived := {collect}) is None:", "    return None", "ends = [it.scope for it in arrived]"]
        if node.kind in ("fork", "join") or takes == "HumanResponseEvent":
            gives.append("None")
        decorator = _RETRIED if self._retries and node.kind == "task" else "step"
        yield from _method(name, takes, gives, [*enter, *node.code, *self._leave(node)], decorator)
        if node.on_error:
            body = [self._received("ev.input_event"), f"return {self._sent(node.on_error)}"]
            decorator = f"catch_error(for_steps=[{name!r}], max_recoveries={_ANY_NUMBER})"
            yield from _method(f"{name}_caught", "StepFailedEvent", [_event(node.on_error)], body, decorator)

    def _received(self, event: str) -> str:
        return "scope = dict(await ctx.store.get('scope'))" if self._in_store else f"scope = dict({event}.scope)"

    def _sent(self, target: str, scope: str = "scope") -> str:
        return f"{_event(target)}({'' if self._in_store or target == END else f'scope={scope}'})"

    def _leave(self, node: Node) -> Iterator[str]:
        if node.kind == "fail":
            return
        if self._in_store:
            yield "await ctx.store.set('scope', scope)"
        if node.kind == "fork":
            yield from (f"ctx.send_event({self._sent(it.target, f'scope | {it.values!r}')})" for it in node.branches)
            return
        choices = (self._sent(edge.target) + (f" if {edge.when} else " if edge.when else "") for edge in node.exits)
        yield f"return {''.join(choices)}"
