"""Run a command where a failed guard can do no harm.

Inside, the machine is read-only but for one scratch home, the only network is a loopback of its own, and every process
ends with the command.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from compat import cache
from compat.product import CHECKOUT

# The same short path in every run: a socket's path is limited to about 100 bytes.
HOME = Path("/home/matrix")
_EMPTIED = ("/home", "/run", "/tmp", "/var/tmp")


def jailed(command: Iterable[str | Path], bubblewrap: Path, writable: Mapping[Path, Path]) -> list[str]:
    """The command line that runs `command` in the checkout. `writable` maps a path inside to the folder behind it."""
    line: list[str | Path] = [bubblewrap, "--unshare-net", "--unshare-pid", "--unshare-ipc", "--die-with-parent"]
    line += ["--new-session", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    for folder in _EMPTIED:
        line += ["--tmpfs", folder]
    for needed in (Path(sys.base_prefix), Path(sys.prefix), CHECKOUT, cache.ROOT):
        line += ["--ro-bind", needed, needed]
    for inside, outside in writable.items():
        line += ["--bind", outside, inside]
    line += ["--clearenv", "--setenv", "HOME", HOME, "--setenv", "PATH", cache.SYSTEM_PATH, "--chdir", CHECKOUT]
    return [str(word) for word in (*line, "--", *command)]
