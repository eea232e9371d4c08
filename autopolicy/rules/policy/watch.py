"""A file whose current bytes cost one `stat` while it does not change."""

import os
import stat
import sys
import time

MAX_BYTES = 1 << 20
_CLOCK_TICK_NS = 2_000_000_000  # the coarsest that file systems keep
_ABSENT_SECONDS = 0.5 if os.access in os.supports_follow_symlinks else 0.0


class WatchedFile:
    """An edit that keeps the size and the modification time still moves the change time, but only by whole ticks.

    So a file that changed within the last tick is read again each time, as is any file on Windows, where Python
    reports no change time.
    """

    __slots__ = ("_absent_until", "_last", "_max_bytes", "path")

    def __init__(self, path: str, max_bytes: int = MAX_BYTES) -> None:
        self.path = path
        self._max_bytes = max_bytes
        self._absent_until = 0.0
        self._last: tuple[tuple[int, ...] | None, bytes | str | None] = (None, None)

    def read(self) -> bytes | str | None:
        """The bytes; or why they cannot be had; or None if there is no such file."""
        # `access` spares an exception, but takes a file in a closed folder for absent. So `lstat` has its turns too.
        if time.monotonic() < self._absent_until and not os.access(self.path, os.F_OK, follow_symlinks=False):
            return None
        try:
            status = os.lstat(self.path)
        except (FileNotFoundError, NotADirectoryError):
            self._absent_until = time.monotonic() + _ABSENT_SECONDS
            return None
        except OSError as error:
            return _unreadable(error)
        try:
            if stat.S_ISLNK(status.st_mode):  # A dangling link is a policy gone missing, not an absent one.
                status = os.stat(self.path)
            signature = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            last_signature, content = self._last
            if signature != last_signature:
                settled = sys.platform != "win32" and time.time_ns() - status.st_ctime_ns > _CLOCK_TICK_NS
                content = self._content() if stat.S_ISREG(status.st_mode) else "it is not a regular file. Remove it."
                self._last = (signature if settled else None, content)
        except OSError as error:
            return _unreadable(error)
        return content

    def _content(self) -> bytes | str:
        with open(self.path, "rb") as file:
            content = file.read(self._max_bytes + 1)
        if len(content) > self._max_bytes:
            return f"it is larger than {self._max_bytes >> 20} MiB. Shorten it."
        return content


def _unreadable(error: OSError) -> str:
    return f"it cannot be read ({error.strerror}). Make it readable, or remove it."
