"""The nodes that ask a human, and the view of the asks that a snapshot holds."""

from ..errors import AnswerError
from ..frame import Frame, Visit
from ..host import Ask, Wrapper
from ..jsontext import MAX_VALUE_NESTING, loads, nested_too_deeply
from ..program import NO_BRANCH, App, Json, Node, Program
from ..values import render
from .snapshot import AskPause, Level

# A named tuple's own constructor is a Python function, and asks are listed twice in every resume.
_make = tuple.__new__


def open_asks(program: Program, workflow: App, level: Level, via: tuple[Wrapper, ...] = ()) -> list[Ask]:
    asks = []
    for pause in level["paused"]:
        node = workflow.nodes[pause["node"]]
        if "bodies" not in pause:
            asks.append(_view(node, pause, via))
            continue
        inner = workflow if node.start else program.apps[node.app_id]
        for body in pause["bodies"]:
            wrapper = _make(Wrapper, (pause["type"], node.id, body["iteration"] or None))
            asks += open_asks(program, inner, body["level"], (*via, wrapper))
    return asks


def _view(node: Node, pause: AskPause, via: tuple[Wrapper, ...]) -> Ask:
    plan = node.plan
    return _make(Ask, (pause["id"], node.id, pause["type"], pause["description"], plan.form, plan.options, via))


def _wrappers(frame: Frame) -> tuple[Wrapper, ...]:
    if frame.parent is None or frame.node is None:
        return ()
    return (*_wrappers(frame.parent), Wrapper(frame.node.plan.type, frame.node.id, frame.iteration or None))


_TOO_DEEP = f"the answer is nested more than {MAX_VALUE_NESTING} deep"


def read_form(text: str) -> Json:
    """As in FastGPT, text that is no JSON object counts as an empty form."""
    try:
        form = loads(text, allow_nan=False)
    except RecursionError:
        raise AnswerError(_TOO_DEEP) from None
    except ValueError:
        return {}
    if len(text) > 2 * MAX_VALUE_NESTING and nested_too_deeply(form):
        raise AnswerError(_TOO_DEEP)
    return form if isinstance(form, dict) else {}


class Asks:
    def start(self, frame: Frame, node: Node) -> Visit:
        pause = self.raise_ask(frame, node)
        answer_now = frame.request.engine.answer_now
        text = answer_now(_view(node, pause, _wrappers(frame))) if answer_now else None
        return Visit(None, 0, None, pause) if text is None else self.accept(node, pause["row"], text)

    def raise_ask(self, frame: Frame, node: Node) -> AskPause:
        row = frame.request.new_id()
        description = render(node.plan.description(frame.scope)) if node.plan.description else ""
        return {"type": node.plan.type, "node": node.id, "row": row, "id": f"ask-{row}", "description": description}

    def resume(self, frame: Frame, node: Node, pause: AskPause) -> Visit:
        text = frame.request.answers.get(pause["id"])
        return Visit(None, 0, None, pause) if text is None else self.accept(node, pause["row"], text)

    def accept(self, node: Node, row: int, text: str) -> Visit:
        if node.kind == "formInput":
            form = read_form(text)
            return Visit(row, 0, {**form, "formInputResult": form})
        for option in node.plan.options:
            if option.get("value") == text:
                return Visit(row, 0, {"selectResult": text}, branch=option["key"])
        return Visit(row, branch=NO_BRANCH)
