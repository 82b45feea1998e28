"""Writes a claim as one assertion, with what it needs to see."""

from dataclasses import dataclass, field, replace
from typing import Final, assert_never

from loopcheck.adapters.mastra.addresses import concurrent_asks, label_of
from loopcheck.adapters.mastra.dialect import RESOURCE_ID, MastraDialect
from loopcheck.adapters.mastra.export.calls import RESULTS, RUNS, suspended_paths
from loopcheck.adapters.mastra.javascript import block, literal, member
from loopcheck.contract import claims
from loopcheck.contract.conversation import Place
from loopcheck.contract.reproduction import Reproduction
from loopcheck.errors import AdapterError, UsageError

_HANG_MILLISECONDS: Final = 3000
_REPLY_IN: Final = "const replyIn = (chunk) => chunk && (chunk.reply ?? replyIn(chunk.payload?.output));"
# What session.mjs says when it finds something wrong itself, as against what Mastra throws.
_INPUT_CHANGED: Final = "on resume, inputData differs"
_STILL_SUSPENDED: Final = "a step is stored as suspended"
_PAYLOAD_LOST: Final = "has lost its suspend payload"
_RESOURCE_ID_LOST: Final = "has lost its resourceId"


@dataclass(frozen=True)
class MastraCheck:
    after: list[str] = field(default_factory=list)
    """The statements that follow the last call."""
    setup: list[str] = field(default_factory=list)
    in_task: str | None = None
    """What a task of the claim's run does, to be seen."""
    compares_inputs: bool = False
    before_last: list[str] = field(default_factory=list)
    around_last: str | None = None
    """A statement that takes the last call's promise as `{}`, if the assertion is about that call itself."""


def check_of(reproduction: Reproduction, dialect: MastraDialect) -> MastraCheck:  # noqa: C901 (one arm for each kind)
    claim = reproduction.claim
    if _INPUT_CHANGED in reproduction.sentence:
        compare = block("function compareInputs(now, then) {", ["if (now !== then) changed.push({ now, then });"])
        return MastraCheck(["assert.deepEqual(changed, []);"], ["const changed = [];", compare], compares_inputs=True)
    match claim:
        case claims.Saw():
            return _saw(claim)
        case claims.Ran():
            return _ran(claim)
        case claims.Ended():
            return _status(claim.run, "success" if claim.status == "done" else "failed")
        case claims.Waits():
            return _waits(claim, reproduction, dialect)
        case claims.DistinctIds():
            paths = member(suspended_paths(claim.run, dialect), ".map(String)")
            return MastraCheck([f"const paths = {paths};", "assert.deepEqual(paths, [...new Set(paths)]);"])
        case claims.KeepsId():
            listed = f"assert.ok(waiting.includes({literal(_label(claim.ask.place))}));"
            return MastraCheck([*_waiting(claim.run, reproduction, dialect), listed])
        case claims.Survives():
            return _survives(claim, dialect)
        case claims.Replied():
            return _replied(claim)
        case claims.Recorded():
            return _recorded(claim)
        case claims.Counts():
            return _stored_as(claim.run, "running", int(claim.value))
        case claims.Said():
            return _said(claim)
        case claims.Shows():
            return _shows(claim, reproduction, dialect)
        case claims.Unchanged() | claims.Totals() | claims.Holds():
            raise AdapterError(f"the Mastra adapter declares nothing that could break a claim of kind {claim.kind}")
        case claims.RanWithin():
            raise UsageError("this adapter cannot export a claim about work that may be done again")
        case _:
            assert_never(claim)


def _label(place: Place) -> str:
    return label_of(place.step, place.lane)


def _stored(run: int) -> str:
    return f"const {{ steps }} = await main.getWorkflowRunById({RUNS[run]}.runId);"


def _stored_as(run: int, status: str, times: int) -> MastraCheck:
    found = f"const {status} = Object.values(steps).flat().filter((step) => step?.status === {literal(status)});"
    return MastraCheck([_stored(run), found, f"assert.equal({status}.length, {times});"])


def _status(run: int, status: str) -> MastraCheck:
    return MastraCheck([f"assert.equal({RESULTS[run]}.status, {literal(status)}, {RESULTS[run]}.error?.message);"])


def _saw(claim: claims.Saw) -> MastraCheck:
    name = '[id, ...lane].join("/")' if claim.task.lane else "id"
    value = f"structuredClone(saw[{claim.slot}])" if isinstance(claim.value, list | dict) else f"saw[{claim.slot}]"
    return MastraCheck(
        [f"assert.deepEqual(seen[{claim.nth}], {literal(claim.value)});"],
        ["const seen = [];"],
        f"if ({name} === {literal(_label(claim.task))}) seen.push({value});",
    )


def _ran(claim: claims.Ran) -> MastraCheck:
    name = '[id, ...lane].join("/")' if claim.among or any(task.lane for task in claim.tasks) else "id"
    due = literal([_label(task) for task in claim.tasks])
    after, ran = [], "ran"
    if claim.among is not None:
        among = literal([_label(task) for task in claim.among])
        after, ran = [f"const relevant = ran.filter((name) => {among}.includes(name));"], "relevant"
    so_far = "" if claim.complete or not claim.tasks else f".slice(0, {ran}.length)"
    return MastraCheck([*after, f"assert.deepEqual({ran}, {due}{so_far});"], ["const ran = [];"], f"ran.push({name});")


