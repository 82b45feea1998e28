"""One audit: the unpaused runs, then each way of pausing, and a second look at whatever differs."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, cycle
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from loopcheck.audit.langgraph import causes
from loopcheck.audit.langgraph.causes import Cause
from loopcheck.audit.langgraph.controls import disagreement, obstacle, remarks
from loopcheck.audit.langgraph.hosts import Host
from loopcheck.audit.langgraph.records import App, Conversation, Mode, Record
from loopcheck.audit.langgraph.sheet import Sheet
from loopcheck.audit.langgraph.symptoms import Symptom, symptoms
from loopcheck.audit.report import AuditFinding, AuditReport, Trial
from loopcheck.campaign.report import Verdict
from loopcheck.errors import UsageError
from loopcheck.text import counted

_CONTROLS = 3
_FURTHER_CONTROLS = 4
"""Run after a difference is seen. A clock that has ticked since the first ones, or a rare choice, shows in them."""


class Way(NamedTuple):
    """Of pausing. Its requests go to the hosts in turn, and the last takes all the rest unless they alternate."""

    name: str
    mode: Mode
    hosts: Sequence[Host]
    is_upgrade: bool = False


class Auditor:
    def __init__(
        self, app: App, hosts: Sequence[Host], upgraded: Host | None, folder: Path, ignored: Sequence[str]
    ) -> None:
        self._app, self._hosts, self._folder, self._ignored = app, hosts, folder, ignored
        self._ways = [
            Way("warm resume", "warm", hosts[:1]),
            Way("fresh process", "fresh", hosts),
            Way("repeated answer", "repeat", hosts[:1]),
            Way("crash after a step", "crash between", hosts),
            Way("crash in a step", "crash within", hosts),
            *([Way("upgrade", "fresh", [hosts[0], upgraded], True)] if upgraded else []),
        ]
        self._numbers = count()
        self._is_async = False

    def audit(self, report: AuditReport, answers: Sequence[Any]) -> AuditReport:
        self._report = report
        self._known: dict[tuple[str, ...], AuditFinding] = {}
        self._close_controls: list[Record] = []
        first = self._first_run(answers)
        self._controls = [first]
        report.version, report.pauses = self._hosts[0].version, len(first.given) + first.breakpoints
        report.remarks += [f"Blocked while the app loaded: {one}." for one in set(self._hosts[0].blocked_on_loading)]
        report.shortfall = obstacle(first)
        if not report.shortfall and not report.pauses:
            report.shortfall = (
                "the app never reaches an ask with this input. Give an input, or replies, that lead to one"
            )
        if report.shortfall:
            report.trials = [Trial(way.name, "inconclusive") for way in self._ways]
            return report
        self._controls += self._unpaused(_CONTROLS - 1, close_look=False)
        trials = [self._try(way) for way in self._ways]
        report.shortfall = disagreement(self._controls) or report.shortfall
        doubtful = bool(disagreement(self._controls))
        report.trials = [
            Trial(one.name, "inconclusive") if doubtful and one.status == "pass" else one for one in trials
        ]
        return report

    def _first_run(self, answers: Sequence[Any]) -> Record:
        """Only running it tells whether an app needs `ainvoke`."""
        record = self._fill_sheets(answers)
        if record.wants_async and not self._is_async:
            self._is_async = True
            record = self._fill_sheets(answers)
        return record

    def _fill_sheets(self, answers: Sequence[Any]) -> Record:
        self._answers, self._replies = Sheet(), Sheet()
        try:
            opening = replace(self._conversation("unpaused", 1, False), script=pickle.dumps(list(answers)))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise UsageError(f"the answers cannot be sent to another process: {error}") from None
        record, after = self._hosts[0].run(opening)
        self._answers, self._replies = after.answers, after.replies
        return record

    def _conversation(self, mode: Mode, max_requests: int, close_look: bool) -> Conversation:
        own = self._app.config.get("configurable", {}).get("thread_id", "loopcheck")
        thread = str(uuid4()) if self._app.checkpointer is not None else str(own)
        file = str(self._folder / f"{next(self._numbers)}.storage")
        sheets = self._answers.copy(), self._replies.copy()
        return Conversation(mode, file, thread, *sheets, b"", self._is_async, close_look, max_requests)

    def _unpaused(self, times: int, close_look: bool) -> list[Record]:
        hosts = [self._hosts[number % len(self._hosts)] for number in range(1, times + 1)]
        return [host.run(self._conversation("unpaused", 1, close_look))[0] for host in hosts]

    def _paused(self, way: Way, close_look: bool = False) -> Record:
        steps = len(self._controls[0].visits) if way.mode == "crash between" else 0
        conversation = self._conversation(way.mode, 4 * self._report.pauses + 2 * steps + 6, close_look)
        whole = Record()
        for host in _in_turn(way):
            record, conversation = host.run(conversation)
            whole = whole.followed_by(record)
            if whole.ending != "paused":
                break
        Path(conversation.storage).unlink(missing_ok=True)
        return whole

    def _symptoms(self, way: Way, record: Record) -> list[Symptom]:
        found = symptoms(self._controls, record, way.mode, self._ignored)
        return [one for one in found if one.is_plain] if disagreement(self._controls) else found

    def _try(self, way: Way) -> Trial:
        report, record = self._report, self._paused(way)
        if record.ending in ("blocked", "unsaved"):
            lost = "the given checkpointer keeps nothing for another process: give one that does, or none"
            report.shortfall = report.shortfall or obstacle(record) or lost
            return Trial(way.name, "inconclusive")
        if way.mode == "warm":
            report.remarks += remarks(self._controls, record)
        found = self._symptoms(way, record)
        if found and (status := self._explain(way, record, found)) != "pass":
            return Trial(way.name, status)
        if way.mode == "repeat" and record.repeats_withheld:
            report.remarks.append(
                f"Not repeated: {counted(record.repeats_withheld, 'answer')} after which the same node asks again. "
                "LangGraph would give the repeat to that next ask, by design, so a client must not retry there."
            )
        if way.mode == "repeat" and not record.repeats_sent:
            return Trial(way.name, "not applicable", "no answer could be sent again")
        if way.mode.startswith("crash") and not record.crashes:
            return Trial(way.name, "not applicable", "the run has no such moment")
        return Trial(way.name, "pass")

    def _explain(self, way: Way, record: Record, found: list[Symptom]) -> Verdict:
        """Adds the findings for these symptoms, unless a second look shows that there is nothing to find."""
        roots = [one for one in found if one.is_plain or (one.kind, one.subject) == ("repeated", "store")]
        known = [self._known[one.key] for one in roots or found if one.key in self._known]
        for finding in known:
            finding.trials += [way.name] if way.name not in finding.trials else []
        new = [
            (one, causes.evident_cause(one, record) or Cause(one.kind, one.site))
            for one in roots
            if one.key not in self._known
        ]
        if not roots and not known:
            if not self._close_controls:
                self._close_controls = self._unpaused(_FURTHER_CONTROLS, close_look=True)
                self._controls += self._close_controls
            first_look = {one.key for one in self._symptoms(way, record)}
            record = self._paused(way, close_look=True)
            found = [one for one in self._symptoms(way, record) if one.key in first_look]
            if not found:
                if first_look:
                    self._report.shortfall = f"the trial '{way.name}' differed once, but not when it was run again"
                return "inconclusive" if first_look else "pass"
            new = [
                (
                    found[0],
                    causes.evident_cause(found[0], record)
                    or causes.traced_cause(found[0], self._close_controls, record),
                )
            ]
        for symptom, cause in new:
            self._add(way, record, symptom, cause, [one for one in found if one not in roots and one != symptom])
        return "fail"

    def _add(self, way: Way, record: Record, symptom: Symptom, cause: Cause, others: list[Symptom]) -> None:
        if way.is_upgrade:
            cause = Cause("upgrade", symptom.site)
        elif way.mode == "warm" and not symptom.is_plain:
            by_id = way._replace(mode="warm by id")
            if not self._symptoms(by_id, self._paused(by_id)):
                cause = Cause("bare", symptom.site)
        finding = causes.finding(symptom, cause, record, others)
        same = (
            one
            for one in self._report.findings
            if not symptom.is_plain and (one.kind, one.node, one.line) == (finding.kind, finding.node, finding.line)
        )
        if (finding := next(same, finding)) not in self._report.findings:
            self._report.findings.append(finding)
        finding.trials += [way.name] if way.name not in finding.trials else []
        for one in (symptom, *others):
            self._known.setdefault(one.key, finding)


def _in_turn(way: Way) -> Iterator[Host]:
    yield way.hosts[0]
    yield from cycle(way.hosts[1:] if way.is_upgrade else way.hosts[::-1])
