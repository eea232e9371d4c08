"""The plugins' protocol: one JSON object a line, over a child's standard streams.

    plugin  {"v": 1, "id": 7, "host": "dsh", "event": {...}, "env": {...}}
    server  {"id": 7, "reply": {...} or null}    or    {"id": 7, "error": "why"}

`env` is the host's environment; left out, it is the last one sent. Requests run side by side and replies come in any
order, so a plugin awaits one event before it sends another that depends on it. It treats an error, an end of file or
its own deadline as a denial. While a request is open, the server may ask the plugin something, and the plugin may
withdraw the request:

    server  {"id": 7, "callback": 1, "request": {...}}
    plugin  {"callback": 1, "result": ...}       or    {"callback": 1, "error": "why"}
    plugin  {"cancel": 7}

A line that cannot be read gets an error with a null `id`, and ends the conversation.
"""

from __future__ import annotations

import itertools
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import BinaryIO

from autopolicy.hosts import dispatch
from autopolicy.hosts.adapter import MAX_EVENT_BYTES, BadEvent, CallbackError, Cancelled, Json, Request, table, text

VERSION = 1
_MAX_OPEN_REQUESTS = 1024  # Each has a thread, so that a slow review holds up no other.


class Conversation:
    """One plugin's connection."""

    def __init__(self, writer: BinaryIO) -> None:
        self._writer = writer
        self._writing = threading.Lock()
        self._env: Mapping[str, str] = {}
        self._numbers = itertools.count(1)
        self._live: set[int] = set()  # requests that are neither answered nor withdrawn
        self._callbacks: dict[int, tuple[int, SimpleQueue[Json | None]]] = {}
        self._workers = ThreadPoolExecutor(_MAX_OPEN_REQUESTS)

    def run(self, reader: BinaryIO) -> None:
        """Returns when the plugin has hung up and every request is finished."""
        try:
            while line := reader.readline(MAX_EVENT_BYTES + 1):
                self._receive(dispatch.parse_object(line))
        except BadEvent as error:
            self._send({"id": None, "error": dispatch.describe_fault(error)})
        finally:
            for request_id in list(self._live):
                self._cancel(request_id)
            self._workers.shutdown()

    def is_idle(self) -> bool:
        return not self._live

    def _receive(self, message: Json) -> None:
        if "cancel" in message:
            self._cancel(_number(message, "cancel"))
        elif "callback" in message:
            if waiting := self._callbacks.get(_number(message, "callback")):
                waiting[1].put(message)
        else:
            self._begin(_number(message, "id"), message)

    def _begin(self, request_id: int, message: Json) -> None:
        if "env" in message:
            self._env = {name: value for name, value in table(message, "env").items() if isinstance(value, str)}
        self._live.add(request_id)
        self._workers.submit(self._answer, request_id, message, self._env)

    def _answer(self, request_id: int, message: Json, env: Mapping[str, str]) -> None:
        try:
            if message.get("v") != VERSION:
                raise BadEvent(f"the plugin does not speak protocol {VERSION}; run `autopolicy install` again")
            callback = partial(self._call_back, request_id)
            request = Request(text(message, "host"), table(message, "event"), env, callback=callback)
            self._send({"id": request_id, "reply": dispatch.answer(request)})
        except Exception as error:
            self._send({"id": request_id, "error": dispatch.describe_fault(error)})
        finally:
            self._live.discard(request_id)

    def _call_back(self, request_id: int, request: Json, seconds: float) -> object:
        number = next(self._numbers)
        answers: SimpleQueue[Json | None] = SimpleQueue()
        self._callbacks[number] = (request_id, answers)
        try:
            if request_id not in self._live:
                raise Cancelled
            self._send({"id": request_id, "callback": number, "request": request})
            message = answers.get(timeout=seconds)
        except Empty:
            raise CallbackError(f"no answer within {seconds:g} seconds") from None
        finally:
            del self._callbacks[number]
        if message is None:
            raise Cancelled
        if "result" not in message:
            raise CallbackError(str(message.get("error")))
        return message["result"]

    def _cancel(self, request_id: int) -> None:
        self._live.discard(request_id)
        for owner, answers in list(self._callbacks.values()):
            if owner == request_id:
                answers.put(None)

    def _send(self, message: Json) -> None:
        line = dispatch.encode(message)
        with self._writing, suppress(OSError):  # The plugin has gone, which `run` will see.
            self._writer.write(line)
            self._writer.flush()


def _number(message: Json, key: str) -> int:
    value = message.get(key)
    if not isinstance(value, int):
        raise BadEvent(f"{key!r} is missing or is not an integer")
    return value
