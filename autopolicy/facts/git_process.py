"""Running git so that a repository's own configuration cannot make it start a program."""

import errno
import os
import shutil
import subprocess
from collections.abc import Sequence
from typing import IO

from autopolicy.facts.budget import note_git_fault

_TIMEOUT_SECONDS = 5
_SHORTAGES = (errno.EAGAIN, errno.EMFILE, errno.ENFILE, errno.ENOMEM)
_INERT_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.untrackedCache": "false",
    "core.ignoreStat": "false",
    "core.checkStat": "default",
    "log.showSignature": "false",
    "submodule.recurse": "false",
}
_INERT_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",  # A partial clone would otherwise fetch, through a transport of its choosing.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# These compare files with the index, which passes them through the repository's filter programs.
_FILTERING_COMMANDS = frozenset("add diff diff-files diff-index ls-files restore stash status update-index".split())

_PLAIN_LISTINGS = (("ls-files", "-z", "-v", "--"), ("ls-files", "-z", "--full-name", "--"))  # These read no file.


def ask_git(
    folder: str,
    arguments: Sequence[str],
    home: str,
    *,
    source: IO[bytes] | None = None,
    sink: IO[bytes] | None = None,
    seconds: float = _TIMEOUT_SECONDS,
) -> str | None:
    """Its output, or None if it fails. `source` is a file for its input, and `sink` one that takes the output."""
    settings = dict(_INERT_SETTINGS)
    if arguments[0] in _FILTERING_COMMANDS and not _only_lists(arguments):
        keys = _run(folder, ["config", "--list", "--name-only", "-z"], home, settings, seconds)
        if keys is None:
            return None
        for key in keys.split("\0"):
            if key.startswith("filter."):
                driver = key.rpartition(".")[0]
                settings |= {f"{driver}.{step}": "" for step in ("clean", "smudge", "process")}
                settings[f"{driver}.required"] = "false"
    return _run(folder, arguments, home, settings, seconds, source, sink)


def _only_lists(arguments: Sequence[str]) -> bool:
    return any(tuple(arguments[: len(start)]) == start for start in _PLAIN_LISTINGS)


def _run(
    folder: str,
    arguments: Sequence[str],
    home: str,
    settings: dict[str, str],
    seconds: float,
    source: IO[bytes] | None = None,
    sink: IO[bytes] | None = None,
) -> str | None:
    # A relative entry of PATH, like Windows' own search, would find a `git` in the repository.
    folders = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    program = shutil.which("git", path=folders)
    if program is None or not os.path.isabs(program):
        note_git_fault("it is not on the PATH")
        return None
    environment = {name: os.environ[name] for name in ("SYSTEMROOT", "XDG_CONFIG_HOME") if name in os.environ}
    environment |= {**_INERT_ENVIRONMENT, "HOME": home, "PATH": folders, "GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    try:
        done = subprocess.run(
            [program, "--no-pager", *arguments],
            cwd=folder,
            env=environment,
            stdin=source or subprocess.DEVNULL,
            stdout=sink or subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        note_git_fault(f"it did not answer within {seconds:g} seconds")
        return None
    except (OSError, ValueError) as error:
        if getattr(error, "errno", None) in _SHORTAGES:
            note_git_fault("the system had no room to start it")
        return None
    if done.returncode < 0:
        note_git_fault("it was killed")
    return os.fsdecode(done.stdout or b"") if done.returncode == 0 else None
