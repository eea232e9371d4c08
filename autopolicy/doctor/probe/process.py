"""A host's process, read as it writes and ended with all that it started."""

from __future__ import annotations

import io
import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from autopolicy.doctor.probe.monitor import Monitor, ProbeError
from autopolicy.doctor.probe.wire import Json


class HostExited(ProbeError):
    def __init__(self, output: str) -> None:
        super().__init__(f"The host exited. Its last output:\n{output[-1500:]}")
        self.output = output


class HostProcess:
    """On pipes its output comes line by line, and on a terminal as it is written. `log` gets all that passes."""

    def __init__(
        self, command: Sequence[str], cwd: Path, environment: Mapping[str, str], log: Path, *, terminal: bool
    ) -> None:
        self.exited = False
        self._log_path = log
        self._log = log.open("ab", buffering=0)
        self._log_start = self._log.tell()
        self._terminal = terminal
        if terminal:
            command, theirs, ours = _on_terminal(command)
            self._input, self._output = io.FileIO(ours, "w"), io.FileIO(os.dup(ours), "r")
            ends = (theirs, theirs)
        else:
            (their_input, our_input), (our_output, their_output) = os.pipe(), os.pipe()
            self._input, self._output = io.FileIO(our_input, "w"), io.FileIO(our_output, "r")
            ends = (their_input, their_output)
        try:
            self._child = subprocess.Popen(
                command,
                cwd=cwd,
                env=environment,
                stdin=ends[0],
                stdout=ends[1],
                stderr=self._log,
                start_new_session=True,
            )
        except OSError as error:
            raise ProbeError(f"Cannot start {command[0]}: {error.strerror}.") from None
        finally:
            for end in set(ends):
                os.close(end)

    def watch(self, monitor: Monitor, on_output: Callable[[bytes], None]) -> None:
        def read() -> None:
            # A closed terminal is an OSError, and a log that `stop` has closed a ValueError.
            with io.BufferedReader(self._output) as output, suppress(OSError, ValueError):
                pieces: Iterable[bytes] = iter(output.read1, b"") if self._terminal else output
                for piece in pieces:
                    self._log.write(piece)
                    on_output(piece)
            with monitor.change():
                self.exited = True

        self._reader = threading.Thread(target=read, daemon=True)
        self._reader.start()

    def type(self, keys: str) -> None:
        with suppress(OSError):  # Whoever waits for the answer reports the exit.
            self._input.write(keys.encode())

    def send(self, message: Json) -> None:
        line = json.dumps(message) + "\n"
        self._log.write(f"> {line}".encode())
        self.type(line)

    def close_input(self) -> None:
        self._input.close()

    def failure(self) -> HostExited:
        return HostExited(self._log_path.read_bytes()[self._log_start :].decode(errors="replace"))

    def stop(self, grace: float) -> None:
        """Closing its input lets a host finish its transcript before it is killed."""
        self.close_input()
        self._reader.join(grace)
        # The child is not yet reaped, so its id still names its own group.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        self._reader.join(5)  # Its last words must not reach the driver's next process.
        self._log.close()


def _on_terminal(command: Sequence[str]) -> tuple[list[str], int, int]:
    import termios  # Windows has none, and must still be able to import the doctor.

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (30, 160))
    # A session's leader that opens a terminal by name makes it the controlling one, as in a real window.
    return ["/bin/sh", "-c", 'exec "$@" <>"$0" >&0 2>&0', os.ttyname(theirs), *command], theirs, ours
