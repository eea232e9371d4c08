"""A short conversation with `codex app-server`. Only the host can say which hooks it trusts, and by what hash."""

from __future__ import annotations

import json
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Self

SECONDS = 30


class AppServerError(Exception):
    pass


class AppServer:
    def __init__(self, program: str, folder: Path, env: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        try:
            self._host = subprocess.Popen(
                [program, "app-server"], cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
            )
        except OSError as error:
            raise AppServerError(f"it did not start: {error.strerror}") from None
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(OSError, subprocess.TimeoutExpired):
            if self._host.stdin:
                self._host.stdin.close()
            self._host.wait(3)
        self._host.terminate()

    def initialize(self) -> None:
        self.ask("initialize", clientInfo={"name": "autopolicy", "version": "1"})
        self._send(method="initialized")

    def ask(self, method: str, **parameters: object) -> Any:
        self._send(id=method, method=method, params=parameters)
        with suppress(Empty):
            while line := self._lines.get(timeout=SECONDS):
                with suppress(ValueError):
                    message = json.loads(line)
                    if isinstance(message, dict) and message.get("id") == method:
                        if "result" not in message:
                            raise AppServerError(f"{method} failed: {message.get('error')}")
                        return message["result"]
        raise AppServerError(f"it did not answer {method}")

    def _send(self, **message: object) -> None:
        with suppress(OSError):  # If the host has exited, `ask` says so.
            if self._host.stdin:
                self._host.stdin.write(json.dumps(message).encode() + b"\n")
                self._host.stdin.flush()

    def _read(self) -> None:
        if self._host.stdout:
            with self._host.stdout as lines:
                for line in lines:
                    self._lines.put(line)
        self._lines.put(b"")
