"""Nodes, outputs and variables as the editor shows them."""

import json
import re
from collections import Counter
from typing import Any, Final

from loopcheck_engine import Ask, Node, Program

_TRANSLATION_KEY: Final = re.compile(r"[a-z_]+:(?:\w+\.)*(\w+)", re.ASCII)


def quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def readable(name: str) -> str:
    """An export may hold a key of FastGPT's translations, such as `common:core.module.template.work_start`."""
    key = _TRANSLATION_KEY.fullmatch(name)
    return key[1].replace("_", " ").capitalize() if key else " ".join(name.split())


def node_name(node_id: str, name: str) -> str:
    """The name on the canvas, and the id where it differs, since names need not be unique."""
    return " ".join((node_id if name == node_id else f"{readable(name)} [{node_id}]").split())


def stand_ins(program: Program) -> list[Node]:
    return [node for node in program.nodes() if node.is_service]


class Names:
    def __init__(self, program: Program, *, with_ids: bool = False) -> None:
        """Otherwise an id is shown only where two nodes have one name."""
        self._nodes: dict[str, Node] = {}
        for node in program.nodes():
            self._nodes.setdefault(node.id, node)
        self._uses = Counter(readable(node.name) for node in self._nodes.values())
        self._variables = program.main.variables
        self._with_ids = with_ids

    def of(self, node_id: str) -> str:
        if (node := self._nodes.get(node_id)) is None:
            return node_id
        is_enough = not self._with_ids and self._uses[readable(node.name)] == 1
        return readable(node.name) if is_enough else node_name(node.id, node.name)

    def of_ask(self, ask: Ask) -> str:
        around = [self.of(step.node) + (f", iteration {step.iteration}" if step.iteration else "") for step in ask.via]
        return self.of(ask.node) + (f" (in {' > '.join(around)})" if around else "")

    def of_output(self, place: str) -> str:
        node_id, _, key = place.rpartition(".")
        outputs = self._nodes[node_id].declared_outputs.values() if node_id in self._nodes else ()
        label = next((output.get("label") for output in outputs if output["key"] == key), None)
        return f"{self.of(node_id)}.{readable(str(label or key))}"

    def of_variable(self, key: str) -> str:
        return readable(next((one.label for one in self._variables.values() if one.key == key), "") or key)
