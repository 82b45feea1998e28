"""What the handlers of asks and containers need, worked out when the workflow is loaded."""

from collections.abc import Callable, Iterator
from functools import cached_property

from .errors import WorkflowError
from .frame import Getter, ValueScope
from .program import VARIABLES, Json, Node
from .references import Linker, is_pair
from .shapes import expect, objects, optional


class AskPlan:
    nests = False

    def __init__(self, node: Node, linker: Linker) -> None:
        self.description = linker.input(node, "description") if "description" in node.inputs else None
        is_form = node.kind == "formInput"
        self.type = "userInput" if is_form else "userSelect"
        key = "userInputForms" if is_form else "userSelectOptions"
        choices = objects(node.literal(key), key)
        keys = tuple([expect(choice.get("key"), str, f"each key in {key}") for choice in choices])
        self.form, self.options = (choices, []) if is_form else ([], choices)
        if not is_form:
            node.branches = keys


class BodyPlan:
    """A container with a body in the same graph."""

    nests = True
    array_key = "loopInputArray"
    type = "loopInteractive"

    def __init__(self, node: Node, linker: Linker) -> None:
        assert node.start is not None
        self.start = node.start
        self.children = node.children
        self.items = linker.input(node, self.array_key)

    @cached_property
    def private_slots(self) -> frozenset[str]:
        """The outputs that belong to the body and are not committed to the outside."""
        return frozenset(slot for child in _descendants(self.children) for slot in child.slots.values())


def _descendants(children: tuple[Node, ...]) -> Iterator[Node]:
    for child in children:
        yield child
        yield from _descendants(child.children)


class LoopRunPlan(BodyPlan):
    array_key = "loopRunInputArray"
    type = "loopRunInteractive"

    def __init__(self, node: Node, linker: Linker) -> None:
        super().__init__(node, linker)
        mode = optional(node.literal("loopRunMode"), str, "loopRunMode") or "array"
        if mode not in ("array", "conditional"):
            raise WorkflowError(f"loopRunMode must be 'array' or 'conditional', but is {mode!r}")
        self.conditional = mode == "conditional"
        self.has_break = any(child.kind == "loopRunBreak" for child in self.children)
        # The key, reader and type of each custom output, and the body node that must have run for it to exist.
        self.custom_outputs: list[tuple[str, Getter, str, str | None]] = []
        for output in node.declared_outputs.values():
            declared = node.inputs.get(output["key"])
            if declared and declared.get("canEdit") and output.get("type") == "dynamic":
                value = declared.get("value")
                source = linker.nodes.get(value[0]) if value and is_pair(value) and value[0] != VARIABLES else None
                needs = source.id if source and source.container is node else None
                read = linker.reference(value, node, output["key"])
                self.custom_outputs.append((output["key"], read, declared.get("valueType") or "", needs))


class ParallelPlan(BodyPlan):
    type = "parallelRunInteractive"

    def __init__(self, node: Node, linker: Linker) -> None:
        super().__init__(node, linker)
        self.concurrency = linker.input(node, "parallelRunMaxConcurrency")
        self.retries = linker.input(node, "parallelRunMaxRetryTimes")


class CallPlan:
    nests = True
    type = "childrenInteractive"

    def __init__(self, node: Node, linker: Linker) -> None:
        self.arguments: Callable[[ValueScope], Json] = linker.inputs(node)
