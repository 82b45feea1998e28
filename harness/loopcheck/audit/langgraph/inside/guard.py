"""Refuses outgoing connections, through the audit events of Python's `socket` module."""

import ipaddress
import os
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

_SENDING: Final = ("socket.connect", "socket.sendto", "socket.sendmsg")
_RESOLVING: Final = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")


class Guard:
    def __init__(self, allowed: Sequence[str]) -> None:
        self._allowed = allowed
        self.on_block: Callable[[str], None] = lambda address: None

    def install(self) -> None:
        """For good: Python cannot remove an audit hook."""
        if "*" not in self._allowed:
            sys.addaudithook(self._inspect)
            self._cut_inherited()

    def _inspect(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _SENDING and arguments[1] is not None and not self._allows(arguments[1]):
            self._block(*(arguments[1][:2] if isinstance(arguments[1], tuple) else [arguments[1]]))
        if event in _RESOLVING:
            host = os.fsdecode(arguments[0] or "")
            if not _is_local_knowledge(host) and all(_split(entry)[0] != host for entry in self._allowed):
                self._block(host, *arguments[1:2])

    def _block(self, host: Any, port: Any = None) -> None:
        host = os.fsdecode(host) if isinstance(host, bytes) else str(host)
        address = f"{f'[{host}]' if ':' in host else host}:{port}" if port else host
        self.on_block(address)
        raise PermissionError(f"loopcheck blocked a connection to {address}; to permit it, add --allow {address}")

    def _allows(self, address: Any) -> bool:
        if not isinstance(address, tuple):
            return os.fsdecode(address) in self._allowed
        hosts = [host for host, port in map(_split, self._allowed) if port in ("", str(address[1]))]
        return address[0] in hosts or any(address[0] in _addresses(host) for host in hosts)

    def _cut_inherited(self) -> None:
        """A fork holds its parent's open connections, and sending on those raises no event."""
        for descriptor in [int(entry.name) for entry in Path("/dev/fd").iterdir()]:
            with suppress(OSError):
                connection = socket.socket(fileno=descriptor)
                try:
                    if connection.family != socket.AF_UNIX and not self._allows(connection.getpeername()):
                        with socket.socket() as unconnected:
                            os.dup2(unconnected.fileno(), descriptor)
                finally:
                    connection.detach()


def _split(entry: str) -> tuple[str, str]:
    host, colon, port = entry.rpartition(":")
    return (host.strip("[]"), port) if colon and (":" not in host or host.endswith("]")) else (entry.strip("[]"), "")


def _addresses(host: str) -> set[object]:
    with suppress(OSError, UnicodeError):
        return set() if "/" in host else {found[4][0] for found in socket.getaddrinfo(host, None)}
    return set()


def _is_local_knowledge(host: str) -> bool:
    """Resolving it asks no server."""
    with suppress(ValueError):
        return bool(ipaddress.ip_address(host))
    return host in ("", "localhost")
