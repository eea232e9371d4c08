"""The jail's only way out: a socket that passes model requests to one provider, and adds the key on the way."""

from __future__ import annotations

import json
import re
import threading
from contextlib import chdir, closing
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from socketserver import ThreadingUnixStreamServer
from typing import NamedTuple
from urllib.parse import urlsplit

from autopolicy.doctor.probe.model import PostHandler

SOCKET_NAME = "relay.sock"

# Each route that a host or the reviewer uses, and the header in which its provider takes the key.
_KEY_HEADERS = {
    r"/v1/messages(\?beta=true)?": ("x-api-key", "{}"),
    r"(/v1|/v1beta/openai)?/chat/completions|/v1/responses": ("Authorization", "Bearer {}"),
    r"/v1beta/models/[\w.-]+:(streamG|g)enerateContent(\?alt=sse)?": ("x-goog-api-key", "{}"),
}
_PASSED_HEADERS = ("Content-Type", "Accept", "User-Agent", "anthropic-version", "anthropic-beta")


class Provider(NamedTuple):
    url: str
    model: str
    key: str


class Answer(NamedTuple):
    status: int
    content_type: str
    body: bytes


def refusal(message: str) -> Answer:
    """With a status that no host retries."""
    return Answer(HTTPStatus.BAD_REQUEST, "application/json", json.dumps({"error": {"message": message}}).encode())


class Relay(ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, folder: Path, provider: Provider, max_requests: int, record: Path) -> None:
        with chdir(folder):  # The whole path may be too long for a socket.
            super().__init__(SOCKET_NAME, _Handler)
        self.provider = provider
        self.requests_left = max_requests
        self.problems: list[str] = []
        self._record = record
        self._lock = threading.Lock()

    def relay(self, path: str, headers: dict[str, str], data: bytes) -> Answer:
        key_header = next((header for route, header in _KEY_HEADERS.items() if re.fullmatch(route, path)), None)
        if key_header is None:
            return refusal("That is not a model's route.")
        with self._lock:
            self.requests_left -= 1
            if self.requests_left < 0:
                self.problems.append("The limit on requests was reached.")
                return refusal(self.problems[-1])
        body = json.loads(data)
        if "model" in body:
            body["model"] = self.provider.model
        path = re.sub(r"(?<=/models/)[^:]+", lambda _: self.provider.model, path)
        name, template = key_header
        answer = self._post(path, {**headers, name: template.format(self.provider.key)}, json.dumps(body).encode())
        # A provider may quote a bad key in its complaint.
        answer = answer._replace(body=answer.body.replace(self.provider.key.encode(), b"[key]"))
        row = {"path": path, "request": body, "status": answer.status, "reply": answer.body.decode(errors="replace")}
        with self._lock, self._record.open("a", encoding="utf-8") as record:
            print(json.dumps(row), file=record)
            if answer.status != HTTPStatus.OK:
                self.problems.append(f"A request ended in HTTP {answer.status}: {row['reply']!r:.200}")
        return answer

    def _post(self, path: str, headers: dict[str, str], data: bytes) -> Answer:
        """`http.client` follows no redirect, so the key goes nowhere else."""
        url = urlsplit(self.provider.url)
        connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
        try:
            with closing(connect(url.netloc, timeout=300)) as connection:
                connection.request("POST", url.path.rstrip("/") + path, data, headers)
                response = connection.getresponse()
                return Answer(response.status, response.getheader("Content-Type", "text/plain"), response.read())
        except (OSError, HTTPException) as error:
            return refusal(f"The provider could not be reached: {error}")


class _Handler(PostHandler):
    server: Relay

    def do_POST(self) -> None:
        headers = {name: self.headers[name] for name in _PASSED_HEADERS if name in self.headers}
        self.send(*self.server.relay(self.path, headers, self.receive()))
