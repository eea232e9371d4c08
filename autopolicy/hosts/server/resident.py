"""The per-user server, which saves each hook the cost of importing the engine.

    client  hook HOST PARENT_PID ENV_BYTES EVENT_BYTES, a line feed, the environment (NUL between entries), the event
    server  `+` at once; later the exit status as one byte, the text to print (UTF-8), and the byte 0xFF

A client that gets less than that decides in its own process. So the server holds no state that matters, and its
answer to an upgrade, a stranger or a garbled request is to hang up.
"""

from __future__ import annotations

import fcntl
import os
import pkgutil
import resource
import socket
import struct
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module

from autopolicy.effects import programs
from autopolicy.effects.catalog import Catalog
from autopolicy.hosts import dispatch, relay
from autopolicy.hosts.adapter import MAX_EVENT_BYTES
from autopolicy.hosts.server.installation import Installation
from autopolicy.hosts.server.watchdog import prove_alive

IDLE_SECONDS = 15 * 60
MAX_MEMORY_BYTES = 128 << 20  # Python seldom gives memory back, so after a huge event a new server takes over.
_CHUNK_BYTES = 1 << 16
_LOCK = 0  # The hook that starts us passes its claim as our standard input.


def serve(home: str) -> None:
    os.closerange(3, 4096)  # A host waits for the pipes that it gave the hook to close.
    os.chdir(home + relay.RUN_FOLDER)
    sys.setswitchinterval(0.001)  # Beside a long call, a short one waits this long after each system call.
    Server().run()


class Server:
    """Listens in the current folder. The thread that accepts a call answers it, while another awaits the next."""

    def __init__(self) -> None:
        self._installation = Installation()
        self._last_used = time.monotonic()
        self._lock = threading.Lock()
        self._waiting = self._busy = 0  # threads
        self._gone = threading.Event()
        _preload()  # Until that is done, hooks are quicker on their own.
        with suppress(FileNotFoundError):
            os.unlink(relay.SOCKET)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(relay.SOCKET)
        self._listener.listen(socket.SOMAXCONN)

    def run(self) -> None:
        """Makes way for a successor first, and then finishes the calls in hand."""
        prove_alive()
        with self._lock:
            self._add_thread()
            self._add_thread()
        while not self._gone.wait(1) and self._is_wanted():
            prove_alive()
        self._make_way()
        deadline = time.monotonic() + relay.DEADLINE
        while self._busy and time.monotonic() < deadline:
            prove_alive()
            time.sleep(0.05)

    def _add_thread(self) -> None:
        threading.Thread(target=self._take_calls, daemon=True).start()
        self._waiting += 1

    def _take_calls(self) -> None:
        try:
            while self._take_call():
                pass
        except BaseException:  # Out of descriptors or threads, say. Hooks then decide for themselves.
            self._make_way()
            raise

    def _take_call(self) -> bool:
        """Whether this thread is still needed."""
        connection, _ = self._listener.accept()
        with connection:
            with self._lock:
                self._waiting -= 1
                if not self._waiting:
                    self._add_thread()
                self._busy += 1
            try:
                if self._installation.was_reinstalled():
                    self._make_way()
                else:
                    _attend(connection)
            finally:
                with self._lock:
                    self._busy, self._last_used = self._busy - 1, time.monotonic()
                    needed = self._waiting < 2
                    self._waiting += needed
        return needed

    def _make_way(self) -> None:
        with self._lock:
            if not self._gone.is_set():
                with suppress(FileNotFoundError):
                    os.unlink(relay.SOCKET)
                os.ftruncate(_LOCK, 0)
                fcntl.flock(_LOCK, fcntl.LOCK_UN)
                self._gone.set()

    def _is_wanted(self) -> bool:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        idle = not self._busy and time.monotonic() - self._last_used > IDLE_SECONDS
        reachable = os.path.exists(relay.SOCKET)
        return peak < MAX_MEMORY_BYTES and not idle and reachable and not self._installation.has_changed()


def _preload() -> None:
    """What a hook in its own process loads only on need."""
    import_module("autopolicy.hosts.flow")
    catalog = Catalog()
    for name in catalog.names():
        catalog.entry(name)
    for module in pkgutil.iter_modules(programs.__path__, f"{programs.__name__}."):
        import_module(module.name)


def _attend(connection: socket.socket) -> None:
    with suppress(OSError, ValueError), connection:
        if peer_uid(connection) == os.geteuid():
            connection.settimeout(relay.DEADLINE)
            _answer_hook(connection)


def _answer_hook(connection: socket.socket) -> None:
    line, _, body = connection.recv(_CHUNK_BYTES).partition(b"\n")  # The client sends this line at one go.
    word, host, parent_pid, *sizes = line.split()
    env_size, event_size = map(int, sizes)
    if word != b"hook" or not (0 <= env_size <= MAX_EVENT_BYTES and 0 <= event_size <= MAX_EVENT_BYTES):
        raise ValueError("not a hook's request, or too large")
    body = _completed(connection, body, env_size + event_size)
    env, event = body[:env_size], body[env_size:]
    connection.sendall(b"+")  # This fails if the client has stopped waiting, so no event is handled twice.
    host_env = _parse_environment(env)
    connection.sendall(dispatch.answer_hook(host.decode(), event, host_env, int(parent_pid)) + b"\xff")


def _parse_environment(block: bytes) -> dict[str, str]:
    return dict(entry.partition("=")[::2] for entry in os.fsdecode(block).split("\0"))


def _completed(connection: socket.socket, start: bytes, size: int) -> bytes:
    parts, missing = [start], size - len(start)
    while missing > 0 and (part := connection.recv(_CHUNK_BYTES)):
        parts.append(part)
        missing -= len(part)
    if missing:
        raise ValueError("the request is not of the size that it gives")
    return b"".join(parts)


def peer_uid(connection: socket.socket) -> int:
    if hasattr(socket, "SO_PEERCRED"):  # Linux: struct ucred, with pid, uid and gid
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    else:  # macOS and FreeBSD: LOCAL_PEERCRED at level SOL_LOCAL gives struct xucred, with a version and the uid
        credentials = connection.getsockopt(0, 1, 128)
    return int(struct.unpack_from("I", credentials, 4)[0])
