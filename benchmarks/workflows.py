"""The reference engine's workloads, in FastGPT's format."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Final, NamedTuple, TypeAlias

from benchmarks.work import BODY_NODES, ITERATIONS, STOP

Json: TypeAlias = dict[str, Any]

JOIN_WIDTH: Final = 48
JOIN_ITERATIONS: Final = 10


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


def _if(name: str, left: list[str], operator: str, right: str) -> Json:
    arms = [{"condition": "AND", "list": [{"variable": left, "condition": operator, "value": right}]}]
    return _node(name, "ifElseNode", [_input("ifElseList", arms)], ["ifElseResult"])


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


def _workflow(*parts: Part) -> Json:
    """The parts one after another."""
    main = ["start", *(name for part in parts for name in part.paths[0])]
    paths = [main, *(path for part in parts for path in part.paths[1:])]
    return {
        "nodes": [_node("start", "workflowStart"), *(node for part in parts for node in part.nodes)],
        "edges": [_edge(*pair) for path in paths for pair in pairwise(path)],
        "chatConfig": {"variables": [{"key": "n", "valueType": "number", "defaultValue": 0}]},
    }


def _counting_loop(iterations: int) -> Part:
    """The items step by the body's length, so the nodes see 0, 1, 2 and so on, as in a peer's state."""
    body = _chain("node", BODY_NODES, "loop-start", "currentItem")
    return _loop("loop", range(0, iterations * BODY_NODES, BODY_NODES), body)


def straight(iterations: int = ITERATIONS) -> Json:
    return _workflow(_counting_loop(iterations))


def surrounded(nodes: int, iterations: int) -> Json:
    """The nodes around the loop run before it, so that their outputs are in its scope."""
    return _workflow(_chain("outer", nodes, "VARIABLE_NODE_ID", "n"), _counting_loop(iterations))


def branches() -> Json:
    """Five nodes run in each iteration, and two are skipped. Each arm is taken in half of the iterations."""
    test = _if("test", ["first", "n"], "greaterThan", str(ITERATIONS // 2))
    high, low = (_chain(arm, 2, "first", "n") for arm in ("high", "low"))
    nodes = [_bump("first", "loop-start", "currentItem"), test, *high.nodes, *low.nodes, _bump("join", "first")]
    paths = [["first", "test:IF", *high.paths[0], "join"], ["test:ELSE", *low.paths[0], "join"]]
    return _workflow(_loop("loop", range(ITERATIONS), Part(nodes, paths)))


def nested() -> Json:
    return _workflow(_loop("outer", range(10), _counting_loop(ITERATIONS // 10)))


def wide_join() -> Json:
    arms = [_bump(f"arm{number}", "fork") for number in range(JOIN_WIDTH)]
    nodes = [_bump("fork", "loop-start", "currentItem"), *arms, _bump("join", "arm0")]
    body = Part(nodes, [["fork", arm["nodeId"], "join"] for arm in arms])
    return _workflow(_loop("loop", range(JOIN_ITERATIONS), body))


def templates() -> Json:
    template = _input("system_textareaInput", "Item {{$loop-start.currentItem$}} has {{n}}.", value_type="string")
    nodes = [_node(f"text{number}", "textEditor", [template], ["system_text"]) for number in range(BODY_NODES)]
    return _workflow(_loop("loop", range(ITERATIONS), _in_line(nodes)))


def updates() -> Json:
    add = {"variable": ["VARIABLE_NODE_ID", "n"], "value": ["", 1], "numberOperator": "+"}
    inputs = [_input("updateList", [{**add, "valueType": "number", "renderType": "input"}])]
    nodes = [_node(f"add{number}", "variableUpdate", inputs) for number in range(BODY_NODES)]
    return _workflow(_loop("loop", range(ITERATIONS), _in_line(nodes)))


def asking(depth: int = 1) -> Json:
    """A conditional loop round a form, inside `depth - 1` more loops. On `STOP`, it replies and breaks."""
    nodes = [
        _node("ask", "formInput", [_input("userInputForms", [{"key": "answer"}])], ["answer"]),
        _if("test", ["ask", "answer"], "equalTo", STOP),
        _node("reply", "answerNode", [_input("text", "{{$loop-start.currentIteration$}} {{$ask.answer$}}")]),
        _node("break", "loopRunBreak"),
    ]
    part = _loop("loop", None, Part(nodes, [["ask", "test:IF", "reply", "break"]]))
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
