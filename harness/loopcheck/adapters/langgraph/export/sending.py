"""Writes how a script sends a message and reads the open asks. `GraphClient` does the same in a campaign."""

from collections.abc import Iterator
from typing import Final

from loopcheck.adapters.langgraph.client import STREAM_MODES
from loopcheck.adapters.langgraph.compiler.syntax import commas, constant, indent
from loopcheck.adapters.langgraph.export.needs import ScriptNeeds
from loopcheck.adapters.langgraph.record import node_of
from loopcheck.contract.claims import Recorded
from loopcheck.contract.conversation import RespondAt

ASKS_IN: Final = """\
def asks_in(state):
    for node in state.tasks:
        if node.interrupts and isinstance(node.state, StateSnapshot):
            yield from asks_in(node.state)
        else:
            yield from node.interrupts"""


def listing(needs: ScriptNeeds, view: str, asks: str) -> list[str]:
    """Reads the open asks from the state, or from its tasks, into the variable `asks`."""
    if view == "state":
        return [f"{asks} = {needs.state}.interrupts"]
    if needs.source.keeps_record and needs.source.has_subgraphs:
        arguments, listing = "config, subgraphs=True", "list(asks_in(state))"
    else:
        arguments, listing = "config", "[it for node in state.tasks for it in node.interrupts]"
    return [f"state = {needs.call('get_state', arguments)}", f"{asks} = {listing} if state.next else []"]


class Sending:
    def __init__(self, needs: ScriptNeeds) -> None:
        self._needs = needs
        self._options = options = needs.options
        self.streams = options["method"] in STREAM_MODES
        self._drains = "drain_and_work" in needs.source.names
        self._breakpoints = any(name.startswith("interrupt_") for name in needs.source.names)
        self._has_function = self.streams or self._drains or self._breakpoints
        self._durability = "" if options["durability"] == "async" else f"durability={constant(options['durability'])}"

    def request(
        self, message: str, asks: str = "", *, resumes: bool = True, pauses: bool = False, at: str = ""
    ) -> list[str]:
        """With `asks`, that variable gets the open asks. `pauses` says that there will be some."""
        needs, pending = self._needs, self._options["pending"]
        at_checkpoint = resumes and self._options["checkpoint_id"]
        config = at or (f"config | {needs.state}.config" if at_checkpoint else "config")
        reported = asks if pending == "result" else ""
        if self._has_function:
            lines = [f"{reported and f'{reported} = '}{needs.await_}send({message}, {config})"]
        else:
            lines = self._invoke(message, config, reported, pauses=pauses)
        if not asks or reported:
            return lines
        return [*lines, *listing(needs, pending, asks)]

    def _invoke(self, message: str, config: str, asks: str, *, pauses: bool = False) -> list[str]:
        v2 = self._options["method"] == "invoke-v2"
        call = self._needs.call("invoke", commas(message, config, self._durability, 'version="v2"' if v2 else ""))
        if not asks:
            return [call]
        if v2:
            return [f"{asks} = {self._needs.operand(call)}.interrupts"]
        if pauses:
            return [f'{asks} = {self._needs.operand(call)}["__interrupt__"]']
        if self._options["api"] == "functional":
            return [f'{asks} = {self._needs.operand(call)}.get("__interrupt__", [])']
        # A graph whose state is empty returns None.
        return [f"result = {call} or {{}}", f'{asks} = result.get("__interrupt__", [])']

    def function(self) -> list[str]:
        """The definition of `send`, where one call is not enough."""
        if not self._has_function:
            return []
        needs = self._needs
        config = "at" if self._options["checkpoint_id"] or needs.has(RespondAt) else "config"
        body = ["asks = []", *self._stream(config)] if self.streams else self._invoke("message", config, "asks")
        go_on = f"    return {needs.await_}send(None, config)"
        if self._drains:
            body = ["try:", *indent(body), "except GraphDrained:", go_on]
        if self._breakpoints:
            body += [f"if not asks and {needs.state}.next:  # A breakpoint.", go_on]
        return [f"{'async ' if needs.await_ else ''}def send(message, {config}):", *indent([*body, "return asks"])]

    def _stream(self, config: str) -> list[str]:
        modes = constant([STREAM_MODES[self._options["method"]], "custom"])
        arguments = commas("message", config, f"stream_mode={modes}", "subgraphs=True", self._durability)
        body = list(self._read_chunk())
        if not self._options["async"]:
            return [f"for namespace, mode, chunk in graph.stream({arguments}):", *indent(body)]
        if self._options["method"] != "events":
            return [f"async for namespace, mode, chunk in graph.astream({arguments}):", *indent(body)]
        return [
            f'async for event in graph.astream_events({arguments}, version="v2"):',
            '    if event["event"] == "on_chain_stream" and not event["parent_ids"]:',
            *indent(indent(['namespace, mode, chunk = event["data"]["chunk"]', *body])),
        ]

    def _read_chunk(self) -> Iterator[str]:
        needs = self._needs
        yield from ('if mode != "custom" and not namespace:', '    asks += (chunk or {}).get("__interrupt__", ())')
        if needs.logs_replies:
            yield from ('if mode == "custom":', *indent(needs.in_own_run(["replies.append(chunk)"])))
        if needs.logs_entries and isinstance(needs.claim, Recorded):
            node = constant(node_of(needs.claim.step, needs.source.labels))
            yield f'if mode == "updates" and {node} in chunk and not chunk.get("__metadata__", {{}}).get("cached"):'
            yield from indent(needs.in_own_run([f'ledger.extend(chunk[{node}]["ledger"])']))
