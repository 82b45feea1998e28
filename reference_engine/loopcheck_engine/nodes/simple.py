"""Start, end, reply and text nodes."""

from functools import partial

from ..conversion import coerce
from ..frame import Frame, NodeAction, ValueScope
from ..program import ONWARD, Json, Node
from ..references import Linker
from ..templates import fill_variables
from ..values import MISSING, render, stringify

Done = tuple[str, float, Json | None]
DONE: Done = (ONWARD, 0, None)


def start(node: Node, linker: Linker) -> NodeAction:
    slots = tuple(node.slots.items())

    def step(frame: Frame) -> Done:
        given, outputs = frame.given, frame.scope.outputs
        for key, slot in slots:
            if key in given:
                outputs[slot] = given[key]
        return DONE

    return step


def plugin_input(node: Node, linker: Linker) -> NodeAction:
    def step(frame: Frame) -> Done:
        result = {}
        for key, declared in node.inputs.items():
            value = frame.given.get(key, declared.get("value", declared.get("defaultValue", MISSING)))
            result[key] = coerce(value, declared.get("valueType") or "")
        node.write(frame.scope.outputs, result)
        return DONE

    return step


def plugin_output(node: Node, linker: Linker) -> NodeAction:
    resolve = linker.inputs(node)

    def step(frame: Frame) -> Done:
        values = resolve(frame.scope)
        frame.result = [values]
        return ONWARD, 0, {"pluginOutput": values}

    return step


def loop_end(node: Node, linker: Linker) -> NodeAction:
    read = linker.input(node, "loopEndInput")

    def step(frame: Frame) -> Done:
        value = read(frame.scope)
        frame.result = [None if value is MISSING else value]
        return DONE

    return step


def nothing(node: Node, linker: Linker) -> NodeAction:
    return lambda frame: DONE


def loop_break(node: Node, linker: Linker) -> NodeAction:
    return _set_stop


def _set_stop(frame: Frame) -> Done:
    frame.stop = True
    return DONE


def reply(node: Node, linker: Linker) -> NodeAction:
    read = linker.input(node, "text")

    def step(frame: Frame) -> Done:
        value = read(frame.scope)
        text = value if type(value) is str else "" if value is MISSING else stringify(value, "  ")
        frame.request.replies.append(text)
        if node.slots:
            node.write(frame.scope.outputs, {"answerText": "\n" + text})
        return ONWARD, 0, {"textOutput": text}

    return step


def text_editor(node: Node, linker: Linker) -> NodeAction:
    read = linker.input(node, "system_textareaInput")
    slot = node.slots.get("system_text")
    # Older exports declare inputs of their own and show them as {{key}}.
    own = {key: linker.input(node, key) for key in node.inputs if not key.startswith("system_")}

    def placeholder(scope: ValueScope, key: str) -> object:
        if key in own and key not in scope.variables:
            return _indented(own[key](scope))
        return linker.variable_placeholder(key)(scope)

    def step(frame: Frame) -> Done:
        scope = frame.scope
        text = read(scope)
        if type(text) is not str:
            text = render(text)
        if "{{" in text:
            text = fill_variables(text, partial(placeholder, scope))
        if slot:
            scope.outputs[slot] = text
        return ONWARD, 0, {"textOutput": text}

    return step


def _indented(value: object) -> object:
    return stringify(value, "  ") if isinstance(value, dict | list) else value
