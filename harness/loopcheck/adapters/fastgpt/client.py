"""Requests to one FastGPT deployment: the token, error replies and the rate limit."""

import json
import re
import time
from collections.abc import Callable
from typing import Any, Final, TypeAlias

import httpx

from loopcheck.adapters.fastgpt.stream import events
from loopcheck.adapters.fastgpt_format.nodes import Document
from loopcheck.errors import UsageError

Wait: TypeAlias = Callable[[float], None]

_TIMEOUT: Final = httpx.Timeout(60, connect=10)
_WINDOW_SECONDS: Final = 60
_MAX_TRIES: Final = 5
_RESERVED_SHARE: Final = 0.2
"""The limit is the whole team's, so this much of each window is left to its other users."""
_ADVICE: Final = {
    "unAuthorization": "FASTGPT_TOKEN must be a current login token (the cookie fastgpt_token), not an API key",
    "appUnExist": "the host app was deleted while loopcheck was using it",
}


class Client:
    def __init__(self, url: str, token: str) -> None:
        self._address = _checked_address(url)
        self._token = _checked_token(token)
        # With a transport of its own, httpx ignores proxy variables, so the token goes to this address alone.
        self._transport = httpx.HTTPTransport()
        self._http = httpx.Client(
            base_url=self._address, transport=self._transport, timeout=_TIMEOUT, follow_redirects=False
        )
        self._quiet_until = 0.0

    def stream(self, path: str, body: Document, wait: Wait) -> str:
        """The whole event stream, because a chat stays locked until its stream ends."""
        while (seconds := self._quiet_until - time.monotonic()) > 0:
            wait(seconds)
        text = self._send("POST", path, body, None, wait)
        if next(events(text), None) is None:
            raise self._not_fastgpt(path, text)
        return text

    def data(
        self,
        method: str,
        path: str,
        *,
        body: Document | None = None,
        query: dict[str, str] | None = None,
        wait: Wait = time.sleep,
    ) -> Any:
        text = self._send(method, path, body, query, wait)
        envelope = _envelope(text)
        if envelope.get("code") != httpx.codes.OK:
            raise self._not_fastgpt(path, text)
        return envelope.get("data")

    def disconnect(self) -> None:
        """A later request connects again."""
        self._transport.close()

    def _send(self, method: str, path: str, body: Document | None, query: dict[str, str] | None, wait: Wait) -> str:
        for tries_left in reversed(range(_MAX_TRIES)):
            try:
                response = self._http.request(method, path, json=body, params=query, headers={"token": self._token})
            except httpx.HTTPError as error:
                cause = self._hidden(f"{type(error).__name__}: {error}")
                raise UsageError(f"cannot reach FastGPT at {self._address}: {cause}") from None
            text = self._hidden(response.text)
            if response.status_code != httpx.codes.TOO_MANY_REQUESTS or not tries_left:
                break
            wait(_seconds_to_wait(response, text))
        if not response.is_success:
            raise UsageError(f"FastGPT at {self._address} refused {path}: {self._reason(response, text)}")
        self._note_allowance(response.headers)
        return text

    def _note_allowance(self, headers: httpx.Headers) -> None:
        figures = [headers.get(f"x-ratelimit-{name}", "") for name in ("limit", "remaining", "reset")]
        if all(figure.isdecimal() for figure in figures):
            limit, remaining, reset = map(int, figures)
            if remaining <= limit * _RESERVED_SHARE:
                self._quiet_until = time.monotonic() + min(reset / 1000 - time.time(), _WINDOW_SECONDS)

    def _reason(self, response: httpx.Response, text: str) -> str:
        if response.has_redirect_location:
            target = self._hidden(response.headers["location"])
            return f"it redirects to {target[:200]!r}, and loopcheck follows no redirect; give the final address"
        envelope = _envelope(next((data for name, data in events(text) if name == "error"), text))
        status = str(envelope.get("statusText"))
        if status in _ADVICE:
            return f"{status}; {_ADVICE[status]}"
        details = [str(envelope[key]) for key in ("statusText", "message", "zodError") if envelope.get(key)]
        return f"status {response.status_code}, {(': '.join(details) or text)[:400]!r}"

    def _not_fastgpt(self, path: str, text: str) -> UsageError:
        return UsageError(f"{self._address} does not answer {path} as FastGPT does: {text[:200]!r}")

    def _hidden(self, text: str) -> str:
        """A server or a proxy may quote the request, and what it says ends up in reports."""
        return text.replace(self._token, "[token]")


def _envelope(text: str) -> Document:
    try:
        parsed = json.loads(text)
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _seconds_to_wait(response: httpx.Response, text: str) -> float:
    """FastGPT names the wait only in its message; a proxy before it may use Retry-After."""
    if named := re.search(r"try again in (\d{1,4}) seconds", text):
        return int(named[1]) + 0.5
    header = response.headers.get("retry-after", "")
    return int(header) if header.isdecimal() else _WINDOW_SECONDS


def _checked_address(url: str) -> httpx.URL:
    """No message quotes a refused address, which may hold a secret."""
    try:
        address = httpx.URL(url.strip())
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise UsageError("FastGPT's address must look like https://fastgpt.example.com")
    if address.userinfo or address.query or address.fragment:
        raise UsageError("FastGPT's address must hold no user name, password, query or fragment")
    return address.copy_with(path=address.path.rstrip("/").removesuffix("/api") or "/")


def _checked_token(token: str) -> str:
    token = token.strip()
    if not token:
        raise UsageError("set FASTGPT_TOKEN to a FastGPT login token: the cookie fastgpt_token of a signed-in browser")
    if not re.fullmatch(r"[!#-\[\]-~]+", token):
        raise UsageError("FASTGPT_TOKEN holds a space, a quote or another character that no FastGPT token has")
    return token
