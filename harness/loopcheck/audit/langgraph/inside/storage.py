"""The checkpointer and the store of a run. Unless the user gives one, they stand in for the app's and touch nothing."""

import gc
import inspect
import pickle
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.base import BaseStore, PutOp
from langgraph.store.memory import InMemoryStore

from loopcheck.audit.langgraph.inside.intercept import intercept
from loopcheck.audit.langgraph.inside.plain import plain
from loopcheck.audit.langgraph.inside.recorder import Recorder

_BOOKKEEPING: Final = ("__resume__", "__interrupt__", "__error__")


def real_storage() -> list[Any]:
    """Every checkpointer and store that would write outside the process. A node may use one without the graph."""
    everything = gc.get_objects()
    kinds = {kind for kind in set(map(type, everything)) if {BaseCheckpointSaver, BaseStore} & {*kind.__mro__}}
    return [one for one in everything if type(one) in kinds and type(one) not in (InMemorySaver, InMemoryStore)]


class _Forgiving:
    """An unpaused run loads nothing, so it does not depend on its values being fit to save."""

    def __init__(self, serde: Any) -> None:
        self._serde = serde
        self.loads_typed = serde.loads_typed

    def dumps_typed(self, value: Any) -> Any:
        try:
            return self._serde.dumps_typed(value)
        except Exception:
            return self._serde.dumps_typed(None)


class _AnyValueStore(InMemoryStore):
    """Takes values that are no dicts, as some stores do, since it does not know which one it stands in for."""

    def _apply_put_ops(self, put_ops: Any) -> None:
        odd = {key: put for key, put in put_ops.items() if not isinstance(put.value, dict | None)}
        super()._apply_put_ops(put_ops | {key: put._replace(value={}) for key, put in odd.items()})
        for (namespace, key), put in odd.items():
            self._data[namespace][key].value = put.value


class Storage:
    def __init__(self, recorder: Recorder, graph: Any, real: Iterable[Any], saver: Any, store: Any) -> None:
        self._recorder = recorder
        self._file = Path(recorder.conversation.storage)
        self._puts: list[PutOp] = []
        self._serde = getattr(saver or graph.checkpointer, "serde", None) or InMemorySaver().serde
        if recorder.conversation.mode == "unpaused":
            saver = InMemorySaver(serde=_Forgiving(self._serde))
        self.saver: Any = saver or InMemorySaver(serde=self._serde)
        if store is None:
            store = graph.store if type(graph.store) is InMemoryStore else _AnyValueStore()
        self.store: Any = store
        for one in real:
            kind, stand_in = (BaseStore, store) if isinstance(one, BaseStore) else (BaseCheckpointSaver, self.saver)
            if one is not stand_in:
                _redirect(one, stand_in, kind)
        self._load()
        self._observe_store()

    def restored(self, value: Any) -> Any:
        with suppress(Exception):
            return self._serde.loads_typed(self._serde.dumps_typed(value))
        return None

    def changes(self, value: Any) -> bool:
        return bool(plain(self.restored(value)) != plain(value))

    def save(self) -> None:
        """What the checkpointer and the store hold in memory, for the next process."""
        tables: Any = None
        if isinstance(self.saver, InMemorySaver):
            tables = {name: dict(table) for name, table in vars(self.saver).items() if isinstance(table, dict)}
        elif database := self._database_in_memory():
            tables = database.serialize()
        self._file.write_bytes(pickle.dumps((tables, self._puts if isinstance(self.store, InMemoryStore) else [])))

    def _load(self) -> None:
        if self._file.exists():
            tables, self._puts = pickle.loads(self._file.read_bytes())
            if isinstance(tables, dict):
                for name, table in tables.items():
                    vars(self.saver).get(name, {}).update(table)
            elif database := self._database_in_memory():
                database.deserialize(tables)
            if self._puts:
                self.store.batch(self._puts)

    def _database_in_memory(self) -> sqlite3.Connection | None:
        database = getattr(self.saver, "conn", None)
        if isinstance(database, sqlite3.Connection) and not database.execute("pragma database_list").fetchone()[2]:
            return database
        return None

    def _observe_store(self) -> None:
        def noted(store: Any, operations: Iterable[Any]) -> list[Any]:
            operations = list(operations)
            for put in operations:
                if isinstance(put, PutOp):
                    self._recorder.note("store", "/".join((*put.namespace, put.key)), plain(put.value))
                    if store is self.store:
                        self._puts.append(put)
            return operations

        for kind in {InMemoryStore, InMemoryStore if isinstance(self.store, InMemoryStore) else type(self.store)}:
            intercept(kind.batch, lambda original, store, ops: original(store, noted(store, ops)))
            if kind is InMemoryStore or inspect.iscoroutinefunction(kind.abatch):
                intercept(kind.abatch, lambda original, store, ops: original(store, noted(store, ops)))

    def crash_after_each_step(self, die: Callable[[], None]) -> None:
        """No node is under way at that moment."""

        def after(config: Any, checkpoint: Any, metadata: Any, *_: Any) -> None:
            address = config["configurable"]
            is_ours = address["thread_id"] == self._recorder.conversation.thread and not address.get("checkpoint_ns")
            if is_ours and metadata.get("source") == "loop" and metadata.get("step", 0) > 0:
                die()

        self._surround("put", lambda *_: None, after)

    def crash_before_a_result_is_saved(self, die: Callable[[], None]) -> None:
        def before(config: Any, writes: Any, *_: Any) -> None:
            if any(channel not in _BOOKKEEPING for channel, _ in writes):
                die()

        self._surround("put_writes", before, lambda *_: None)

    def _surround(self, name: str, before: Callable[..., None], after: Callable[..., None]) -> None:
        is_async = self._recorder.conversation.is_async
        write = getattr(self.saver, f"a{name}" if is_async else name)

        def writing(*arguments: Any, **keywords: Any) -> Any:
            before(*arguments)
            result = write(*arguments, **keywords)
            after(*arguments)
            return result

        async def writing_async(*arguments: Any, **keywords: Any) -> Any:
            before(*arguments)
            result = await write(*arguments, **keywords)
            after(*arguments)
            return result

        hook: Any = writing_async if is_async else writing
        hook.__signature__ = inspect.signature(write)
        setattr(self.saver, f"a{name}" if is_async else name, hook)


def _redirect(real: Any, stand_in: Any, kind: type) -> None:
    for name, _ in inspect.getmembers(kind, inspect.isfunction):
        if not name.startswith("_"):
            with suppress(AttributeError):
                setattr(real, name, getattr(stand_in, name))
