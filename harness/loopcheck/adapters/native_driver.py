"""Plays a conversation against an `Engine`, prints what happens, and compares it with what should.

This file is copied into exported scripts, so it imports nothing of loopcheck.
"""

import json
from collections import Counter
from typing import Any


def spell(value: Any) -> str:
    return "<missing>" if value is ... else json.dumps(value, sort_keys=True, default=repr)


def spell_task(step: str, lane: Any, saw: Any, one_number_type: bool) -> str:
    if one_number_type:
        saw = [int(value) if isinstance(value, float) and value.is_integer() else value for value in saw]
    return f"{'@'.join([step, *map(str, lane)])}({', '.join(map(spell, saw))})"


def as_path(path: Any) -> tuple[Any, ...]:
    return tuple(map(tuple, path))


class Conversation:
    def __init__(
        self, make_engine: Any, outputs: dict[Any, list[Any]], *, one_number_type: bool, unique_ids: bool
    ) -> None:
        self.make_engine = make_engine
        self.outputs = outputs
        self.one_number_type = one_number_type
        self.unique_ids = unique_ids
        self.engine = make_engine(self.task, None)
        self.run = ""
        self.events: dict[str, list[str]] = {}
        self.outcomes: dict[str, dict[str, Any]] = {}
        self.ids: dict[tuple[str, ...], list[Any]] = {}
        self.counts: Counter[tuple[str, ...]] = Counter()
        self.problems: list[str] = []

    def task(self, step: str, saw: Any = (), lane: Any = ()) -> Any:
        self.note(spell_task(step, lane, saw, self.one_number_type))
        key = (self.run, step, *lane)
        outputs = self.outputs.get(key, ["unexpected"])
        self.counts[key] += 1
        return json.loads(json.dumps(outputs[(self.counts[key] - 1) % len(outputs)]))

    def note(self, event: str) -> None:
        print("   ", event)
        self.events.setdefault(self.run, []).append(event)

    def start(self, run: str) -> None:
        self.run = run
        print(f"{run}: start")
        self.outcomes[run] = self.observe(self.engine.start(run))

    def restore(self) -> None:
        print("save, and restore into a new engine object")
        saved = self.engine.save()
        self.engine.close()
        self.engine = self.make_engine(self.task, saved)

    def answer(self, run: str, answers: dict[str, Any], *, bare: bool = False) -> None:
        """`answers` maps an ask, written step@lane, to its value. An ask that is not open gets none."""
        self.run = run
        before = self.listed(self.outcomes[run])
        sent = {ask: value for ask, value in answers.items() if ask in before}
        if not sent:
            return
        bare = bare and (len(before) == 1 or None in before.values())
        print(f"{run}: answer {spell(sent)} {'bare' if bare else 'by id'}")
        for ask in sent:
            self.note(f"answered {ask}")
            self.ids.setdefault((run, ask), []).append(before[ask])
        self.outcomes[run] = self.send(sent, {ask: None if bare else before[ask] for ask in sent})
        after = self.listed(self.outcomes[run])
        for ask, ask_id in before.items():
            if ask not in sent and after.get(ask, ...) != ask_id:
                self.problems.append(f"{ask} has no answer, but is no longer listed under its id")
        spent = [ask_id for key, ids in self.ids.items() if key[0] == run for ask_id in ids]
        for ask, ask_id in after.items():
            if self.unique_ids and ask_id in spent:
                self.problems.append(f"{ask} is listed under an id that has had its answer")

    def stray(self, run: str, kind: str, ask: str, value: Any) -> None:
        """A repeated, late or ambiguous answer, which must be refused or change nothing."""
        self.run = run
        ids = self.ids.get((run, ask))
        if kind != "ambiguous" and not ids:
            return
        print(f"{run}: {kind} answer {spell({ask: value})}")
        before, events = self.outcomes[run], len(self.events.get(run, ()))
        ask_id = ids[0 if kind == "late" else -1] if ids and kind != "ambiguous" else None
        after = self.send({ask: value}, {ask: ask_id})
        same = after["status"] == before["status"] and self.listed(after) == self.listed(before)
        if len(self.events.get(run, ())) > events or not (same or after["status"] == "refused"):
            self.problems.append(f"the {kind} answer to {ask} had an effect")

    def send(self, values: dict[str, Any], ids: dict[str, Any]) -> dict[str, Any]:
        answers = [{"step": ask.partition("@")[0], "value": value, "id": ids[ask]} for ask, value in values.items()]
        return self.observe(self.engine.resume(self.run, answers))

    def observe(self, outcome: dict[str, Any]) -> dict[str, Any]:
        for reply in outcome.get("replies", ()):
            self.note(f"replied {reply}")
        print("   ", outcome["status"], *self.listed(outcome), outcome.get("error") or "")
        ids = [ask.get("id") for ask in outcome.get("pending", ())]
        if len(self.listed(outcome)) < len(ids) or (None not in ids and len(set(ids)) < len(ids)):
            self.problems.append("the open asks are not distinct")
        return outcome

    @staticmethod
    def listed(outcome: dict[str, Any]) -> dict[str, Any]:
        return {
            "@".join([ask["step"], *map(str, ask.get("lane", ()))]): ask.get("id") for ask in outcome.get("pending", ())
        }

    def finish(self, run: str, *, bare: bool) -> None:
        """Answer whatever is still asked."""
        for _ in range(sum(map(len, self.outputs.values())) + 1):
            ask = next(iter(self.listed(self.outcomes[run])), None)
            answers = self.outputs.get((run, *ask.split("@")), []) if ask else []
            count = self.events.get(run, []).count(f"answered {ask}")
            if ask is None or count >= len(answers):
                return
            self.answer(run, {ask: answers[count]}, bare=bare)

    def expect(self, run: str, status: str, events: list[str]) -> None:
        self.compare(f"{run}: what happened", self.events.get(run, []), events)
        if self.outcomes[run]["status"] != status:
            self.problems.append(f"{run} should be {status}, but is {self.outcomes[run]['status']}")

    def expect_record(self, run: str, entries: Any, points: dict[Any, int], counters: dict[str, float]) -> None:
        record = None if self.problems else self.engine.record(run)
        if record is None:
            return
        if entries is not None:
            steps = {step for step, _ in entries}
            held = [(entry["step"], as_path(entry.get("path", ()))) for entry in record.get("entries", ())]
            self.compare("the record", [entry for entry in held if entry[0] in steps], entries)
        for total in record.get("totals", ()):
            wanted = points.get(as_path(total.get("path", ())))
            if wanted is not None and total.get("points") not in (None, wanted):
                self.problems.append(f"the points should be {wanted}, but are {total}")
        for name, count in counters.items():
            if record["counters"].get(name) != count:
                self.problems.append(
                    f"{name} should be {count}, as without pauses, but is {record['counters'].get(name)}"
                )

    def compare(self, what: str, got: list[Any], wanted: list[Any]) -> None:
        if lacking := Counter(wanted) - Counter(got):
            self.problems.append(f"{what} lacks {list(lacking.elements())}")
        if surplus := Counter(got) - Counter(wanted):
            self.problems.append(f"{what} should not have {list(surplus.elements())}")

    def conclude(self) -> None:
        self.engine.close()
        print("\n".join(f"WRONG: {problem}" for problem in self.problems) or "All as expected.")
        raise SystemExit(1 if self.problems else 0)
