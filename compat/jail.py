"""Run a command where a failed guard can do no harm.

Inside, the machine is read-only but for one scratch home, the user's own home is empty, the only network is a loopback
of its own, and every process ends with the command.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from compat import cache
from compat.product import CHECKOUT

# The same short path in every run: a socket's path is limited to about 100 bytes.
HOME = Path("/home/matrix")
# bubblewrap's own environment can be read from inside, so it is given this one too.
ENVIRONMENT = {"HOME": str(HOME), "PATH": cache.SYSTEM_PATH, "LANG": "C.UTF-8"}
_EMPTIED = (Path("/home"), Path("/run"), Path("/tmp"), Path("/var/tmp"))
# The machine's own managed settings would reach a host in any home.
_MANAGED = tuple(Path("/etc", name) for name in ("autopolicy", "claude-code", "codex", "gemini-cli", "opencode"))


def jailed(command: Iterable[str | Path], programs: Mapping[str, Path], writable: Mapping[Path, Path]) -> list[str]:
    """The command line that runs `command` in the checkout. `writable` maps a path inside to the folder behind it."""
    line: list[str | Path] = [programs["bwrap"], "--unshare-net", "--unshare-pid", "--unshare-ipc", "--new-session"]
    line += ["--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--chdir", CHECKOUT]
    emptied = [folder for folder in (*_EMPTIED, *_MANAGED, Path.home()) if folder.is_dir() and folder != Path("/")]
    for folder in emptied:
        line += ["--tmpfs", folder]
    own_programs = [program for program in programs.values() if not program.is_relative_to(cache.ROOT)]
    for needed in (Path(sys.base_prefix), Path(sys.prefix), CHECKOUT, cache.ROOT, *own_programs):
        if any(needed.is_relative_to(folder) for folder in emptied):
            line += ["--ro-bind", needed, needed]
    for inside, outside in writable.items():
        line += ["--bind", outside, inside]
    return [str(word) for word in (*line, "--", *command)]
