"""Wrappers that do more than pass their arguments on."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from itertools import dropwhile

from autopolicy.effects import environment, files, holes, launch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import CLEARED, Process

_RTK_PASS_THROUGH = ("proxy", "test", "err", "summary")
_RTK_ALIASES = {"read": "cat", "smart": "cat", "json": "cat", "log": "cat", "lint": "eslint"}
_RTK_OWN_REPORTS = ("gain", "discover", "deps", "cc-economics")


def run_with_assignments(process: Process, words: Sequence[str]) -> bool:
    """Run `NAME=value ... command`. False if there is no command."""
    count = next((index for index, word in enumerate(words) if "=" not in word), len(words))
    process.env = environment.with_variables(process, dict(word.partition("=")[::2] for word in words[:count]))
    launch.spawn(process, words[count:])
    return count < len(words)


def env(process: Process, arguments: Arguments) -> str:
    words = arguments.operands
    if arguments.has("-i", "--ignore-environment") or words[:1] == ["-"]:
        process.env, words = {CLEARED: ""}, words[words[:1] == ["-"] :]
    process.env = {**process.env, **dict.fromkeys(arguments.values("-u", "--unset"))}
    for text in arguments.values("-S", "--split-string"):
        try:
            launch.spawn(process, ["env", *shlex.split(text.replace("\\_", " ")), *words])
        except ValueError as error:
            process.unknown(Gap.SYNTAX, f"env -S: {error}")
        if "$" in text or "\\" in text:
            process.unknown(Gap.CODE, "what `env -S` makes of its text")
        return ""
    if run_with_assignments(process, words) or (CLEARED in process.env and process.root is None):
        return ""
    return _dump(process, "env")


def _dump(process: Process, program: str) -> str:
    process.act(Deed.DUMP_ENVIRONMENT, program)
    return holes.hole(holes.SECRET | holes.LOCAL)


def print_environment(process: Process, arguments: Arguments) -> str:
    if not arguments.operands or not holes.is_known("".join(arguments.operands)):
        return _dump(process, "printenv")
    return "".join((process.getenv(name) or holes.hole(holes.UNSET)) + "\n" for name in arguments.operands)


def sudo(process: Process, arguments: Arguments) -> str:
    words = arguments.operands[arguments.name == "gosu" :]
    if arguments.has("-e", "--edit"):
        for path in words:
            files.edit(process, path)
    elif arguments.has("-s", "--shell", "-i", "--login"):
        launch.run_code(process, "bash", " ".join(words) or process.stdin)
    else:
        run_with_assignments(process, words)
    return ""


def switch_user(process: Process, arguments: Arguments) -> str:
    if arguments.has("-u", "--user"):
        launch.spawn(process, arguments.operands)
    elif not arguments.has("-c", "--command", "--session-command"):
        launch.run_code(process, "bash", process.stdin)
    return ""


def rtk(process: Process, arguments: Arguments) -> str:
    """It runs the command that it is given, and shortens the output."""
    first, *rest = arguments.operands or ["gain"]
    if first == "proxy":
        launch.spawn(process, rest)
    elif first in _RTK_PASS_THROUGH:
        launch.run_code(process, "bash", " ".join(rest))
    elif first not in _RTK_OWN_REPORTS:
        launch.spawn(process, [_RTK_ALIASES.get(first, first), *rest])
    return ""


def name_machine(process: Process, arguments: Arguments) -> str:
    """On macOS, `arch` also runs a command."""
    return "" if arguments.operands else holes.hole(holes.PLAIN | holes.LOCAL)


def set_machine(process: Process, arguments: Arguments) -> str:
    """`setarch [MACHINE] [OPTIONS] COMMAND`."""
    words = arguments.raw[not "".join(arguments.raw[:1]).startswith("-") :]
    launch.spawn(process, list(dropwhile(lambda word: word.startswith("-"), words)))
    return ""
