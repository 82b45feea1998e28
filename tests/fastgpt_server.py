"""A loopback server with the routes of FastGPT that loopcheck uses, backed by the reference engine."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from loopcheck_engine import Engine, load
from loopcheck_engine.faults import with_faults

TOKEN = "loopback-login-token"
CHAT = "/api/core/chat/chatTest"


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    body: object


class Response(NamedTuple):
    status: int
    headers: dict
    text: str


@contextmanager
def serving(respond):
    """Serve `respond(request) -> response` on a free loopback port, and give its address. None hangs up."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle_any(self):
            content, url = self.rfile.read(int(self.headers.get("content-length", 0))), urlsplit(self.path)
            body = json.loads(content) if content else None
            response = respond(Request(self.command, url.path, dict(parse_qsl(url.query)), dict(self.headers), body))
            if response is None:
                self.close_connection = True
                return
            content = response.text.encode()
            self.send_response(response.status)
            for name, value in {**response.headers, "content-length": len(content)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_DELETE = handle_any

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Deployment:
    def __init__(self, *faults):
        self.apps, self.chats, self.requests = set(), {}, []
        self._faults = faults
        self._reply_ids = {}
        self._numbers = count(1)

    def __call__(self, request):
        self.requests.append(request)
        if request.headers.get("token") != TOKEN:
            return Response(403, {}, json.dumps({"code": 403, "statusText": "unAuthorization"}))
        route = {
            ("POST", "/api/core/app/create"): self._create_app,
            ("DELETE", "/api/core/app/del"): self._delete_app,
            ("POST", "/api/core/chat/history/batchDelete"): self._delete_chats,
            ("GET", "/api/core/chat/record/getResData"): self._stored_detail,
            ("POST", CHAT): self._chat,
        }[request.method, request.path]
        return route(request.body or request.query)

    def _create_app(self, _):
        app = f"{next(self._numbers):024x}"
        self.apps.add(app)
        return _data(app)

    def _delete_app(self, query):
        self.apps.remove(query["appId"])
        return _data(None)

    def _delete_chats(self, body):
        for chat in body["chatIds"]:
            self.chats.pop(chat, None)
        return _data(None)

    def _stored_detail(self, query):
        if query["dataId"] != self._reply_ids[query["chatId"]]:
            return _data([])
        engine, saved = self.chats[query["chatId"]]
        return _data([_nested_row(entry) for entry in engine.restore(saved).detail()])

    def _chat(self, body):
        if body["appId"] not in self.apps:
            return Response(500, {}, _event("error", {"code": 502000, "statusText": "appUnExist"}))
        engine, saved = self.chats.get(body["chatId"]) or (Engine(load(body), seams=with_faults(*self._faults)), None)
        chat = engine.restore(saved) if saved else engine.chat()
        if not (saved and engine.seams.chat.find_pause(json.loads(saved))):
            if self._reply_ids.get(body["chatId"]) == (reply_id := body["responseChatItemId"]):
                return Response(500, {}, _event("error", {"message": f"Chat dataId already exists: {reply_id}"}))
            self._reply_ids[body["chatId"]] = reply_id
        turn = chat.send(body["messages"][0]["content"], body["variables"])
        self.chats[body["chatId"]] = engine, chat.save()
        return Response(200, {"content-type": "text/event-stream;charset=utf-8"}, "".join(_stream(turn)))


def _data(value):
    return Response(200, {}, json.dumps({"code": 200, "statusText": "", "message": "", "data": value}))


def _event(name, data):
    return f"event: {name}\ndata: {json.dumps(data, ensure_ascii=False)}\n\n"


def _stream(turn):
    for entry in turn.rows:
        if entry.kind == "answerNode":
            yield _event("fastAnswer", {"choices": [{"delta": {"content": "\n" + entry.fields["textOutput"]}}]})
        yield _event("flowNodeResponse", _row(entry))
    if turn.pending:
        ask = turn.pending[0]
        level = {"type": ask.kind, "entryNodeIds": [ask.node], "params": {"description": ask.description}}
        for wrapper in reversed(ask.via):
            level = {"type": wrapper.kind, "entryNodeIds": [wrapper.node], "params": {"childrenResponse": level}}
        yield _event("interactive", {"interactive": level})
    yield "event: answer\ndata: [DONE]\n\n"


def _row(entry):
    row = {**entry.fields, "nodeId": entry.node, "moduleType": entry.kind}
    if entry.iteration:
        row |= {"nodeId": f"row{entry.parent}:iter:{entry.iteration}", "moduleNameArgs": {"index": entry.iteration}}
    if entry.parent:
        row["parentId"] = f"row{entry.parent}"
    if entry.error:
        row |= {"error": entry.error, **({"errorCaptured": True} if entry.error_captured else {})}
    return row


def _nested_row(entry):
    children = [_nested_row(child) for child in entry.children]
    return _row(entry) | ({"childrenResponses": children, "childResponseCount": entry.descendants} if children else {})
