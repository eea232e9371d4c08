"""A rule's command, matched against a program and its arguments."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects.catalog import Catalog
from autopolicy.effects.holes import is_known, known_prefix
from autopolicy.effects.model import Effect, Run
from autopolicy.facts import paths
from autopolicy.rules.policy.globs import Glob, absolute, escape, resolved
from autopolicy.rules.policy.scene import Scene

_BUILT_IN = Catalog()
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin")
_BUNDLE = re.compile(r"-([A-Za-z0-9]+)")
_LONGEST_BUNDLE = 4  # `-rf` is two flags, and `-delete` is one


class CommandPattern:
    def __init__(self, words: Sequence[str], workspace: str, home: str) -> None:
        program, *arguments = words
        self._name = program.rpartition("/")[2]
        self._any_spelling = Glob(_folded(self._name))
        self._file = absolute(program, workspace, home) if "/" in program else None
        self._real_file = self._file and resolved(self._file)
        self._open = arguments[-1:] == ["*"]
        self._arguments = [
            Glob(escape(home) + word[1:] if word.startswith("~/") else word)
            for word in (arguments[:-1] if self._open else arguments)
        ]
        self._flags: list[Glob] = []
        self._operands: list[Glob] = []
        for argument in self._arguments:
            flag, value = _split(argument.text)
            self._flags += [Glob(flag)] if flag else []
            self._operands += [Glob(value)] if value is not None else []
        self._subcommand = self._operands[0] if self._arguments and not _split(arguments[0])[0] else None

    def must_match(self, run: Run) -> bool:
        if self._file is not None:
            is_program = run.path in (self._file, self._real_file)
        else:  # A rule for `git` does not vouch for `./git`.
            is_program = run.argv[0] == self._name and (run.path is None or paths.parent(run.path) in _SYSTEM_FOLDERS)
        return is_program and (self._must_take(run.argv[1:]) or self._must_take(_after_folder_options(run.argv)))

    def _must_take(self, arguments: Sequence[str]) -> bool:
        """Word for word. Only a last `*` stands for options, or for words that are not known."""
        spare = len(arguments) - len(self._arguments)
        return (spare == 0 or (spare > 0 and self._open)) and all(map(_must_be, self._arguments, arguments))

    def may_match(self, effect: Effect, scene: Scene) -> bool:
        """Each word of the rule may be among the arguments, in any order and spelling."""
        if self._file and effect.origin.script == self._real_file:  # as in `bash deploy.sh`
            runner = scene.runner(effect.origin)
            return runner is not None and self._may_take(runner.argv[1:])
        if not isinstance(effect, Run):
            return False
        name, arguments = _folded(effect.argv[0]), effect.argv[1:]
        if not (self._any_spelling.may_match(name) or self._any_spelling.matches(name.rstrip("0123456789."))):
            return False
        if self._subcommand and _has_subcommands(name):  # `git push` is not in `git stash push`.
            return any(map(self._subcommand.may_match, _first_operands(arguments))) and self._may_take(arguments)
        return self._may_take(arguments)

    def _may_take(self, arguments: Sequence[str]) -> bool:
        values = [value for word in arguments for value in _values(word)]
        return all(_may_have_flag(arguments, flag) for flag in self._flags) and all(
            any(map(operand.may_match, values)) for operand in self._operands
        )


def _must_be(pattern: Glob, word: str) -> bool:
    is_sly = word.startswith("-") != pattern.text.startswith("-") or (
        ".." in word.split("/") and not pattern.is_literal
    )
    return pattern.matches(word) and not is_sly


def _has_subcommands(name: str) -> bool:
    entry = _BUILT_IN.entry(name)
    return entry is not None and entry.has_subcommands


def _after_folder_options(argv: Sequence[str]) -> Sequence[str]:
    """`git -C x push` is `cd x && git push`. Any other option may change what the program does."""
    entry, arguments = _BUILT_IN.entry(argv[0]), argv[1:]
    while entry and len(arguments) > 1 and entry.options.get(arguments[0]) == "folder" and is_known(arguments[1]):
        arguments = arguments[2:]
    return arguments


def _folded(name: str) -> str:
    return name.lower().removesuffix(".exe")


def _split(word: str) -> tuple[str | None, str | None]:
    """A word's flag and its value, either of which may be missing."""
    if not word.startswith("-") or word in ("-", "--"):
        return None, word
    flag, equals, value = word.partition("=")
    return flag, value if equals else None


def _values(word: str) -> list[str]:
    """What a word may hand over: `-nprod` and `--namespace=prod` both hold `prod`."""
    flag, value = _split(word)
    if flag is None:
        return [word]
    return ([] if value is None else [value]) + ([] if word.startswith("--") or len(word) < 3 else [word[2:]])


def _first_operands(arguments: Sequence[str]) -> list[str]:
    """Each word that may be the subcommand, since any option before it may take a value."""
    candidates = []
    may_be_value = False
    for word in arguments:
        if word.startswith(("-", "+")):  # `+nightly` picks a toolchain
            may_be_value = word.startswith("-") and "=" not in word
            continue
        candidates.append(word)
        if not may_be_value and is_known(word):
            break
        may_be_value = not known_prefix(word)
    return candidates


def _may_have_flag(arguments: Sequence[str], flag: Glob) -> bool:
    name = flag.text.lstrip("-")
    letters = ""
    for word in arguments:
        if not is_known(word) and (known_prefix(word) in ("", "-") or flag.may_match(word.partition("=")[0])):
            return True
        given = _split(word)[0]
        if given is None:
            continue
        # Most programs take any start of a long option, and Go's and PowerShell's take it after one dash.
        short = given.lstrip("-").lower()
        if flag.matches(given) or (len(name) > 1 and len(given) > 2 and short and name.lower().startswith(short)):
            return True
        if bundle := _BUNDLE.match(given):
            letters += bundle[1]
    return _BUNDLE.fullmatch(flag.text) is not None and len(name) <= _LONGEST_BUNDLE and set(name) <= set(letters)