def _waits(claim: claims.Waits, reproduction: Reproduction, dialect: MastraDialect) -> MastraCheck:
    # The human answers as long as anything is listed, so after the very last request nothing was.
    if reproduction.diverges_at == len(reproduction.requests) - 1 and "lists none" not in reproduction.sentence:
        return _status(claim.run, "suspended")
    due, perhaps = (literal(sorted(map(_label, places))) for places in (claim.asks, claim.perhaps))
    if not claim.perhaps:
        assertion = [f"assert.deepEqual(waiting.sort(), {due});"]
    else:
        assertion = [
            f"const others = waiting.filter((ask) => !{perhaps}.includes(ask));",
            f"assert.deepEqual(waiting.length && others.sort(), {due});",
        ]
    return MastraCheck([*_waiting(claim.run, reproduction, dialect), *assertion])


def _payloads(run: int, dialect: MastraDialect, *, of_iterations: bool = False) -> list[str]:
    """Statements that define `payloads`, what the suspended steps passed to `suspend`."""
    result = RESULTS[run]
    steps = [f"const {{ steps }} = {result};"]
    if dialect.uses_state_reader:
        steps = [_stored(run)]
    elif dialect.uses_tables:
        steps = [f"const steps = await {result}.steps();"]
    suspended = f"const suspended = {member(suspended_paths(run, dialect), '?.map(([id]) => steps[id])')} ?? [];"
    if not of_iterations:
        return [*steps, suspended, "const payloads = suspended.map((step) => step.suspendPayload);"]
    iterations = "step.output" if dialect.engine == "evented" else "step.suspendPayload.__workflow_meta?.foreachOutput"
    each = [
        f"const iterations = [{iterations}].flat();",
        'const open = iterations.filter((one) => one?.status === "suspended" && one.suspendPayload?.ask);',
        "return (open.length ? open : [step]).map((one) => one.suspendPayload);",
    ]
    return [*steps, suspended, block("const payloads = suspended.flatMap((step) => {", each, "});")]


def _waiting(run: int, reproduction: Reproduction, dialect: MastraDialect) -> list[str]:
    """Statements that define `waiting`, the labels of the listed asks."""
    payloads = _payloads(run, dialect, of_iterations=bool(concurrent_asks(reproduction.workflow)))
    in_lanes = any(ask.lane for expected in reproduction.expected for ask in expected.asks)
    label = '({ ask, lane = [] }) => [ask, ...lane].join("/")' if in_lanes else "({ ask }) => ask"
    return [*payloads, f"const waiting = payloads.map({label});"]


def _survives(claim: claims.Survives, dialect: MastraDialect) -> MastraCheck:
    run = RUNS[claim.run]
    reading = f"main.getWorkflowRunById({run}.runId)"
    if claim.hangs:
        timer = f'const timer = setTimeout(() => assert.fail("the call hangs"), {_HANG_MILLISECONDS});'
        after = [*([f"await {reading};"] if claim.reading_record else []), "clearTimeout(timer);"]
        return MastraCheck(after, before_last=[timer])
    if _RESOURCE_ID_LOST in claim.error:
        return MastraCheck(
            [
                'const { runs } = await (await storage.getStore("workflows")).listWorkflowRuns({});',
                f"const owners = runs.filter((row) => row.runId === {run}.runId).map((row) => row.resourceId);",
                f"assert.deepEqual(owners, Array(owners.length).fill({literal(RESOURCE_ID)}));",
            ]
        )
    if _STILL_SUSPENDED in claim.error:
        return _stored_as(claim.run, "suspended", 0)
    if _PAYLOAD_LOST in claim.error:
        kept = "assert.deepEqual(payloads.filter((payload) => !payload?.ask), []);"
        return MastraCheck([*_payloads(claim.run, dialect), kept])
    if claim.reading_record:
        return MastraCheck([f"await assert.doesNotReject({reading});"])
    if dialect.uses_state_reader:
        return MastraCheck(around_last=f"await assert.doesNotReject({{}}.then(() => suspendedPaths({run})));")
    return MastraCheck(around_last="await assert.doesNotReject({});")


def _shows(claim: claims.Shows, reproduction: Reproduction, dialect: MastraDialect) -> MastraCheck:
    stored = replace(dialect, options={**dialect.options, "listing": "state-reader"})
    that = replace(claim.that, reading_record=True) if isinstance(claim.that, claims.Survives) else claim.that
    check = check_of(replace(reproduction, claim=that, diverges_at=None), stored)
    return replace(check, after=[*(["await restart();"] if claim.restored else []), *check.after])


def _said(claim: claims.Said) -> MastraCheck:
    said = f"const said = chunks.map(replyIn).filter((reply) => {literal(list(claim.among))}.includes(reply));"
    assertion = f"assert.deepEqual(said, {literal(list(claim.replies))}.slice(0, said.length));"
    return MastraCheck([_REPLY_IN, said, assertion], ["const chunks = [];"])


def _replied(claim: claims.Replied) -> MastraCheck:
    return MastraCheck(
        [
            _REPLY_IN,
            f"const replies = chunks.filter((chunk) => replyIn(chunk) === {literal(claim.reply)});",
            f"assert.equal(replies.length, {claim.times});",
        ],
        ["const chunks = [];"],
    )


def _recorded(claim: claims.Recorded) -> MastraCheck:
    """A stored step's key is such as `each1[0].call1_sub1.call1_task1`."""
    parts = ["^", *(rf"{loop}\[{index}\]" for loop, index in claim.path), f"{claim.step}$"]
    return MastraCheck(
        [
            _stored(claim.run),
            f"const pattern = /{'[^[]*'.join(parts)}/;",
            "const stored = Object.keys(steps).flatMap((key) => (pattern.test(key) ? steps[key] : []));",
            f'assert.equal(stored.filter((step) => step?.status === "success").length, {claim.times});',
        ]
    )
