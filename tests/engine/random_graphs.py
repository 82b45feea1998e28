"""Random race-free workflows with uneven joins, back edges and nested containers, which a tree cannot express.

Each node counts its visits in a variable of its own and reads only nodes that must have run or been skipped before
it, so every order of parallel branches gives the same result.
"""

import json
from collections import Counter

from engine_builders import add, branch, call, end, form, loop, old_loop, parallel, select, stop, task, var, workflow

from loopcheck_engine import Engine, Limits, load

VALUES = [0, "", False, None, [], {}, 0.0, 1, True, "é", "{{x}}", [0]]


class RandomGraph:
    def __init__(self, rng):
        self.rng = rng
        self.count = 0
        self.apps = {}
        self.paths, self.counters = [], {}

    def document(self):
        return {"workflow": self._workflow(0), "apps": self.apps}

    def _workflow(self, depth):
        outer = self.paths, self.counters
        self.paths, self.counters = [], {}
        nodes = self._level("start", [], depth)[0]
        document = workflow(",".join(self.paths), *nodes, **self.counters)
        self.paths, self.counters = outer
        return document

    def _name(self, kind):
        self.count += 1
        return f"{kind}{self.count}_"

    def _level(self, start, visible, depth):
        """A graph without cycles, in which any node may follow up to three earlier ones. Some stretches repeat."""
        exits, readable, nodes = {start: [start]}, {start: visible}, []
        for _ in range(self.rng.randint(2, 6 - depth)):
            sources = self.rng.sample(list(exits), min(len(exits), self.rng.choice([1, 1, 2, 3])))
            before = [pair for source in sources for pair in readable[source]]
            name = self._name("join")
            self.paths += [f"{self.rng.choice(exits[source])} {name}" for source in sources]
            nodes.append(task(name, **{f"v{n}": pair for n, pair in enumerate(before[-4:])}))
            made, exits[name], gives = self._stretch(name, before, depth)
            nodes += made
            readable[name] = before + gives
        return nodes, [handle for handles in exits.values() for handle in handles]

    def _stretch(self, after, visible, depth):
        if self.rng.random() > 0.25:
            return self._step(after, visible, depth)
        head, test = self._name("head"), self._name("test")
        self.counters[head] = 0
        # Containers and forms have one way out, so the cycle holds no join.
        made, (way_out,), gives = self._step(head, visible, depth, ["form", "form", "loop", "call"])
        self.paths += [f"{after} {head}", f"{way_out} {test}:IF {head}", f"{test}:ELSE {test}done"]
        nodes = [add(head, head), *made, branch(test, var(head), "lessThan", self.rng.randint(2, 3))]
        # A join directly behind the test would race with the cycle, since an early pass skips its edge.
        return [*nodes, task(f"{test}done")], [f"{test}done"], gives

    def _step(self, after, visible, depth, kinds=("form", "select", "if", "loop", "repeat", "old", "parallel", "call")):
        kind = self.rng.choice(kinds if depth < 2 else [each for each in kinds if each in ("form", "select", "if")])
        name = self._name(kind)
        self.paths.append(f"{after} {name}")
        if kind == "form":
            return [form(name, name)], [name], [[name, "x"]]
        if kind == "select":
            return [select(name, "a", "b")], [f"{name}:key-a", f"{name}:key-b"], [[name, "selectResult"]]
        if kind == "if":
            tested = self.rng.choice(visible or [var("absent")])
            return [branch(name, tested, "isEmpty")], [f"{name}:IF", f"{name}:ELSE"], [[name, "ifElseResult"]]
        if kind == "call":
            self.apps[name] = self._workflow(depth + 1)
            return [call(name, name)], [name], []
        made, output = self._container(kind, name, visible, depth)
        return made, [name], [[name, output]]

    def _container(self, kind, name, visible, depth):
        items = self.rng.choices(VALUES, k=self.rng.randint(1, 2))
        keys = ("currentItem", "currentIndex", "currentIteration", "loopStartInput")
        body, _ = self._level(f"{name}0", visible + [[f"{name}0", key] for key in keys], depth + 1)
        result = [self.rng.choice([each["nodeId"] for each in body if each["nodeId"].startswith("join")]), "out"]
        if kind == "loop":
            return loop(name, items, *body, result=result), "result"
        if kind == "repeat":
            self.paths.append(f"{name}0 {name}test:IF {name}stop")
            ending = branch(f"{name}test", [f"{name}0", "currentIteration"], "equalTo", 2), stop(f"{name}stop")
            return loop(name, None, *body, *ending, result=result), "result"
        self.paths.append(f"{result[0]} {name}end")
        if kind == "old":
            return old_loop(name, items, *body, end(f"{name}end", result)), "loopArray"
        return parallel(name, items, *body, end(f"{name}end", result), concurrency=2), "parallelFullResults"


class Player:
    """Plays a graph. An answer depends on the ask's place and visit alone, so not on the order of asking."""

    def __init__(self, document, seed):
        self.program, self.seed = load(document), seed
        self.visits, self.now = Counter(), 0

    def answer(self, ask):
        place = (ask.node, ask.via)
        self.visits[place] += 1
        number = sum(repr((place, self.visits[place], self.seed)).encode())
        return "ab"[number % 2] if ask.options else json.dumps({"x": VALUES[number % len(VALUES)]})

    def engine(self, **options):
        def work(node, inputs):
            self.now += 1
            return {"out": next(iter(inputs.values()), 0)} | {"saw": inputs}, 2

        limits = Limits(node_runs=10_000)
        return Engine(self.program, kinds={"task": work}, clock=lambda: self.now, limits=limits, **options)

    def on_the_spot(self, **options):
        chat = self.engine(answer_now=self.answer, **options).chat()
        return result_of(chat, [chat.send("go")])

    def with_pauses(self, rng, most_turns=5000, **options):
        chat = self.engine(**options).chat()
        turns = [chat.send("go")]
        while chat.pending and len(turns) < most_turns:
            self.now += 1000
            if rng.random() < 0.3:
                chat = self.engine(**options).restore(chat.save())
            asks = rng.sample(chat.pending, rng.randint(1, len(chat.pending)))
            turns.append(chat.answer({ask.id: self.answer(ask) for ask in asks}))
        return result_of(chat, turns), len(turns) - 1


def result_of(chat, turns):
    return {
        "detail": unordered(chat.detail()),
        "variables": json.dumps(chat.variables, sort_keys=True),
        "points": sum(turn.points for turn in turns),
        "seconds": sum(turn.seconds for turn in turns),
        "pending": chat.pending,
    }


def unordered(entries):
    """Parallel branches may come in any order, but the visits to one node may not."""
    return [
        (
            (entry.node, entry.iteration, entry.points, entry.seconds, entry.error),
            json.dumps(entry.fields, sort_keys=True),
            unordered(entry.children),
        )
        for entry in sorted(entries, key=lambda entry: (entry.node, entry.iteration or 0))
    ]
