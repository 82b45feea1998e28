"""Requests to one FastGPT deployment: the token, error replies, safe repeats and the rate limit."""

import json
import re
import time
from typing import Any, Final

import httpx

from loopcheck.adapters.fastgpt.retries import Patience, Trouble, retrying
from loopcheck.adapters.fastgpt.stream import events
from loopcheck.adapters.fastgpt_format.nodes import Document
from loopcheck.errors import UsageError

_SILENCE_SECONDS: Final = 20
"""A stream has a heartbeat every 10 seconds, so a longer silence is the deployment's trouble, not a run that hangs."""
_CONNECT_SECONDS: Final = 10
_WINDOW_SECONDS: Final = 60
_LONGEST_WAIT: Final = 600
_RESERVED_SHARE: Final = 0.2
"""The limit is the whole team's, so this much of each window is left to its other users."""
_ADVICE: Final = {
    "unAuthorization": "FASTGPT_TOKEN must be a current login token (the cookie fastgpt_token), not an API key",
    "appUnExist": "the host app was deleted while loopcheck was using it",
}


class ReplyIdTaken(UsageError):
    """FastGPT took the message for the start of a run, and refused it because the chat has a reply with that id."""


class _Repeatable(Trouble):
    """The request can be sent again: it never took effect, or it can take effect twice."""


class Client:
    def __init__(self, url: str, token: str) -> None:
        self._address = _checked_address(url)
        self._token = _checked_token(token)
        # With a transport of its own, httpx ignores proxy variables, so the token goes to this address alone.
        self._transport = httpx.HTTPTransport()
        self._http = httpx.Client(
            base_url=self._address,
            transport=self._transport,
            headers={"token": self._token},
            timeout=httpx.Timeout(_SILENCE_SECONDS, connect=_CONNECT_SECONDS),
            follow_redirects=False,
        )
        self._quiet_until = 0.0

    def stream(self, path: str, body: Document, patience: Patience) -> str:
        """The whole event stream, because a chat stays locked until its stream ends."""
        while (seconds := self._quiet_until - time.monotonic()) > 0:
            patience.wait(seconds)
        text = self._send(self._http.build_request("POST", path, json=body), patience, idempotent=False)
        if next(events(text), None) is None:
            raise self._not_fastgpt(path, text)
        return text

    def data(
        self,
        method: str,
        path: str,
        patience: Patience,
        *,
        body: Document | None = None,
        query: dict[str, str] | None = None,
        idempotent: bool = True,
    ) -> Any:
        text = self._send(self._http.build_request(method, path, json=body, params=query), patience, idempotent)
        envelope = _envelope(text)
        if envelope.get("code") != httpx.codes.OK:
            raise self._not_fastgpt(path, text)
        return envelope.get("data")

    def disconnect(self) -> None:
        """A later request connects again."""
        self._transport.close()

    def _send(self, request: httpx.Request, patience: Patience, idempotent: bool) -> str:
        try:
            return retrying(_Repeatable, patience)(self._send_once, request, patience, idempotent)
        except _Repeatable as trouble:
            raise UsageError(str(trouble)) from None

    def _send_once(self, request: httpx.Request, patience: Patience, idempotent: bool) -> str:
        patience.grant(_SILENCE_SECONDS)
        try:
            response = self._http.send(request)
        except httpx.HTTPError as error:
            unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            cause = self._hidden(f"{type(error).__name__}: {error}")
            kind = _Repeatable if idempotent or unsent else Trouble
            raise kind(f"cannot reach FastGPT at {self._address}: {cause}") from None
        text = self._hidden(response.text)
        if not response.is_success:
            raise self._refusal(response, text, idempotent)
        self._note_allowance(response.headers)
        return text

    def _refusal(self, response: httpx.Response, text: str, idempotent: bool) -> UsageError:
        refused = f"FastGPT at {self._address} refused {response.request.url.path}"
        if response.has_redirect_location:
            target = self._hidden(response.headers["location"])[:200]
            return UsageError(
                f"{refused}: it redirects to {target!r}, and loopcheck follows no redirect; give the final address"
            )
        envelope = _envelope(next((data for name, data in events(text) if name == "error"), text))
        status = str(envelope.get("statusText"))
        if status in _ADVICE:
            return UsageError(f"{refused}: {status}; {_ADVICE[status]}")
        details = [str(envelope[key]) for key in ("statusText", "message", "zodError") if envelope.get(key)]
        message = f"{refused}: status {response.status_code}, {(': '.join(details) or text)[:400]!r}"
        if str(envelope.get("message")).startswith("Chat dataId already exists"):
            return ReplyIdTaken(message)
        if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
            return _Repeatable(message, _named_wait(response, text) or _WINDOW_SECONDS)
        if response.is_server_error or response.status_code == httpx.codes.REQUEST_TIMEOUT:
            return (_Repeatable if idempotent else Trouble)(message, _named_wait(response, text))
        return UsageError(message)

    def _note_allowance(self, headers: httpx.Headers) -> None:
        figures = [headers.get(f"x-ratelimit-{name}", "") for name in ("limit", "remaining", "reset")]
        if all(figure.isdecimal() for figure in figures):
            limit, remaining, reset = map(int, figures)
            if remaining <= limit * _RESERVED_SHARE:
                self._quiet_until = time.monotonic() + min(reset / 1000 - time.time(), _WINDOW_SECONDS)

    def _not_fastgpt(self, path: str, text: str) -> UsageError:
        """A page is the sign of a wrong address, and an empty body that of a reply cut short."""
        kind = UsageError if text.strip() else Trouble
        return kind(f"{self._address} does not answer {path} as FastGPT does: {text[:200]!r}")

    def _hidden(self, text: str) -> str:
        """A server or a proxy may quote the request, and what it says ends up in reports."""
        return text.replace(self._token, "[token]")


def _envelope(text: str) -> Document:
    try:
        parsed = json.loads(text)
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _named_wait(response: httpx.Response, text: str) -> float | None:
    """FastGPT names the wait only in its message; a proxy before it may use Retry-After."""
    if named := re.search(r"try again in (\d{1,4}) seconds", text):
        return int(named[1]) + 0.5
    header = response.headers.get("retry-after", "")
    return min(int(header), _LONGEST_WAIT) if header.isdecimal() else None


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
