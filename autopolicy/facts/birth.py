"""When a file came into being. Unlike its other times, that survives a rename and a later write."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from functools import cache

_CLOCK_REALTIME_COARSE = 5
_AT_FDCWD = -100
_AT_SYMLINK_NOFOLLOW = 0x100
_STATX_BTIME = 0x800


def file_clock_ns() -> int:
    """Now, as it would be stamped on a file. Linux stamps files from a clock that lags by up to one tick."""
    if sys.platform == "linux":
        return time.clock_gettime_ns(_CLOCK_REALTIME_COARSE)
    return time.time_ns()


def born_ns(path: str) -> int | None:
    """None if nothing is there, or the system does not tell. A link is not followed."""
    try:
        if sys.platform == "linux":
            return _born_on_linux(path)
        status = os.lstat(path)
    except (OSError, ValueError):
        return None
    if hasattr(status, "st_birthtime"):
        return int(status.st_birthtime * 1e9)
    return status.st_ctime_ns if sys.platform == "win32" else None


def _born_on_linux(path: str) -> int | None:
    import ctypes
    import struct

    statx = _statx()
    answer = ctypes.create_string_buffer(256)  # struct statx has one layout on every architecture.
    if statx is None or statx(_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, answer) != 0:
        return None
    filled, seconds, nanoseconds = struct.unpack_from("=I76xqI", answer)
    return int(seconds * 10**9 + nanoseconds) if filled & _STATX_BTIME else None


@cache
def _statx() -> Callable[..., int] | None:
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)
