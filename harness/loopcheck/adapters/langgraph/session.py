"""One compiled workflow and its checkpointer. A run is a thread."""

import base64
import contextlib
import logging
import pickle
import re
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from types import CodeType, ModuleType
from typing import Any

import zstandard
from langgraph.errors import EmptyInputError
from langgraph.types import Command
from pydantic import ValidationError

from loopcheck.adapters.langgraph.approvals import question_of
from loopcheck.adapters.langgraph.caller import Caller
from loopcheck.adapters.langgraph.client import Config, GraphClient, Overheard, thread
from loopcheck.adapters.langgraph.compiler.helpers import INVALID
from loopcheck.adapters.langgraph.compiler.source import GraphSource
from loopcheck.adapters.langgraph.labels import LabelParts
from loopcheck.adapters.langgraph.notes import ThreadNotes, id_in
from loopcheck.adapters.langgraph.record import failed_subgraphs, own_entries, record_of
from loopcheck.adapters.langgraph.release import UNKNOWN_INTERRUPT
from loopcheck.adapters.langgraph.storage import MemoryStorage, SqliteStorage
from loopcheck.adapters.langgraph.views import views_of
from loopcheck.adapters.langgraph.writes import report_writes
from loopcheck.contract.adapter import Session
from loopcheck.contract.messages import Answer, Outcome, Pending, Record, View
from loopcheck.contract.probe import Probe
from loopcheck.errors import EngineCrash, StepFailed
from loopcheck.one_core import on_one_core
from loopcheck_strategies.values import Json, copied

# It warns of each class of the workflow's own that a checkpoint holds.
logging.getLogger("langgraph.checkpoint.serde.jsonplus").addHandler(logging.NullHandler())


def reads_as_no_answer(value: Json) -> bool:
    """Sent bare, None is an absent value to LangGraph, and a dict is a map of ids if all its keys look like one."""
    return value is None or (isinstance(value, dict) and all(re.fullmatch("[0-9a-f]{32}", key) for key in value))


@contextlib.contextmanager
def _blaming_langgraph() -> Iterator[None]:
    """An exception is the engine's crash if it passed through LangGraph, and otherwise the adapter's fault."""
    try:
        yield
    except Exception as error:
        modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
        if any(module.partition(".")[0] == "langgraph" for module in modules):
            raise EngineCrash.from_exception(error) from error
        raise


