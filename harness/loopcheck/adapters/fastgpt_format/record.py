"""Reads the steps and their paths off a folded detail tree."""

from collections.abc import Container, Sequence

import loopcheck_engine as engine
from loopcheck.adapters.fastgpt_format.compiler import CYCLE_HEAD, END_TEST
from loopcheck.contract.messages import Entry, Total
from loopcheck_strategies.oracle import Path


class DetailReader:
    def __init__(self, tree: Sequence[engine.Entry], attempts: Container[str]) -> None:
        self.entries: list[Entry] = []
        self.totals: list[Total] = []
        self._attempts = attempts
        self._level(tree, ())

    def _level(self, rows: Sequence[engine.Entry], path: Path) -> None:
        """The passes round a back edge have no wrapper rows, so the rows of their first node are counted."""
        here = path
        passes: dict[str, int] = {}
        for row in rows:
            node = row.node
            if row.children:
                self._container(row, here)
            elif node[-1:].isdigit():
                self.entries.append(Entry(node, here))
            elif node.endswith(CYCLE_HEAD):
                passes[node] = passes.get(node, -1) + 1
                here = (*path, (node.removesuffix(CYCLE_HEAD), passes[node]))
            elif node.endswith(END_TEST):
                here = path

    def _container(self, row: engine.Entry, path: Path) -> None:
        if row.kind == "loop":
            self._old_loop(row, path)
            return
        is_call = row.kind in ("appModule", "pluginModule")
        if is_call or (row.iteration and row.node not in self._attempts):
            path = (*path, (row.node, (row.iteration or 1) - 1))
            self.totals.append(Total(path, row.points, row.seconds))
        self._level(row.children, path)

    def _old_loop(self, loop: engine.Entry, path: Path) -> None:
        """It has no wrapper rows either: each iteration begins at a `loopStart` row."""
        iterations: list[list[engine.Entry]] = []
        for row in loop.children:
            if row.kind == "loopStart" or not iterations:
                iterations.append([])
            iterations[-1].append(row)
        for index, rows in enumerate(iterations):
            self._level(rows, (*path, (loop.node, index)))
