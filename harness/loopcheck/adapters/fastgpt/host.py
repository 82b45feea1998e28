"""The app and the chats that loopcheck creates on a deployment, and their removal."""

import atexit
import logging
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Final

from loopcheck.adapters.fastgpt.client import Client, Wait
from loopcheck.adapters.fastgpt.stream import Reply, read_reply
from loopcheck.adapters.fastgpt_format.nodes import Document
from loopcheck.errors import UsageError

APP_NAME: Final = "loopcheck"
_EMPTY_APP: Final[Document] = {"name": APP_NAME, "type": "advanced", "modules": [], "edges": [], "chatConfig": {}}
_CHATS_PER_DELETION: Final = 100

_log = logging.getLogger("loopcheck.fastgpt")


class HostApp:
    """An empty app in whose preview every workflow runs. It is created on first use."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._lock = threading.Lock()
        self._chats: set[str] = set()
        self._ended: list[str] = []
        self._creating = threading.Lock()
        self._app = ""
        self._removed = False
        atexit.register(self.remove)

    def new_chat(self, wait: Wait) -> str:
        with self._lock:
            ended = self._ended if len(self._ended) >= _CHATS_PER_DELETION else []
            if ended:
                self._ended = []
        self._delete_chats(ended, wait)
        chat = f"loopcheck-{uuid.uuid4().hex[:14]}"
        self._chats.add(chat)
        return chat

    def say(self, chat: str, workflow: Document, message: str, wait: Wait) -> Reply:
        body = {
            "appId": self._app_id(),
            "appName": APP_NAME,
            "chatId": chat,
            "responseChatItemId": _reply_id(chat),
            "messages": [{"role": "user", "content": message}],
            "variables": {},
            **workflow,
        }
        return read_reply(self._client.stream("/api/core/chat/chatTest", body, wait))

    def detail(self, chat: str, wait: Wait) -> list[Document]:
        """The stored detail tree."""
        query = {"appId": self._app_id(), "chatId": chat, "dataId": _reply_id(chat)}
        return self._client.data("GET", "/api/core/chat/record/getResData", query=query, wait=wait) or []

    def end_chats(self, chats: list[str]) -> None:
        with self._lock:
            self._ended += chats

    def remove(self) -> None:
        """Raises no error of its own, which would hide a campaign's findings, and names what it has to leave."""
        with self._creating:
            self._removed = True
        if app := self._app:
            self._delete_chats(sorted(self._chats))
            try:
                self._client.data("DELETE", "/api/core/app/del", query={"appId": app})
            except UsageError as error:
                _log.warning("Delete the FastGPT app %r (id %r) by hand: %s", APP_NAME, app, error)
        atexit.unregister(self.remove)

    def _app_id(self) -> str:
        if not self._app:
            # In a thread of its own, so that Ctrl-C or a timeout cannot lose the id of an app that exists.
            with ThreadPoolExecutor(1) as executor:
                executor.submit(self._create).result()
        return self._app

    def _create(self) -> None:
        with self._creating:
            if not (self._app or self._removed):
                self._app = self._client.data("POST", "/api/core/app/create", body=_EMPTY_APP)

    def _delete_chats(self, chats: list[str], wait: Wait = time.sleep) -> None:
        if not chats:
            return
        body = {"appId": self._app_id(), "chatIds": chats}
        try:
            self._client.data("POST", "/api/core/chat/history/batchDelete", body=body, wait=wait)
        except UsageError as error:
            _log.warning("Could not delete %d FastGPT chats: %s", len(chats), error)
        else:
            self._chats.difference_update(chats)


def _reply_id(chat: str) -> str:
    """Constant within a chat, so that FastGPT refuses an answer that would start a second run."""
    return chat + "-r"
