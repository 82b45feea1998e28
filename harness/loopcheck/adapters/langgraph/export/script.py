"""Puts a script together: the workflow's source, what it needs around it, the calls and the assertion."""

from collections.abc import Iterator
from inspect import getsource
from typing import Final

from loopcheck.adapters.langgraph.approvals import question_of
from loopcheck.adapters.langgraph.compiler import helpers
from loopcheck.adapters.langgraph.compiler.agent_helpers import RUNS_AGAIN
from loopcheck.adapters.langgraph.compiler.syntax import indent, mapping, paragraphs
from loopcheck.adapters.langgraph.export.calls import CallWriter
from loopcheck.adapters.langgraph.export.mishaps import mishap_helpers
from loopcheck.adapters.langgraph.export.needs import THREAD_ID, ScriptNeeds, thread_id
from loopcheck.adapters.langgraph.export.sending import ASKS_IN, Sending
from loopcheck.adapters.langgraph.export.tasks import work_function
from loopcheck.adapters.langgraph.release import STRICT_RESUME
from loopcheck.contract.adapter import DEFAULT_TIMEOUT
from loopcheck.contract.claims import Survives
from loopcheck.contract.conversation import Crash
from loopcheck.contract.reproduction import Reproduction
from loopcheck.kit.native_script import docstring, formatted
from loopcheck_strategies.case import Options

_SAVERS: Final = {
    "memory": ("InMemorySaver", ""),
    "sqlite": ("SqliteSaver", 'sqlite3.connect(":memory:", check_same_thread=False)'),
}
_SMALLEST_RECURSION_LIMIT: Final = 25
_NODES_PER_ROUND: Final = 4
_SMALLEST_POOL: Final = 5


def script_for(reproduction: Reproduction, options: Options, version: str) -> str:
    needs = ScriptNeeds(reproduction, options)
    sending, source = Sending(needs), needs.source
    calls = CallWriter(needs, sending).lines()
    if isinstance(needs.claim, Survives) and needs.claim.hangs:
        calls.insert(0, f"faulthandler.dump_traceback_later({DEFAULT_TIMEOUT:g}, exit=True)")
    # This saver can be made only inside the event loop.
    late_saver = options["async"] and options["saver"] == "sqlite"
    base, connection = ("AsyncSqliteSaver", "") if late_saver else _SAVERS[options["saver"]]
    saver = "MortalSaver" if needs.has(Crash) else base
    builds = late_saver or needs.restores
    main = [*(["graph = build(saver)"] if builds else []), *sending.function(), *calls]
    if late_saver:
        main = [f'async with {saver}.from_conn_string(":memory:") as saver:', *indent(main)]
    if options["async"]:
        main = ["async def main():", *indent(main), "asyncio.run(main())"]
    text = paragraphs(
        [
            *source.declarations,
            *mishap_helpers(needs, base),
            *work_function(needs),
            *_surroundings(needs, sending),
            f"saver = {saver}({connection})" if needs.names_saver and not late_saver else "",
            *([source.as_function] if builds else source.definitions),
            *_call_helpers(needs, helpers.names_in("\n".join(calls))),
            "\n".join([f"config = {_config(needs, sending)}", *main]),
        ],
        gap=1,
    )
    heading = docstring(f"LangGraph {version}: {reproduction.sentence}")
    return formatted(paragraphs([heading, helpers.imports_for(text), text], gap=1))


def _call_helpers(needs: ScriptNeeds, names: set[str]) -> Iterator[str]:
    if needs.source.approvals and names & {"find", "question_of"}:
        yield getsource(question_of).rstrip()
    if "find" in names:
        yield f"def find(question, asks):\n    return next(it for it in asks if {needs.question_of_it} == question)"
    if "asks_in" in names:
        yield ASKS_IN


def _surroundings(needs: ScriptNeeds, sending: Sending) -> Iterator[str]:
    if "runs_again" in needs.source.names:
        yield RUNS_AGAIN
    if "cache_key" in needs.source.names:
        key = f"({THREAD_ID}, arguments)" if needs.two_runs else "arguments"
        yield f"def cache_key(*arguments):\n    return repr({key})"
    if needs.logs_entries:
        yield "ledger = []"
    if needs.logs_replies:
        yield "replies = []"
    if needs.logs_replies and not sending.streams:
        method = ["def on_custom_event(self, name, data, **_):", *indent(needs.in_own_run(["replies.append(data)"]))]
        yield "\n".join(["class Listener(BaseCallbackHandler):", *indent(method)])


def _config(needs: ScriptNeeds, sending: Sending) -> str:
    """LangGraph's limits are lifted only for a case that may reach them."""
    config = {"configurable": mapping({"thread_id": thread_id(0)})}
    if needs.options["resuming"] == "strict":
        config[STRICT_RESUME] = "True"
    if needs.logs_replies and not sending.streams:
        config["callbacks"] = "[Listener()]"
    steps = len(needs.source.labels.steps)
    rounds = max(len(expected.points) for expected in needs.expected)
    if "StateGraph" in needs.source.names and rounds * (steps + _NODES_PER_ROUND) > _SMALLEST_RECURSION_LIMIT:
        config["recursion_limit"] = "10_000"
    if "task" in needs.source.names and not needs.options["async"] and rounds + steps > _SMALLEST_POOL:
        config["max_concurrency"] = "1000"
    return mapping(config)
