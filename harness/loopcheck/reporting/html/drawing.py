"""Lays a workflow out as a flowchart, top to bottom. The template turns the shapes into SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from rich.cells import cell_len, set_cell_size

from loopcheck.text import printable
from loopcheck_strategies.pseudocode import call_heading, heading
from loopcheck_strategies.workflow import Agent, Block, ForEach, If, ModelTurn, Repeat, Step, Workflow

START: Final = "start"
END: Final = "end"
"""No step has these ids, since a step's id ends in a digit."""

_CELL: Final = 7.3  # a monospace character at 12 px
_MAX_CELLS: Final = 56
_BOX: Final = 30
_GAP: Final = 24
_PAD: Final = 14
_TAG_CELL: Final = 6.2
_MARGIN: Final = 10


class Shape(NamedTuple):
    """A labelled rectangle. `kind` and `marks` are CSS classes."""

    kind: str
    x: float
    y: float
    width: float
    height: float
    label: str
    tooltip: str = ""
    marks: str = ""


class Wire(NamedTuple):
    points: tuple[tuple[float, float], ...]
    arrow: bool = True


@dataclass
class Figure:
    """Control enters at the middle of its top edge, and leaves at the middle of its bottom edge."""

    width: float = 0
    height: float = 0
    shapes: list[Shape] = field(default_factory=list)
    wires: list[Wire] = field(default_factory=list)

    def place(self, part: "Figure", x: float, y: float) -> None:
        self.shapes += [shape._replace(x=shape.x + x, y=shape.y + y) for shape in part.shapes]
        self.wires += [Wire(tuple((a + x, b + y) for a, b in wire.points), wire.arrow) for wire in part.wires]

    def connect(self, *points: tuple[float, float], arrow: bool = True) -> None:
        self.wires.append(Wire(points, arrow))


def draw(workflow: Workflow, marks: Mapping[str, Sequence[str]]) -> Figure:
    """`marks` gives the words to pin on a step, on `START` or on `END`."""
    artist = _Artist(marks)
    steps = [artist.box("terminal", START, START), *map(artist.step, workflow.body), artist.box("terminal", END, END)]
    called = (artist.frame("called", sub.name, sub.name, artist.column(sub.body)) for sub in workflow.subworkflows)
    whole = _stack([_stack(steps), *called], connected=False)
    figure = Figure(whole.width + 2 * _MARGIN, whole.height + 2 * _MARGIN)
    figure.place(whole, _MARGIN, _MARGIN)
    return figure


class _Artist:
    def __init__(self, marks: Mapping[str, Sequence[str]]) -> None:
        self._marks = marks

    def step(self, step: Step) -> Figure:
        if isinstance(step, Agent):
            return self.frame("frame", step.id, heading(step), _stack(list(map(self.turn, step.turns))))
        blocks = step.blocks
        if not blocks:
            return self.box(step.kind, step.id, heading(step))
        if len(blocks) > 1:
            labels = ("yes", "no") if isinstance(step, If) else ()
            return self.frame("frame", step.id, heading(step), _side_by_side(list(map(self.column, blocks)), labels))
        body = self.column(blocks[0])
        repeats = isinstance(step, Repeat) or (isinstance(step, ForEach) and not step.concurrent)
        return self.frame("frame", step.id, heading(step), _looped(body) if repeats else body)

    def turn(self, turn: ModelTurn) -> Figure:
        calls = [self.frame("frame", "", call_heading(call), self.column(call.steps)) for call in turn.calls]
        parts = [*map(self.step, turn.model), *([_side_by_side(calls, ())] if len(calls) > 1 else calls)]
        return self.frame("frame", "", "model turn", _stack(parts))

    def column(self, block: Block) -> Figure:
        return _stack([self.step(step) for step in block])

    def box(self, kind: str, name: str, text: str) -> Figure:
        return self._rectangle(kind, name, text, 0, _BOX)

    def frame(self, kind: str, name: str, text: str, content: Figure) -> Figure:
        top = _BOX + _GAP
        figure = self._rectangle(kind, name, text, content.width + 2 * _PAD, top + content.height + _PAD)
        middle = figure.width / 2
        figure.place(content, middle - content.width / 2, top)
        figure.connect((middle, _BOX), (middle, top), arrow=_starts_with_a_shape(content))
        figure.connect((middle, top + content.height), (middle, figure.height), arrow=False)
        return figure

    def _rectangle(self, kind: str, name: str, text: str, least_width: float, height: float) -> Figure:
        text, words = printable(text), self._marks.get(name, ())
        label = text if cell_len(text) <= _MAX_CELLS else set_cell_size(text, _MAX_CELLS - 1) + "…"
        tag_widths = [len(word) * _TAG_CELL + _PAD for word in words]
        # A tag straddles the top edge, on its own side of the incoming arrow.
        width = max(least_width, cell_len(label) * _CELL + 2 * _PAD, 2 * max(tag_widths, default=0) + _PAD)
        figure = Figure(width, height, [Shape(kind, 0, 0, width, height, label, text, " ".join(words))])
        for word, tag_width in zip(words, tag_widths, strict=True):
            x = -4 if word == "pause" else width - tag_width + 4
            figure.shapes.append(Shape("tag", x, -10, tag_width, 16, word, marks=word))
        return figure


def _starts_with_a_shape(figure: Figure) -> bool:
    return any(shape.y == 0 and shape.kind != "choice" for shape in figure.shapes)


def _stack(parts: Sequence[Figure], *, connected: bool = True) -> Figure:
    figure = Figure(max((part.width for part in parts), default=2 * _PAD))
    middle = figure.width / 2
    for part in parts:
        if figure.height:
            if connected:
                figure.connect((middle, figure.height), (middle, figure.height + _GAP))
            figure.height += _GAP
        figure.place(part, middle - part.width / 2, figure.height)
        figure.height += part.height
    return figure


def _side_by_side(columns: Sequence[Figure], labels: Sequence[str]) -> Figure:
    width = sum(column.width for column in columns) + _PAD * (len(columns) - 1)
    figure = Figure(width, max(column.height for column in columns) + _GAP + _PAD)
    left, middle, bottom = 0.0, width / 2, figure.height
    for number, column in enumerate(columns):
        x = left + column.width / 2
        figure.place(column, left, _GAP)
        figure.connect((middle, 0), (x, 0), (x, _GAP), arrow=bool(column.shapes))
        figure.connect((x, _GAP + column.height), (x, bottom), (middle, bottom), arrow=False)
        if labels:
            figure.shapes.append(Shape("choice", x - 15, -17, 30, 16, labels[number]))
        left += column.width + _PAD
    return figure


def _looped(body: Figure) -> Figure:
    """With a wire from the body's end back to its start."""
    figure = Figure(body.width + 2 * _PAD, body.height + _PAD)
    middle, top = figure.width / 2, -_GAP * 2 / 3
    figure.place(body, _PAD, 0)
    figure.connect((middle, body.height), (middle, figure.height), arrow=False)
    figure.connect((middle, figure.height - 2), (0, figure.height - 2), (0, top), (middle - 2, top))
    return figure