class LangGraphSession(Session):
    @_blaming_langgraph()
    @on_one_core()
    def __init__(self, source: GraphSource, code: CodeType, probe: Probe, saved: str | None) -> None:
        self._source = source
        self._options = options = source.options
        self._caller = Caller(is_async=options["async"])
        self._notes: dict[str, ThreadNotes]
        stored, self._notes = _from_text(saved) if saved else (None, defaultdict(ThreadNotes))
        in_memory = options["saver"] == "memory"
        self._storage = MemoryStorage(stored) if in_memory else SqliteStorage(stored, self._caller.loop)
        if options["durability"] == "sync" and not source.forks:
            report_writes(self._storage.saver, probe.write, natively_async=options["async"] and not in_memory)
        self._run, self._probe = "", probe
        # A checkpoint names a class by its module, so that must be one that can be imported.
        names = vars(module := ModuleType("loopcheck_workflow"))
        sys.modules[module.__name__] = module
        names |= {
            "work": probe.task,
            "tested": self._tested,
            "cache_key": self._cache_key,
            "runs_again": self._runs_again,
        }
        exec(code, names)
        self._failure: Any = (StepFailed, names.get("Failure", StepFailed))
        self._client = GraphClient(names["build"](self._storage.saver), source, self._caller)

    def _cache_key(self, *arguments: Any) -> str:
        """Two runs ask the same questions, so a key names the run that is being served."""
        return repr((self._run, arguments))

    def _tested(self, step: str, holds: bool) -> bool:
        self._probe.condition(step)
        return holds

    def _runs_again(self, node: str) -> bool:
        visits = self._notes[self._run].visits
        visits.append(node)
        return visits.count(node) > 1

    @_blaming_langgraph()
    def start(self, run: str) -> Outcome:
        return self._request(run, copied(self._source.inputs), thread(run))

    @_blaming_langgraph()
    def resume(self, run: str, answers: Sequence[Answer]) -> Outcome:
        return self._resume(run, answers)

    def _resume(self, run: str, answers: Sequence[Answer], at: Config | None = None) -> Outcome:
        first, notes = answers[0], self._notes[run]
        if first.id and self._options["resuming"] == "default" and notes.would_answer_next_ask(first.id):
            return Outcome("refused", error="not sent: by design, a task's first id answers any of its asks")
        try:
            return self._answer(run, answers, at)
        except Exception as error:
            if not _is_refusal(error):
                raise
            if first.id is None and len(notes.open) == 1 and reads_as_no_answer(first.value):
                return self._resume(run, [Answer(first.step, first.value, next(iter(notes.open)))], at)
            return Outcome("refused", error=str(error))

    @_blaming_langgraph()
    def retry(self, run: str) -> Outcome:
        return self._request(run, None, thread(run))

    def recover(self, run: str) -> Outcome:
        self._notes[run].streamed = None
        return self.retry(run)

    @_blaming_langgraph()
    def bookmark(self, run: str) -> str:
        return _as_text((self._client.state(run).config, self._notes[run]))

    @_blaming_langgraph()
    def resume_from(self, run: str, bookmark: str, answers: Sequence[Answer], fork: bool) -> Outcome:
        paused, self._notes[run] = _from_text(bookmark)
        if self._options["forking"] == "direct":
            return self._resume(run, answers, paused)
        replayed = self._request(run, None, paused)
        if replayed.status != "paused":
            return replayed
        return self._resume(run, [replace(it, id=it.id and replayed.pending[0].id) for it in answers])

    @_blaming_langgraph()
    def amend(self, run: str, variable: str, value: Json) -> Outcome:
        ask = LabelParts.of(next(iter(self._notes[run].open.values()))).step
        self._client.update(run, {f"{variable}_variable": value}, as_node=f"before_{ask}")
        return self._request(run, None, thread(run))

    def _answer(self, run: str, answers: Sequence[Answer], at: Config | None) -> Outcome:
        values = [self._resume_value(run, answer) for answer in answers]
        by_key = {answer.id: value for answer, value in zip(answers, values, strict=True) if answer.id}
        by_id = {id_in(key): value for key, value in by_key.items()}
        asks = [label for key, label in self._notes[run].open.items() if key in by_key or not by_key]
        asking = self._options["asking"] if asks else "plain"
        if asks and self._source.validates(asks):
            with contextlib.suppress(ValidationError):
                self._request(run, Command(resume=dict.fromkeys(by_id, INVALID) or INVALID), self._config(run))
        update = {"ledger": asks} if asking == "with-update" and self._source.keeps_record else None
        return self._request(run, Command(resume=by_id or values[0], update=update), at or self._config(run))

    def _resume_value(self, run: str, answer: Answer) -> Json:
        listed = self._notes[run].open
        labels = (label for key, label in listed.items() if answer.id in (key, None))
        label = next((label for label in labels if LabelParts.of(label).step == answer.step), answer.step)
        return self._source.resume_value(label, answer.value)

    def _config(self, run: str) -> Config:
        config: Config = self._client.state(run).config if self._options["checkpoint_id"] else thread(run)
        return config

    @on_one_core()
    def _request(self, run: str, message: Any, config: Config) -> Outcome:
        self._run, notes, heard, labels = run, self._notes[run], Overheard(), self._source.labels
        try:
            interrupts = self._client.request(run, message, config, heard)
        except self._failure as failure:
            notes.open = {}
            return Outcome("failed", replies=heard.replies, error=repr(failure))
        except Exception as error:
            self._caller.finish_background_work(error)
            raise
        finally:
            if self._source.keeps_record and notes.streamed is not None:
                notes.streamed += own_entries(heard.updates, labels)
        notes.open, pending = {}, []
        for interrupt in interrupts or ():
            label = question_of(interrupt)
            key = interrupt.id if self._options["ask_key"] == "id" else f"{interrupt.id} {label}"
            step, lane, _ = LabelParts.of(label)
            pending.append(Pending(step, key, lane))
            notes.open[key] = label
            if task := labels.task_of(label):
                notes.first_ids.setdefault(task, interrupt.id)
        return Outcome("done" if interrupts is None else "paused", pending, heard.replies)

    @_blaming_langgraph()
    def record(self, run: str) -> Record | None:
        if not self._source.keeps_record:
            return None
        ledger = list(self._client.state(run).values.get("ledger", ()))
        for values in failed_subgraphs(self._caller.each(self._storage.saver, "list", thread(run))):
            if self._options["durability"] == "exit" or self._options["extra"] == "delta-channels":
                return None  # The checkpoint may be an old one, or hold no whole ledger.
            ledger += values.get("ledger", ())
        streamed = self._notes[run].streamed if self._source.streams_record else None
        return record_of(ledger if streamed is None else streamed, ledger, self._source.labels)

    @_blaming_langgraph()
    def views(self, run: str) -> Sequence[View]:
        return views_of(self._client, self._source, run, self._notes[run].streamed) if self._options["views"] else ()

    def save(self) -> str:
        return _as_text((self._storage.dump(), self._notes))

    def close(self) -> None:
        loop = self._caller.loop
        if loop and loop.is_running():  # It hangs in another thread.
            loop.call_soon_threadsafe(loop.stop)
            return
        self._storage.close()
        if loop:
            loop.close()


def _as_text(kept: Any) -> str:
    """Each checkpoint repeats the values of the one before, so compressing first is several times faster."""
    return base64.b64encode(zstandard.compress(pickle.dumps(kept), 1)).decode()


def _from_text(text: str) -> Any:
    return pickle.loads(zstandard.decompress(base64.b64decode(text)))


def _is_refusal(error: Exception) -> bool:
    ambiguous = isinstance(error, RuntimeError) and "multiple pending interrupts" in str(error)
    return ambiguous or isinstance(error, (EmptyInputError, UNKNOWN_INTERRUPT))
