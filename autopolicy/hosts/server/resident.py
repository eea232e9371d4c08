"""The per-user server, which saves each hook the cost of importing the engine.

    client  hook HOST PARENT_PID ENV_BYTES EVENT_BYTES, a line feed, the environment (NUL between entries), the event
    server  `+` at once; later the exit status as one byte, the text to print (UTF-8), and the byte 0xFF

A client that gets less than that decides in its own process. So the server holds no state that matters, and its
answer to an upgrade, a stranger or a garbled request is to hang up. A connection that begins with `{` is a plugin's,
and speaks the protocol of `lines.py`.
"""

from __future__ import annotations

import fcntl
import os
import resource
import socket
import struct
import sys
import threading
import time
from contextlib import suppress
from io import BufferedReader

from autopolicy.hosts import client, dispatch
from autopolicy.hosts.adapter import MAX_EVENT_BYTES
from autopolicy.hosts.server.installation import Installation
from autopolicy.hosts.server.lines import Conversation

IDLE_SECONDS = 15 * 60
MAX_MEMORY_BYTES = 128 << 20  # Python seldom gives memory back, so after a huge event a new server takes over.
_LOCK = 0  # The hook that starts us passes its claim as our standard input.


def serve(home: str) -> None:
    os.closerange(3, 4096)  # A host waits for the pipes that it gave the hook to close.
    os.chdir(home + client.RUN_FOLDER)
    Server().run()


class Server:
    """Listens in the current folder."""

    def __init__(self) -> None:
        self._installation = Installation()
        self._workers: list[threading.Thread] = []
        self._last_used = time.monotonic()
        import autopolicy.hosts.flow  # noqa: F401  Until this is loaded, hooks are quicker on their own.

        with suppress(FileNotFoundError):
            os.unlink(client.SOCKET)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(client.SOCKET)
        self._listener.listen(socket.SOMAXCONN)
        self._listener.settimeout(1)

    def run(self) -> None:
        """Makes way for a successor first, and then finishes the calls in hand."""
        connection = None
        while self._is_wanted():
            try:
                connection, _ = self._listener.accept()
            except TimeoutError:
                if self._installation.has_changed():
                    break
                continue
            if self._installation.was_replaced():
                break
            self._last_used = time.monotonic()
            worker = threading.Thread(target=_attend, args=(connection,), daemon=True)
            worker.start()
            self._workers = [*filter(threading.Thread.is_alive, self._workers), worker]
            connection = None
        with suppress(FileNotFoundError):
            os.unlink(client.SOCKET)
        os.ftruncate(_LOCK, 0)
        fcntl.flock(_LOCK, fcntl.LOCK_UN)
        self._listener.close()
        if connection:
            connection.close()
        deadline = time.monotonic() + client.DEADLINE
        for worker in self._workers:
            worker.join(max(0, deadline - time.monotonic()))

    def _is_wanted(self) -> bool:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        idle = time.monotonic() - self._last_used > IDLE_SECONDS and not any(w.is_alive() for w in self._workers)
        return peak < MAX_MEMORY_BYTES and not idle and os.path.exists(client.SOCKET)


def _attend(connection: socket.socket) -> None:
    with suppress(OSError, ValueError), connection, connection.makefile("rb") as reader:
        if peer_uid(connection) != os.geteuid():
            return
        connection.settimeout(client.DEADLINE)
        if reader.peek(1).startswith(b"{"):
            connection.settimeout(None)
            with connection.makefile("wb") as writer:
                Conversation(writer).run(reader)
        else:
            _answer_hook(connection, reader)


def _answer_hook(connection: socket.socket, reader: BufferedReader) -> None:
    word, host, parent_pid, *sizes = reader.readline(200).split()
    env, event = (_read_exactly(reader, int(size)) for size in sizes)
    if word != b"hook":
        raise ValueError("not a hook's request")
    connection.sendall(b"+")  # This fails if the client has stopped waiting, so no event is handled twice.
    host_env = dict(entry.partition("=")[::2] for entry in os.fsdecode(env).split("\0"))
    connection.sendall(dispatch.answer_hook(host.decode(), event, host_env, int(parent_pid)) + b"\xff")


def _read_exactly(reader: BufferedReader, size: int) -> bytes:
    if not 0 <= size <= MAX_EVENT_BYTES or len(content := reader.read(size)) < size:
        raise ValueError("the request is too large or cut short")
    return content


def peer_uid(connection: socket.socket) -> int:
    if hasattr(socket, "SO_PEERCRED"):  # Linux: struct ucred, with pid, uid and gid
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    else:  # macOS and FreeBSD: LOCAL_PEERCRED at level SOL_LOCAL gives struct xucred, with a version and the uid
        credentials = connection.getsockopt(0, 1, 128)
    return int(struct.unpack_from("I", credentials, 4)[0])
