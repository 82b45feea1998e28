"""The reference engine's workloads, in FastGPT's format."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Final, NamedTuple, TypeAlias

from benchmarks.shapes import JOIN_LIMIT, JOIN_WIDTH, OUTER_STRIDE
from benchmarks.work import BODY_NODES, ITERATIONS, NODES, STOP

Json: TypeAlias = dict[str, Any]

_VARIABLES: Final = "VARIABLE_NODE_ID"
_DEFAULTS: Final = {"n": ("number", 0), "limit": ("number", 0), "who": ("string", "Ada")}


class Part(NamedTuple):
    """Some nodes, and the paths through them. A stop on a path is `node` or `node:branch`."""

    nodes: list[Json]
    paths: list[list[str]]


def _input(key: str, value: object, render: str = "input", value_type: str = "any") -> Json:
    return {"key": key, "value": value, "renderTypeList": [render], "valueType": value_type}


def _node(name: str, kind: str, inputs: Iterable[Json] = (), outputs: Iterable[str] = ()) -> Json:
    declared = [{"id": key, "key": key, "type": "static"} for key in outputs]
    return {"nodeId": name, "flowNodeType": kind, "inputs": list(inputs), "outputs": declared}


def _bump(name: str, source: str, output: str = "n") -> Json:
    return _node(name, "bump", [_input("n", [source, output], "reference")], ["n"])


def _if(name: str, left: list[str], operator: str, right: str | int | list[str]) -> Json:
    test = {"variable": left, "condition": operator, "value": right}
    arms = [{"condition": "AND", "list": [test | {"valueType": "reference"} if isinstance(right, list) else test]}]
    return _node(name, "ifElseNode", [_input("ifElseList", arms)], ["ifElseResult"])


def _update(name: str, key: str, item: Json) -> Json:
    return _node(name, "variableUpdate", [_input("updateList", [{"variable": [_VARIABLES, key], **item}])])


def _add(name: str, key: str, amount: int) -> Json:
    return _update(name, key, {"value": ["", amount], "numberOperator": "+", "valueType": "number"})


def _keep(source: str) -> Json:
    """Copies a node's count into the variable `n`."""
    return _update(f"keep-{source}", "n", {"value": [source, "n"], "renderType": "reference"})


def _in_line(nodes: list[Json]) -> Part:
    return Part(nodes, [[node["nodeId"] for node in nodes]])


def _chain(prefix: str, length: int, source: str, output: str) -> Part:
    names = [f"{prefix}{number}" for number in range(length)]
    return _in_line([_bump(names[0], source, output), *(_bump(name, before) for before, name in pairwise(names))])


def _loop(name: str, items: Sequence[int] | None, body: Part) -> Part:
    """A `loopRun`, conditional if it has no items. Its start node is `<name>-start`."""
    start = _node(f"{name}-start", "loopRunStart", [], ["currentItem", "currentIndex", "currentIteration"])
    nodes = [start, *body.nodes]
    children = [node["nodeId"] for node in nodes if node.setdefault("parentNodeId", name) == name]
    over = _input("loopRunMode", "conditional") if items is None else _input("loopRunInputArray", list(items))
    loop = _node(name, "loopRun", [over, _input("childrenNodeIdList", children)])
    return Part([loop, *nodes], [[name], [start["nodeId"], *body.paths[0]], *body.paths[1:]])


def _edge(source: str, target: str) -> Json:
    name, _, branch = source.partition(":")
    return {"source": name, "target": target.partition(":")[0], "sourceHandle": f"{name}-source-{branch or 'right'}"}


def _workflow(*parts: Part, variables: Iterable[str] = ("n",)) -> Json:
    """The parts one after another."""
    main = ["start", *(name for part in parts for name in part.paths[0])]
    paths = [main, *(path for part in parts for path in part.paths[1:])]
    return {
        "nodes": [_node("start", "workflowStart"), *(node for part in parts for node in part.nodes)],
        "edges": [_edge(*pair) for path in paths for pair in pairwise(path)],
        "chatConfig": {
            "variables": [
                {"key": key, "valueType": _DEFAULTS[key][0], "defaultValue": _DEFAULTS[key][1]} for key in variables
            ]
        },
    }


def _counting_loop(iterations: int) -> Part:
    """The items step by the body's length, so the nodes see 0, 1, 2 and so on."""
    body = _chain("node", BODY_NODES, "loop-start", "currentItem")
    return _loop("loop", range(0, iterations * BODY_NODES, BODY_NODES), body)


def straight(iterations: int) -> Json:
    return _workflow(_counting_loop(iterations))


def surrounded(nodes: int, iterations: int) -> Json:
    """The nodes around the loop run before it, so that their outputs are in its scope."""
    return _workflow(_chain("outer", nodes, _VARIABLES, "n"), _counting_loop(iterations))


def _until(limit: int, counter: list[str], body: Part, name: str = "again") -> Part:
    """A back edge, which is taken while the counter is under the limit."""
    main, *others = body.paths
    return Part([*body.nodes, _if(name, counter, "lessThan", limit)], [[*main, f"{name}:IF", main[0]], *others])


