"""Writes a conversation as the calls that session.mjs makes for it, one after the other."""

import json
from dataclasses import dataclass
from typing import Final, assert_never

from loopcheck.adapters.mastra.dialect import RESOURCE_ID, MastraDialect
from loopcheck.adapters.mastra.javascript import block, literal, member, object_of
from loopcheck.contract.claims import Replied, Said
from loopcheck.contract.conversation import Begin, Respond, Restore
from loopcheck.contract.reproduction import Reproduction
from loopcheck_strategies.workflow import Parallel

# A step's id ends in a digit, so it cannot be one of these.
RUNS: Final = ("run", "otherRun")
RESULTS: Final = ("result", "otherResult")
_TABLES: Final = ["workflows", "workflowRunHeaders", "workflowRunEntries"]


@dataclass(frozen=True)
class MastraCall:
    """One request: the statements that prepare it, and the promise of its result."""

    run: int
    before: list[str]
    promise: str


def calls_of(reproduction: Reproduction, dialect: MastraDialect, *, keeps_variables: bool) -> list[MastraCall]:
    ids = iter([sent.id for request in reproduction.requests for sent in request.deliveries])
    restores = any(isinstance(action, Restore) for action in reproduction.plain_conversation())
    renews = dialect.chose("run_object", "new")
    calls: list[MastraCall] = []
    before: list[str] = []
    live: set[int] = set()
    for action in reproduction.plain_conversation():
        match action:
            case Restore():
                before, live = ["await restart();"], set()
                continue
            case Begin():
                owner = literal({"resourceId": RESOURCE_ID}) if dialect.chose("extra", "resource-id") else ""
                keyword = "let" if restores or renews else "const"
                before.append(f"{keyword} {RUNS[action.run]} = await main.createRun({owner});")
                arguments = {"inputData": "{}"} | (_variables(reproduction, dialect) if keeps_variables else {})
            case Respond():
                if renews or action.run not in live:
                    before.append(f"{RUNS[action.run]} = await main.createRun({{ runId: {RUNS[action.run]}.runId }});")
                id_ = next(ids)
                address = {} if action.bare else _address(id_ or "{}", action.run, reproduction, dialect)
                arguments = address | {"resumeData": literal(action.answers[0].value)}
            case _:
                assert_never(action)
        calls.append(MastraCall(action.run, before, _promise(action, arguments, reproduction, dialect)))
        before = []
        live.add(action.run)
    return calls


def suspended_paths(run: int, dialect: MastraDialect) -> str:
    return f"await suspendedPaths({RUNS[run]})" if dialect.uses_state_reader else f"{RESULTS[run]}.suspended"


def helpers(dialect: MastraDialect) -> dict[str, str]:
    """The definitions that calls may use, by name."""
    return {
        "restart": _restart(dialect),
        "suspendedPaths": block(
            "async function suspendedPaths({ runId }) {",
            [
                "const reader = createWorkflowStateReader(await main.getWorkflowRunById(runId));",
                "return reader.getSuspendedSteps().map(({ path }) => path);",
            ],
        ),
        "outputWriter": "const outputWriter = async (chunk) => void chunks.push(chunk);",
        "drained": block(
            "async function drained(stream) {", ["await Array.fromAsync(stream.fullStream);", "return stream.result;"]
        ),
        "collected": block(
            "async function collected(stream) {",
            ["chunks.push(...(await Array.fromAsync(stream.fullStream)));", "return stream.result;"],
        ),
    }


def _restart(dialect: MastraDialect) -> str:
    store = 'await storage.getStore("workflows")'
    if dialect.uses_tables:
        saving = f"const {{ db }} = {store};"
        row = [
            "const dates = row.createdAt && { createdAt: row.createdAt, updatedAt: row.updatedAt };",
            "store.db[table].set(key, Object.assign(JSON.parse(JSON.stringify(row)), dates));",
        ]
        table = block("for (const [key, row] of db[table]) {", row)
        loading = [f"const store = {store};", block(f"for (const table of {literal(_TABLES)}) {{", [table])]
    else:
        saving = f"const {{ runs }} = await ({store}).listWorkflowRuns({{}});"
        rows = "for (const { createdAt, updatedAt, ...row } of JSON.parse(JSON.stringify(runs))) {"
        loading = [block(rows, [f"await ({store}).persistWorkflowSnapshot(row);"])]
    boot = "({ main } = await boot(storage));" if dialect.engine == "evented" else "main = boot(storage);"
    statements = [saving, "storage = new InMemoryStore();", boot, *loading]
    comment = "// Only the stored rows remain, passed through JSON as in a database."
    return block(f"{comment}\nasync function restart() {{", statements)


def _variables(reproduction: Reproduction, dialect: MastraDialect) -> dict[str, str]:
    variables = reproduction.workflow.variables
    if dialect.chose("variables", "request-context"):
        return {"requestContext": f"new RequestContext({literal([list(pair) for pair in variables.items()])})"}
    return {"initialState": literal(variables)}


def _address(id_: str, run: int, reproduction: Reproduction, dialect: MastraDialect) -> dict[str, str]:
    address = {name: literal(value) for name, value in json.loads(id_).items() if name != "ask"}
    if not (under := address.pop("under", None)):
        return address
    several = any(isinstance(step, Parallel) for step in reproduction.workflow.body)
    choice = f".find(([id]) => id === {under})" if several else "[0]"
    return {"step": member(suspended_paths(run, dialect), choice)} | address


def _promise(
    action: Begin | Respond, arguments: dict[str, str], reproduction: Reproduction, dialect: MastraDialect
) -> str:
    run, starts = RUNS[action.run], isinstance(action, Begin)
    listens = isinstance(reproduction.claim, Replied | Said) and reproduction.claim.run == action.run
    if dialect.chose("api", "stream") and "label" not in arguments:
        stream = f"{run}.{'stream' if starts else 'resumeStream'}({object_of(arguments)})"
        return f"{'collected' if listens else 'drained'}({stream})"
    writer = {"outputWriter": "outputWriter"} if listens else {}
    return f"{run}.{'start' if starts else 'resume'}({object_of(arguments | writer)})"
