"""The expression of `find`, evaluated for one file. A test that we do not evaluate may go either way."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from autopolicy.effects import globs, holes
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind
from autopolicy.syntax.errors import ParseError

Outcome: TypeAlias = tuple[bool, bool]  # may be true, may be false
_TRUE, _FALSE, _EITHER = (True, False), (False, True), (True, True)

_PRINTS = frozenset({"-print", "-print0"})
_EXECS = frozenset({"-exec", "-execdir", "-ok", "-okdir"})
_ACTION_VALUES = {
    "-delete": 0,
    "-print": 0,
    "-print0": 0,
    "-ls": 0,
    "-printf": 1,
    "-fls": 1,
    "-fprint": 1,
    "-fprint0": 1,
    "-fprintf": 2,
}
_SETTINGS = frozenset(
    "-depth -d -xdev -mount -follow -daystart -noleaf -nowarn -warn -ignore_readdir_race -true -quit".split()
)
_BARE_TESTS = frozenset("-empty -executable -readable -writable -nouser -nogroup".split())
_VALUE_TESTS = frozenset(
    "-amin -anewer -atime -cmin -cnewer -ctime -mmin -mtime -Bmin -Btime -newer -used -size -perm -user -uid "
    "-group -gid -links -inum -samefile -fstype -regex -iregex -lname -ilname -xtype -flags".split()
)
_NAME_TESTS = frozenset({"-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename"})
_TYPES = {Kind.FILE: "f", Kind.FOLDER: "d", Kind.LINK: "l", Kind.SPECIAL: "bcps"}


class Action(NamedTuple):
    name: str
    words: tuple[str, ...] = ()


class Visit:
    """One file, and what the expression does with it."""

    __slots__ = ("actions", "is_pruned", "kinds", "spelled")

    def __init__(self, spelled: str, kinds: set[Kind | None]) -> None:
        self.spelled, self.kinds = spelled, kinds
        self.actions: list[tuple[Action, bool]] = []  # each with whether it is surely reached
        self.is_pruned = False


Test: TypeAlias = Callable[[Visit, bool], Outcome]


class Expression:
    def __init__(self, words: Sequence[str]) -> None:
        self._words = list(reversed(words))
        self.actions: list[Action] = []
        self.min_depth, self.max_depth = 0, 1 << 30
        self.narrows = False  # Some test leaves files out, other than by their type.
        self.is_inexact = False  # Some test is not evaluated.
        self.is_depth_first = "-depth" in words or "-d" in words or "-delete" in words  # Then -prune does nothing.
        self.follows_links = "-follow" in words
        test = self._alternatives() if words else _constant(_TRUE)
        if self._words:
            raise ParseError(f"find's {self._words[-1]}")
        self.test = test if self.actions else _all([test, self._action(Action("-print"))])

    def _alternatives(self) -> Test:
        tests = [self._sequence()]
        while self._words and self._words[-1] in ("-o", "-or", ","):
            if self._words.pop() == ",":
                tests[-1] = _all([_any([tests[-1], _constant(_TRUE)]), _constant(_FALSE)])
            tests.append(self._sequence())
        return _any(tests) if len(tests) > 1 else tests[0]

    def _sequence(self) -> Test:
        tests = []
        while self._words and self._words[-1] not in ("-o", "-or", ",", ")"):
            if self._words[-1] in ("-a", "-and"):
                self._words.pop()
            tests.append(self._primary())
        return _all(tests)

    def _take(self) -> str:
        if not self._words:
            raise ParseError("an unfinished find expression")
        return self._words.pop()

    def _primary(self) -> Test:
        word = self._take()
        if word in ("!", "-not"):
            inner = self._primary()
            return lambda visit, surely: inner(visit, surely)[::-1]
        if word == "(":
            group = self._alternatives()
            self._take()
            return group
        if word in _EXECS:
            command = [self._take()]
            while command[-1] != ";" and command[-2:] != ["{}", "+"] and self._words:
                command.append(self._take())
            return self._action(Action(word, tuple(command)))
        if word in _ACTION_VALUES:
            return self._action(Action(word, tuple(self._take() for _ in range(_ACTION_VALUES[word]))))
        return self._setting(word) or self._test(word)

    def _setting(self, word: str) -> Test | None:
        if word in ("-maxdepth", "-mindepth", "-regextype"):
            value = self._take()
            if value.isdecimal() and len(value) < 9:
                setattr(self, f"{word[1:4]}_depth", int(value))
        elif word not in _SETTINGS:
            return None
        return _constant(_TRUE)

    def _test(self, word: str) -> Test:
        if word == "-type":
            return _type_test(self._take())
        if word in _NAME_TESTS:
            pattern = self._take()
            self.narrows = self.narrows or pattern != "*"
            self.is_inexact = self.is_inexact or not globs.is_exact(pattern)
            return _name_test(word, pattern)
        self.narrows = True
        if word == "-prune":
            return self._prune
        self.is_inexact = True
        if word in _VALUE_TESTS or word.startswith("-newer"):
            self._take()
        elif word not in _BARE_TESTS and word != "-false":
            raise ParseError(f"find's {word}")
        return _constant(_FALSE if word == "-false" else _EITHER)

    def _prune(self, visit: Visit, surely: bool) -> Outcome:
        visit.is_pruned = visit.is_pruned or (surely and not self.is_depth_first)
        return _TRUE

    def _action(self, action: Action) -> Test:
        self.actions.append(action)

        def reach(visit: Visit, surely: bool) -> Outcome:
            visit.actions.append((action, surely))
            return _TRUE if action.name in _PRINTS else _EITHER

        return reach


def _constant(outcome: Outcome) -> Test:
    return lambda visit, surely: outcome


def _all(tests: list[Test]) -> Test:
    def test(visit: Visit, surely: bool) -> Outcome:
        may_fail = False
        for one in tests:
            may_pass, fails = one(visit, surely and not may_fail)
            if not may_pass:
                return _FALSE
            may_fail = may_fail or fails
        return True, may_fail

    return test


def _any(tests: list[Test]) -> Test:
    def negated(one: Test) -> Test:
        return lambda visit, surely: one(visit, surely)[::-1]

    return negated(_all([negated(one) for one in tests]))


def _type_test(letters: str) -> Test:
    def test(visit: Visit, surely: bool) -> Outcome:
        answers = {any(letter in letters for letter in _TYPES[kind]) for kind in visit.kinds if kind}
        return (True in answers, False in answers) if holes.is_known(letters) else _EITHER

    return test


def _name_test(word: str, pattern: str) -> Test:
    matches, is_exact = globs.matcher(pattern, word.startswith("-i")), globs.is_exact(pattern)
    is_whole_path = word not in ("-name", "-iname")

    def test(visit: Visit, surely: bool) -> Outcome:
        if not matches(visit.spelled if is_whole_path else paths.name(visit.spelled.rstrip("/"))):
            return _FALSE
        return _TRUE if is_exact else _EITHER

    return test
