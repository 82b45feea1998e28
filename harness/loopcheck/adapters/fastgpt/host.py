"""The app and the chats that loopcheck creates on a deployment, and their removal."""

import atexit
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Final

from loopcheck.adapters.fastgpt.client import Client
from loopcheck.adapters.fastgpt.retries import Patience, Trouble, log
from loopcheck.adapters.fastgpt.stream import Reply, read_reply
from loopcheck.adapters.fastgpt_format.nodes import Document
from loopcheck.errors import EngineCrash, UsageError

APP_NAME: Final = "loopcheck"
_EMPTY_APP: Final[Document] = {"name": APP_NAME, "type": "advanced", "modules": [], "edges": [], "chatConfig": {}}
_CHATS_PER_DELETION: Final = 100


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

    def new_chat(self, patience: Patience) -> str:
        with self._lock:
            ended = self._ended if len(self._ended) >= _CHATS_PER_DELETION else []
            if ended:
                self._ended = []
        self._delete_chats(ended, patience)
        chat = f"loopcheck-{uuid.uuid4().hex[:14]}"
        self._chats.add(chat)
        return chat

    def say(self, chat: str, reply_id: str, workflow: Document, message: str, patience: Patience) -> Reply:
        body = {
            "appId": self._app_id(patience),
            "appName": APP_NAME,
            "chatId": chat,
            "responseChatItemId": reply_id,
            "messages": [{"role": "user", "content": message}],
            "variables": {},
            **workflow,
        }
        return read_reply(self._client.stream("/api/core/chat/chatTest", body, patience))

    def detail(self, chat: str, reply_id: str, patience: Patience) -> list[Document]:
        """The stored detail tree, which has at least the row of the start node."""
        query = {"appId": self._app_id(patience), "chatId": chat, "dataId": reply_id}
        rows: list[Document] = self._client.data("GET", "/api/core/chat/record/getResData", patience, query=query)
        if not rows:
            raise EngineCrash("NoDetail: the stored detail tree is empty")
        return rows

    def end_chats(self, chats: list[str]) -> None:
        with self._lock:
            self._ended += chats

    def remove(self) -> None:
        """Raises no error of its own, which would hide a campaign's findings, and names what it has to leave."""
        with self._creating:
            self._removed = True
        if app := self._app:
            self._delete_chats(sorted(self._chats), Patience())
            try:
                self._client.data("DELETE", "/api/core/app/del", Patience(), query={"appId": app})
            except UsageError as error:
                log.warning("Delete the FastGPT app %r (id %r) by hand: %s", APP_NAME, app, error)
        atexit.unregister(self.remove)

    def _app_id(self, patience: Patience) -> str:
        if not self._app:
            # In a thread of its own, so that Ctrl-C or a timeout cannot lose the id of an app that exists.
            with ThreadPoolExecutor(1) as executor:
                executor.submit(self._create, patience).result()
        return self._app

    def _create(self, patience: Patience) -> None:
        with self._creating:
            if self._app or self._removed:
                return
            try:
                self._app = self._client.data(
                    "POST", "/api/core/app/create", patience, body=_EMPTY_APP, idempotent=False
                )
            except Trouble:
                log.warning(
                    "FastGPT may have made an app %r without saying so. Delete it by hand afterwards.", APP_NAME
                )
                raise

    def _delete_chats(self, chats: list[str], patience: Patience) -> None:
        if not chats:
            return
        body = {"appId": self._app_id(patience), "chatIds": chats}
        try:
            self._client.data("POST", "/api/core/chat/history/batchDelete", patience, body=body)
        except UsageError as error:
            log.warning("Could not delete %d FastGPT chats: %s", len(chats), error)
        else:
            self._chats.difference_update(chats)
