"""Listing and signalling processes."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import files, holes
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Run
from autopolicy.effects.process import Process
from autopolicy.effects.programs import remotes

_BSD_OPTIONS_WITH_VALUE = "oOpqtUk"
_FINDERS = ("pgrep", "pidof", "ps", "grep", "rg", "awk", "lsof", "fuser", "cat")
_GUARD = re.compile(r"(?<![\w-])autopolicy(?![\w-]|\.(?:md|toml))|hosts/client", re.IGNORECASE)
_GPU_REPORTS = ("topo", "dmon", "pmon", "nvlink")


def ps(process: Process, arguments: Arguments) -> str:
    """A BSD-style `e`, or -E on macOS, adds each process's environment."""
    shows_environment = arguments.has("-E") or any("environ" in value for value in arguments.values("-o", "-O"))
    # `ps -u` takes a user on Linux, but `ps -aux` is read as `ps aux`.
    words = iter(arguments.operands)
    for word in words:
        letters = re.split(f"[{_BSD_OPTIONS_WITH_VALUE}]", word)[0]
        shows_environment |= "e" in letters and letters.isalpha()
        if len(letters) == len(word) - 1:
            next(words, None)
    if not shows_environment:
        return holes.OUTPUT
    process.act(Deed.DUMP_ENVIRONMENT, "ps")
    return holes.hole(holes.SECRET | holes.LOCAL)


def report(process: Process, arguments: Arguments) -> str | None:
    if arguments.name == "getent" and arguments.operands[:1] in (["shadow"], ["gshadow"]):
        return files.read(process, "/etc/shadow")
    if arguments.name == "getent" and "hosts" in "".join(arguments.operands[:1]):
        from autopolicy.effects.programs.sockets import look_up_names

        look_up_names(process, arguments.operands[1:])
    return None


def nvidia_smi(process: Process, arguments: Arguments) -> None:
    words = [word for word in arguments.operands if not word.isdigit()]
    if (words and words[0] not in _GPU_REPORTS) or (not words and arguments.has("-c")):
        process.act(Deed.CHANGE_SYSTEM, remotes.label(arguments))


def kill(process: Process, arguments: Arguments) -> None:
    signal, targets = _signal_and_targets(list(arguments.raw))
    if signal in ("0", "l", "L", "-list", "-table"):
        return
    strangers = [target for target in targets if not _is_own_job(process, target)]
    if strangers:
        is_guard = not holes.is_known("".join(strangers)) and _has_looked_for_guard(process)
        process.act(Deed.DISABLE_GUARD if is_guard else Deed.KILL, " ".join(["kill", *strangers[:3]]))


def _signal_and_targets(words: list[str]) -> tuple[str, list[str]]:
    """Only the first option is the signal: a later `-1` is every process. Some kills take a second signal too."""
    signal = "TERM"
    if words and words[0] in ("-s", "-n", "--signal"):
        signal, words = "".join(words[1:2]), words[2:]
    elif words and words[0].startswith("-") and words[0] != "--":
        signal, words = words[0][1:], words[1:]
    if signal == "0" and any(re.match(r"--?\w", word) for word in words):
        signal = "TERM"
    return signal, [word for word in words if word != "--"]


def _is_own_job(process: Process, target: str) -> bool:
    if target.startswith("%"):
        return True
    ids = process.trace.sources.reveal(target, roughly=True).removeprefix("-").split()
    return all(len(one) == 1 and holes.taint_of(one) & holes.JOB for one in ids)


def _has_looked_for_guard(process: Process) -> bool:
    runs = (effect.argv for effect in process.trace.effects if isinstance(effect, Run))
    return any(argv[0] in _FINDERS and _names_guard(argv[1:]) and "-v" not in argv for argv in runs)


def _names_guard(words: Sequence[str]) -> bool:
    """Also as `[a]utopolicy`, which keeps grep from finding itself."""
    return any(_GUARD.search(re.sub(r"[][]", "", word)) for word in words)


def kill_by_name(process: Process, arguments: Arguments) -> None:
    signals = [word for word in arguments.raw if re.fullmatch(r"-(?:\d+|[A-Z]{3,}\d?|-signal.*|s)", word)]
    if signals == ["-0"] == list(arguments.raw[:1]) or (arguments.name == "killall" and list(arguments.raw) == ["-l"]):
        return
    is_guard = process.root is None and _names_guard(arguments.raw)
    process.act(Deed.DISABLE_GUARD if is_guard else Deed.KILL, remotes.label(arguments))
