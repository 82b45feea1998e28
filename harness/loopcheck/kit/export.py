"""Turns the source of a `ClientAdapter` into a script that runs without loopcheck."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import Final, assert_never

from loopcheck.contract import claims
from loopcheck.contract.conversation import Begin, Listed, Place, Respond, Restore
from loopcheck.contract.reproduction import Reproduction
from loopcheck.errors import UsageError
from loopcheck.kit.native_script import docstring, formatted
from loopcheck.kit.source import indent, listed
from loopcheck_strategies.workflow import Const, Task, Workflow

_HANG_SECONDS: Final = 20
_HELPERS: Final = '''
class Failure(Exception):
    pass


class StepFailed(Exception):
    pass


def places(reply):
    """Each open ask with its lane."""
    return [[part for part in label if isinstance(part, str)] for _, label in reply["asks"]]


def id_of(place, reply):
    assert place in places(reply), (place, reply)
    return reply["asks"][places(reply).index(place)][0]
'''


def reads_ledger(claim: claims.Claim) -> bool:
    return isinstance(claim, claims.Recorded | claims.Totals) or (
        isinstance(claim, claims.Survives) and claim.reading_record
    )


def script(reproduction: Reproduction, source: str, engine: str) -> str:
    claim, tree = reproduction.claim, ast.parse(source)
    client = next(node for node in tree.body if isinstance(node, ast.ClassDef) and node.name == "Client")
    methods = {node.name: node for node in client.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
    lines = _Main(reproduction, {name: isinstance(it, ast.AsyncFunctionDef) for name, it in methods.items()}).lines()
    logs = any(re.search(r"\bran\b", line) for line in lines)
    hangs = isinstance(claim, claims.Survives) and claim.hangs
    parts = [
        docstring(f"{engine}: {reproduction.sentence}"),
        f"import asyncio\n{source}",
        _HELPERS,
        "ran = []" * logs,
        _work(reproduction.workflow, logs),
        "\n".join(["async def main():", *indent(lines)]),
        f"asyncio.run({f'asyncio.wait_for(main(), {_HANG_SECONDS})' if hangs else 'main()'})\n",
    ]
    return formatted(_without_unused("\n\n".join(parts)))


def _work(workflow: Workflow, logs: bool) -> str:
    body = ["ran.append(([step, *lane], saw))"] * logs
    for task in workflow.steps():
        if isinstance(task, Task) and task.output != Const("done"):
            output = (
                repr(task.output.value) if isinstance(task.output, Const) else f"saw[{task.reads.index(task.output)}]"
            )
            body += [f"if step == {task.id!r}:", f"    return {output}"]
    body.append("return 'done'")
    return "\n".join(["def work(step, saw, lane=()):", *indent(body)])


def _without_unused(source: str) -> str:
    """Drops the plain functions, classes and methods of `Client` that nothing names."""
    while True:
        tree = ast.parse(source)
        named = {getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(tree)}
        methods = (
            it for node in tree.body if isinstance(node, ast.ClassDef) and node.name == "Client" for it in node.body
        )
        unused = {
            line
            for node in (*tree.body, *methods)
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
            and not (node.decorator_list or node.name in named or node.name.startswith("__"))
            for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
        }
        if not unused:
            return source
        source = "\n".join(line for number, line in enumerate(source.split("\n"), 1) if number not in unused)


def _place(place: Place) -> list[str]:
    return [place.step, *place.lane]


def _places(places: Iterable[Place]) -> list[list[str]]:
    return list(map(_place, places))


def _id(ask: Listed) -> str:
    return f"id_of({_place(ask.place)!r}, reply{ask.action})"


class _Main:
    def __init__(self, reproduction: Reproduction, is_async: dict[str, bool]) -> None:
        self._actions, self._claim = reproduction.plain_conversation(), reproduction.claim
        self._is_async = is_async
        self._own = [
            n for n, it in enumerate(self._actions) if not isinstance(it, Restore) and it.run == self._claim.run
        ]

    def lines(self) -> list[str]:
        assertion = self._assertion(f"reply{self._own[-1]}")
        lines = ["client = Client()", *self._calls(any(re.search(r"\bran\b", it) for it in assertion)), *assertion]
        names = re.findall(r"\breply\d+\b", "\n".join(lines))
        return [re.sub(r"^(reply\d+) = ", lambda found: found[0] * (names.count(found[1]) > 1), it) for it in lines]

    def _call(self, method: str, *arguments: str) -> str:
        return f"{'await ' * self._is_async[method]}client.{method}({', '.join(arguments)})"

    def _calls(self, logs: bool) -> Iterator[str]:
        for number, action in enumerate(self._actions):
            match action:
                case Restore():
                    yield f"saved = {self._call('save')}"
                    yield from [self._call("close")] if "close" in self._is_async else []
                    yield from ("client = Client()", self._call("load", "saved"))
                    continue
                case Begin():
                    call = self._call("start", f"'run{action.run + 1}'")
                case Respond():
                    answers = (f"({None if action.bare else _id(it.ask)}, {it.value!r})" for it in action.answers)
                    call = self._call("answer", f"'run{action.run + 1}'", listed(answers))
                case _:
                    assert_never(action)
            is_other = logs and number not in self._own
            if is_other or (isinstance(self._claim, claims.Unchanged) and number == self._own[-1]):
                yield "before = len(ran)"
            yield f"reply{number} = {call}"
            if is_other:
                yield "del ran[before:]  # Only the other run's tasks count."

    def _assertion(self, last: str) -> list[str]:  # noqa: C901 (one arm for each kind)
        claim = self._claim
        ledger = f"ledger = {self._call('ledger', repr(f'run{claim.run + 1}'))}" if reads_ledger(claim) else ""
        sent = f"sent = [it for reply in {listed(f'reply{n}' for n in self._own)} for it in reply['replies']]"
        match claim:
            case claims.Saw():
                got, wanted = f"seen[{claim.nth}]", repr(claim.value)
                if claim.by_type:  # As text, 0 differs from 0.0 and from False.
                    got, wanted = f"repr({got})", repr(wanted)
                seen = f"seen = [saw[{claim.slot}] for task, saw in ran if task == {_place(claim.task)!r}]"
                return [seen, f"assert {got} == {wanted}, seen"]
            case claims.Ran():
                among = "" if claim.among is None else f" if task in {_places(claim.among)!r}"
                wanted = repr(_places(claim.tasks)) + ("" if claim.complete else "[: len(tasks)]")
                return [f"tasks = [task for task, _ in ran{among}]", f"assert tasks == {wanted}, tasks"]
            case claims.Waits():
                asks = f"it for it in places({last}) if it not in {_places(claim.perhaps)!r}"
                sure = f"sorted({asks if claim.perhaps else f'places({last})'}) == {sorted(_places(claim.asks))!r}"
                return [f"assert {last}['status'] == 'paused' and {last}['asks'] and {sure}, {last}"]
            case claims.Ended():
                return [f"assert {last}['status'] == {claim.status!r}, {last}"]
            case claims.DistinctIds():
                ids = listed([*map(_id, claim.spent), f"*(key for key, _ in {last}['asks'])"])
                return [f"ids = {ids}", "assert len(set(ids)) == len(ids), ids"]
            case claims.KeepsId():
                return [f"assert {_id(claim.ask)} == id_of({_place(claim.ask.place)!r}, {last}), {last}"]
            case claims.Unchanged():
                old, new = (f"({it}['status'], set(map(str, {it}['asks'])))" for it in (f"reply{claim.before}", last))
                return [
                    f"assert len(ran) == before and not {last}.get('replies'), (ran, {last})",
                    f"assert {last}['status'] == 'refused' or {new} == {old}, {last}",
                ]
            case claims.Survives() if "--max-memory" in claim.error:
                raise UsageError("a script has no memory cap, so it is not safe to run")
            case claims.Survives():
                return [ledger] if ledger else []
            case claims.Said():
                said = f"said = [it for it in sent if it in {list(claim.among)!r}]"
                return [sent, said, f"assert said == {list(claim.replies)!r}[: len(said)], sent"]
            case claims.Replied():
                return [sent, f"assert sent.count({claim.reply!r}) == {claim.times}, sent"]
            case claims.Recorded():
                row = [claim.step, list(map(list, claim.path))]
                return [ledger, f"assert [list(row[:2]) for row in ledger].count({row!r}) == {claim.times}, ledger"]
            case claims.Totals(unit="points"):
                within = f"path[: {len(claim.path)}] == {list(map(list, claim.path))!r}"
                return [
                    ledger,
                    f"assert sum(points for _, path, points in ledger if {within}) == {claim.value}, ledger",
                ]
            case claims.Totals() | claims.Counts() | claims.Holds() | claims.Shows():
                raise UsageError("a ledger holds only steps and points")
            case claims.RanWithin():
                raise UsageError("this adapter cannot export a claim about work that may be done again")
            case _:
                assert_never(claim)