def loop() -> Json:
    """The first node reads the last one's count, which is missing in the first pass."""
    last = f"node{BODY_NODES - 1}"
    return _workflow(_until(NODES, [last, "n"], _chain("node", BODY_NODES, last, "n")))


def loop_run() -> Json:
    """The same work in a conditional `loopRun`, which also writes a row for each iteration and its start node."""
    last = f"node{BODY_NODES - 1}"
    body = _chain("node", BODY_NODES, last, "n")
    ending = [_if("done", [last, "n"], "greaterThanOrEqualTo", NODES), _node("break", "loopRunBreak")]
    return _workflow(_loop("loop", None, Part([*body.nodes, *ending], [[*body.paths[0], "done:IF", "break"]])))


def branches() -> Json:
    """Each arm hands its count to the join in a variable."""
    high, low = (_in_line([*_chain(arm, 2, "first", "n").nodes, _keep(f"{arm}1")]) for arm in ("high", "low"))
    join = _chain("join", 2, _VARIABLES, "n")
    test = _if("test", ["first", "n"], "greaterThan", NODES // 2)
    nodes = [_bump("first", "join1"), test, *high.nodes, *low.nodes, *join.nodes]
    paths = [["first", "test:IF", *high.paths[0], *join.paths[0]], ["test:ELSE", *low.paths[0], "join0"]]
    return _workflow(_until(NODES, ["join1", "n"], Part(nodes, paths)))


def nested() -> Json:
    """The format has no remainder, so the outer loop moves the inner one's limit."""
    outer, inner = (_chain(name, BODY_NODES, _VARIABLES, "n") for name in ("outer", "inner"))
    test = _if("test", [_VARIABLES, "n"], "lessThan", [_VARIABLES, "limit"])
    kept = [_keep(part.paths[0][-1]) for part in (outer, inner)]
    body = _in_line([_add("raise", "limit", OUTER_STRIDE), *outer.nodes, kept[0], *inner.nodes, kept[1]])
    paths = [[*body.paths[0], "test:ELSE"], ["test:IF", "inner0"]]
    return _workflow(_until(NODES, [_VARIABLES, "n"], Part([*body.nodes, test], paths)), variables=("n", "limit"))


def wide_join() -> Json:
    arms = [_bump(f"arm{number}", "fork") for number in range(JOIN_WIDTH)]
    nodes = [_bump("fork", "join"), *arms, _bump("join", "arm0")]
    return _workflow(_until(JOIN_LIMIT, ["join", "n"], Part(nodes, [["fork", arm["nodeId"], "join"] for arm in arms])))


def templates() -> Json:
    template = _input("system_textareaInput", "Item {{n}} is for {{who}}.", value_type="string")
    nodes = [_node(f"text{number}", "textEditor", [template], ["system_text"]) for number in range(BODY_NODES)]
    body = _in_line([*nodes, _add("count", "n", 1)])
    return _workflow(_until(ITERATIONS, [_VARIABLES, "n"], body), variables=("n", "who"))


def updates() -> Json:
    nodes = [_add(f"node{number}", "n", 1) for number in range(BODY_NODES)]
    return _workflow(_until(NODES, [_VARIABLES, "n"], _in_line(nodes)))


def _ask() -> Json:
    return _node("ask", "formInput", [_input("userInputForms", [{"key": "answer"}])], ["answer"])


def asking_again() -> Json:
    """The peers' graph: a form, a count and a test, with a back edge that is taken until the answer is `STOP`."""
    nodes = [_ask(), _add("count", "n", 1), _if("test", ["ask", "answer"], "equalTo", STOP)]
    return _workflow(Part(nodes, [["ask", "count", "test:ELSE", "ask"]]))


def asking(depth: int = 1) -> Json:
    """A conditional loop round a form, inside `depth - 1` more loops. On `STOP`, it keeps the count and breaks."""
    nodes = [
        _ask(),
        _if("test", ["ask", "answer"], "equalTo", STOP),
        _update("count", "n", {"value": ["loop-start", "currentIteration"], "renderType": "reference"}),
        _node("break", "loopRunBreak"),
    ]
    part = _loop("loop", None, Part(nodes, [["ask", "test:IF", "count", "break"]]))
    for level in range(1, depth):
        part = _loop(f"outer{level}", [0], part)
    return _workflow(part)


def forms(nodes: int) -> Json:
    """A loop in which every fifth node is a form, and the others reply."""
    inputs = [_input("userInputForms", [{"key": "answer", "type": "input", "valueType": "string"}])]
    body = [
        _node(f"ask{number}", "formInput", inputs, ["answer"])
        if number % 5 == 0
        else _node(f"reply{number}", "answerNode", [_input("text", "{{$loop-start.currentItem$}}")])
        for number in range(nodes)
    ]
    return _workflow(_loop("loop", [1, 2], _in_line(body)))
