"""A host's process, read line by line and ended with all that it started."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from autopolicy.doctor.probe.monitor import Monitor, ProbeError
from autopolicy.doctor.probe.wire import Json


class HostExited(ProbeError):
    def __init__(self, output: str) -> None:
        super().__init__(f"The host exited. Its last output:\n{output[-1500:]}")
        self.output = output


class HostProcess:
    """`log` gets all that the host writes and is sent."""

    def __init__(
        self,
        command: Sequence[str],
        cwd: Path,
        environment: Mapping[str, str],
        log: Path,
        monitor: Monitor,
        on_line: Callable[[str], None],
    ) -> None:
        self.exited = False
        self._monitor = monitor
        self._log_path = log
        self._log = log.open("ab", buffering=0)
        self._log_start = self._log.tell()
        self._child = subprocess.Popen(
            command,
            cwd=cwd,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,
        )
        threading.Thread(target=self._read, args=(on_line,), daemon=True).start()

    def _read(self, on_line: Callable[[str], None]) -> None:
        assert self._child.stdout
        with self._child.stdout as lines, suppress(ValueError):  # `stop` may have closed the log.
            for line in lines:
                self._log.write(line)
                on_line(line.decode(errors="replace"))
        with self._monitor.change():
            self.exited = True

    def send(self, message: Json) -> None:
        assert self._child.stdin
        line = json.dumps(message).encode() + b"\n"
        with suppress(BrokenPipeError):  # Whoever waits for the answer reports the exit.
            self._log.write(b"> " + line)
            self._child.stdin.write(line)
            self._child.stdin.flush()

    def failure(self) -> HostExited:
        return HostExited(self._log_path.read_bytes()[self._log_start :].decode(errors="replace"))

    def stop(self, grace: float) -> None:
        """Closing its input lets a host finish its transcript before it is killed."""
        assert self._child.stdin
        with suppress(BrokenPipeError):
            self._child.stdin.close()
        self._monitor.holds(lambda: self.exited, grace)
        # The child is not yet reaped, so its id still names its own group.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        self._log.close()
