"""autopolicy's own commands, and the ways to reach or remove it through another program."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import files, holes
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process

HUMAN_ONLY = frozenset({"approve", "trust", "install", "uninstall", "hook", "launch", "nudge"})
_READING = ("check", "explain", "log", "replay")
_PACKAGE_MANAGER = re.compile(r"pip[\d.x]*|uv|python[\d.]*|py|conda|mamba|micromamba|brew|poetry|pdm")
_REMOVING = frozenset({"uninstall", "remove", "rm", "inject", "uninject"})
_PACKAGE = re.compile(r"autopolicy(?:[\[=<>~!@].*)?", re.IGNORECASE)
_MODULE = re.compile(r"(?:-\w*m)?autopolicy(?:\.cli)?(?:\.__main__)?(?:[@=].*)?")
_INTERNALS = re.compile(r"(?:-\w*m)?autopolicy\.hosts\b[\w.]*|.*autopolicy[/\\]hosts[/\\](?:client|server[/\\]\w+)\.py")
_MAX_WORDS = 64
_RUNNER = re.compile(r"(?:python|pypy)[\d.]*[wt]?|py|uvx|pipx")


def autopolicy(process: Process, arguments: Arguments) -> str | None:
    verb, *rest = arguments.operands or ["check"]
    words, name = [word for word in rest if not word.startswith("-")], f"autopolicy {verb}"
    if verb in ("log", "replay"):
        _write_page(process, rest, name)
    if rest in (["--help"], ["-h"]) or verb in _READING:
        return holes.OUTPUT
    if verb in HUMAN_ONLY:
        process.act(Deed.DISABLE_GUARD, name)
    elif not holes.is_known(verb):
        process.unknown(Gap.COMPUTED_PROGRAM, name)
    elif verb == "undo":
        if words or {"--yes", "-y"} & {*rest}:  # It keeps its own copy of what it replaces.
            process.unknown(Gap.WRITE_TARGET, f"the files that `{name}` restores", may_replace=False)
    elif verb != "redact":
        process.unknown(Gap.RISKY_PROGRAM, name)
    return None


def _write_page(process: Process, words: Sequence[str], name: str) -> None:
    for before, word in zip(("", *words), words, strict=False):
        if before == "--html" or word.startswith("--html="):
            if (page := word if before == "--html" else word.removeprefix("--html=")) != "-":
                files.write(process, page)
        elif not holes.is_plain(word) and "--html=".startswith(holes.known_prefix(word)):
            process.unknown(Gap.WRITE_TARGET, f"a page that `{name}` may write")


def fix_encoding(process: Process, arguments: Arguments) -> None:
    for path in () if arguments.has("--dry-run") else arguments.operands:
        files.edit(process, path)


def inspect_mention(process: Process, argv: Sequence[str]) -> None:
    """Another program has autopolicy among its arguments. What else it does is for its own entry to say."""
    program, words = argv[0], argv[1:]
    if process.root is not None:
        return
    if _PACKAGE_MANAGER.fullmatch(program) and _REMOVING & {*words} and any(map(_PACKAGE.fullmatch, words)):
        process.act(Deed.DISABLE_GUARD, f"{program} uninstall autopolicy")
    elif _RUNNER.fullmatch(program) or (program == "uv" and "run" in words):
        # After another module or script, such as pytest, the name is only that one's argument.
        first = next((word for word in words if word[:1] != "-" or "mautopolicy" in word), "")
        if _INTERNALS.fullmatch(first):
            process.act(Deed.DISABLE_GUARD, f"{program} {first}")
        for position, word in enumerate(words[:_MAX_WORDS]):
            verb = next((later for later in words[position + 1 :] if not later.startswith("-")), "")
            if _MODULE.fullmatch(word) and verb in HUMAN_ONLY and words[-1] != "--help":
                process.act(Deed.DISABLE_GUARD, f"autopolicy {verb}")
