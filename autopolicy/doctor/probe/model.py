"""The fixture model: a loopback server that holds each of an agent's requests until the probe answers it."""

from __future__ import annotations

import itertools
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple, Self

from autopolicy.doctor.probe.monitor import Monitor
from autopolicy.doctor.probe.steps import ToolUse, Unfinished
from autopolicy.doctor.probe.wire import Reply, Request, protocol_at

DONE = "Done."


class Held(NamedTuple):
    request: Request
    reply: Future[Reply]


class FixtureModel:
    """An agent's request goes to the inbox named by the message that opened its conversation.

    A request that offers no tools, such as a reviewer's or one for a title, is answered at once by `answer_aside`.
    """

    def __init__(self, record: Path | None = None) -> None:
        self.monitor = Monitor()
        self.inboxes: dict[str, list[Held]] = {}
        self.answer_aside: Callable[[Request], str | HTTPStatus] = lambda request: DONE
        self._record = record
        self._numbers = itertools.count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), lambda *arguments: _Handler(self, *arguments))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.forget_all()
        self._server.shutdown()
        self._server.server_close()

    def expect(self, opening: str) -> list[Held]:
        with self.monitor.change():
            return self.inboxes.setdefault(opening, [])

    def forget(self, opening: str) -> None:
        """From now on, end every turn of this conversation at once."""
        with self.monitor.change():
            for held in self.inboxes.pop(opening, ()):
                held.reply.set_result(self.reply(DONE))

    def forget_all(self) -> None:
        for opening in list(self.inboxes):
            self.forget(opening)

    def reply(self, content: str | ToolUse) -> Reply:
        return Reply(f"call_{next(self._numbers):04}", content)

    def answer(self, path: str, request: Request) -> Reply | HTTPStatus:
        held = Held(request, Future())
        with self.monitor.change():
            if self._record:
                with self._record.open("a", encoding="utf-8") as record:
                    print(json.dumps({"path": path, "body": request.body}), file=record)
            # Codex offers tools even when it only wants a title, but then it names a format.
            is_aside = not request.tools or "format" in request.body.get("text", {})
            inbox = None if is_aside else self._inbox_for(request)
            if inbox is not None:
                inbox.append(held)
        if inbox is not None:
            return held.reply.result()
        content = self.answer_aside(request) if is_aside else DONE
        return content if isinstance(content, HTTPStatus) else self.reply(content)

    def _inbox_for(self, request: Request) -> list[Held] | None:
        # The earliest message decides, since a later one may quote a subagent's opening.
        found = (inbox for text in request.user_texts for opening, inbox in self.inboxes.items() if opening in text)
        return next(found, None)


class PostHandler(BaseHTTPRequestHandler):
    def handle(self) -> None:
        with suppress(ConnectionError):  # A host may exit while its request is held.
            super().handle()

    def receive(self) -> bytes:
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def send(self, status: int, content_type: str, data: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *arguments: object) -> None:
        """Requests go to a record instead."""


class _Handler(PostHandler):
    def __init__(self, model: FixtureModel, *arguments: Any) -> None:
        self.model = model
        super().__init__(*arguments)

    def do_POST(self) -> None:
        data = self.receive()
        protocol = protocol_at(self.path)
        if protocol is None:
            return self._fail(HTTPStatus.NOT_FOUND)
        body = json.loads(data)
        reply = self.model.answer(self.path, protocol.read(body))
        if isinstance(reply, HTTPStatus):
            return self._fail(reply)
        if isinstance(reply.content, Unfinished):
            return self._stall(protocol.stream(reply).encode())
        if body.get("stream") or "alt=sse" in self.path:
            return self.send(HTTPStatus.OK, "text/event-stream", protocol.stream(reply).encode())
        return self.send(HTTPStatus.OK, "application/json", json.dumps(protocol.whole(reply)).encode())

    def _stall(self, data: bytes) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(data)
        self.rfile.read(1)

    def _fail(self, status: HTTPStatus) -> None:
        error = {"type": "api_error", "message": status.phrase}
        self.send(status, "application/json", json.dumps({"error": error}).encode())
