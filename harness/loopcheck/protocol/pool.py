"""The processes of one command. One that has died is replaced when the next is needed."""

import os
import threading
import time

from loopcheck.contract.probe import Probe
from loopcheck.errors import AdapterError
from loopcheck.protocol.client import HELLO_SECONDS, Client
from loopcheck_strategies.values import Json


class Pool:
    def __init__(self, command: str) -> None:
        self._command = command
        self._idle: list[Client] = []
        """The most recently used is last."""
        self._busy: set[Client] = set()
        self._moved_to_new: Probe | None = None
        self._closed = False
        self._lock = threading.Lock()
        self._owner = os.getpid()

    def take(self, probe: Probe | None = None) -> Client:
        with self._lock:
            if self._owner != os.getpid():  # a forked worker leaves its parent's processes alone
                self._owner, self._idle, self._busy = os.getpid(), [], set()
            client = self._claim(self._idle)
        return self._greeted(client, probe)

    def take_for_cold_resume(self, probe: Probe, where: Json) -> Client:
        """A case keeps its probe, so the probe tells which process saved it."""
        with self._lock:
            savers = [client for client in self._idle if client.probe is probe][-1:]
            others = [client for client in self._idle if client not in savers]
            if where == "new" and self._moved_to_new is not probe:
                self._moved_to_new = probe
                for saver in savers:
                    self._idle.remove(saver)
                    saver.child.finish()
                client = self._claim([])
            else:
                client = self._claim(others if where == "other" else savers or others)
        return self._greeted(client, probe)

    def give_back(self, client: Client) -> None:
        if client.waiting:
            client.child.kill()
        with self._lock:
            self._busy.discard(client)
            if not client.waiting:
                self._idle.append(client)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._busy:
                self._busy.pop().child.kill()
            while self._idle:
                self._idle.pop().child.finish()

    def _claim(self, candidates: list[Client]) -> Client:
        """The last candidate that is still alive, or else a new process."""
        if self._closed:  # a thread that hung must not start a process
            raise AdapterError("the adapter is closed")
        for client in candidates[::-1]:
            self._idle.remove(client)
            if client.child.alive:
                break
            client.child.kill()
        else:
            client = Client(self._command)
        self._busy.add(client)
        return client

    def _greeted(self, client: Client, probe: Probe | None) -> Client:
        """Starting a process has a time limit of its own, and takes none of the request's."""
        if client.greeted:
            return client
        grant = probe.grant if probe else lambda seconds: None
        started = time.monotonic()
        grant(HELLO_SECONDS)
        try:
            client.greet()
        except BaseException:
            client.child.kill()
            self.give_back(client)
            raise
        grant(time.monotonic() - started - HELLO_SECONDS)
        return client
