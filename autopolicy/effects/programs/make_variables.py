"""GNU make's variables and functions. What we cannot work out is a hole."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from autopolicy.effects import globs, holes, launch, locate
from autopolicy.effects.model import Gap
from autopolicy.effects.process import Process
from autopolicy.facts import paths
from autopolicy.syntax.errors import MAX_COMMAND_BYTES, MAX_NESTING, LimitError

_BUILT_IN = {
    "MAKE": "make",
    "CC": "cc",
    "CXX": "c++",
    "CPP": "cc -E",
    "AR": "ar",
    "AS": "as",
    "LD": "ld",
    "RM": "rm -f",
    "SHELL": "/bin/sh",
    "ARFLAGS": "rv",
    "COMPILE.c": "$(CC) -c",
    **dict.fromkeys(("COMPILE.cc", "COMPILE.cpp"), "$(CXX) -c"),
    **dict.fromkeys(("LINK.c", "LINK.o"), "$(CC)"),
    **dict.fromkeys(("LINK.cc", "LINK.cpp"), "$(CXX)"),
    "OUTPUT_OPTION": "-o $@",
}
_CLOSERS = {"(": ")", "{": "}"}
_FUNCTION = re.compile(r"([a-z-]+)[ \t]+(.*)", re.DOTALL)


def stem_of(pattern: str, word: str) -> str | None:
    """What `%` stands for if `word` matches."""
    start, percent, end = pattern.partition("%")
    if not percent:
        return "" if word == pattern else None
    fits = len(word) >= len(start) + len(end) and word.startswith(start) and word.endswith(end)
    return word[len(start) : len(word) - len(end)] if fits else None


def _substitute(pattern: str, replacement: str, text: str) -> str:
    stems = ((word, stem_of(pattern.strip(), word)) for word in text.split())
    return " ".join(word if stem is None else replacement.strip().replace("%", stem, 1) for word, stem in stems)


def _filter(patterns: str, text: str, *, keep: bool) -> str:
    return " ".join(
        word for word in text.split() if any(stem_of(one, word) is not None for one in patterns.split()) == keep
    )


def _each(change: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: " ".join(map(change, text.split()))


# Each function's number of arguments, and its result.
_TEXT_FUNCTIONS: dict[str, tuple[int, Callable[..., str]]] = {
    "subst": (3, lambda old, new, text: text.replace(old, new) if old else text),
    "patsubst": (3, _substitute),
    "strip": (1, _each(str)),
    "sort": (1, lambda text: " ".join(sorted(set(text.split())))),
    "findstring": (2, lambda part, text: part * (part in text)),
    "filter": (2, lambda patterns, text: _filter(patterns, text, keep=True)),
    "filter-out": (2, lambda patterns, text: _filter(patterns, text, keep=False)),
    "firstword": (1, lambda text: "".join(text.split()[:1])),
    "lastword": (1, lambda text: "".join(text.split()[-1:])),
    "word": (2, lambda place, text: "".join(text.split()[int(place) - 1 :][:1]) if place.strip().isdecimal() else ""),
    "words": (1, lambda text: str(len(text.split()))),
    "dir": (1, _each(lambda word: word[: word.rfind("/") + 1] or "./")),
    "notdir": (1, _each(paths.name)),
    "basename": (1, _each(lambda word: re.sub(r"\.[^./]*$", "", word))),
    "addprefix": (2, lambda prefix, text: " ".join(prefix + word for word in text.split())),
    "addsuffix": (2, lambda suffix, text: " ".join(word + suffix for word in text.split())),
}


def split_outside_references(text: str, separators: str, limit: int = -1) -> list[str]:
    """Split at each separator that is in no brackets."""
    parts: list[str] = []
    depth = start = 0
    for found in re.finditer(f"[(){{}}{separators}]", text):
        if found[0] in "({":
            depth += 1
        elif found[0] in ")}":
            depth -= 1
        elif depth <= 0 and len(parts) != limit:
            parts.append(text[start : found.start()])
            start = found.end()
    return [*parts, text[start:]]


def _end_of_reference(text: str, start: int) -> int:
    opener, depth = text[start], 0
    for position in range(start, len(text)):
        depth += (text[position] == opener) - (text[position] == _CLOSERS[opener])
        if depth == 0:
            return position
    return len(text)


class Variables:
    def __init__(self, process: Process, overrides: Mapping[str, str], evaluate: Callable[[str], None]) -> None:
        self._process = process
        self._evaluate = evaluate
        self._shell_outputs: dict[str, str] = {}
        self._depth = 0
        self.overrides = dict(overrides)
        self.values: dict[str, str] = {"CURDIR": process.cwd}  # as they are before expansion
        self.is_complete = True  # False once a file that may define more could not be read

    def raw(self, name: str) -> str | None:
        value = self.overrides.get(name, self.values.get(name))
        if value is None and name != "SHELL" and name.isidentifier():
            value = self._process.getenv(name)
        return _BUILT_IN.get(name) if value is None else value

    def assign(self, name: str, operator: str, text: str) -> None:
        if operator == "!=":
            text = self._shell(self.expand(text))
        elif operator.startswith(":"):
            text = self.expand(text).replace("$", "$$")
        elif operator == "+=":
            text = f"{self.raw(name) or ''} {text}".strip()
        if operator != "?=" or self.raw(name) is None:
            self.values[name] = text

    def expand(self, text: str, local: Mapping[str, str] | None = None) -> str:
        if "$" not in text:
            return text
        self._process.trace.count_step()
        if self._depth > MAX_NESTING:
            return holes.UNKNOWN
        self._depth += 1
        pieces, position, size = [], 0, 0
        while (dollar := text.find("$", position)) >= 0 and dollar + 1 < len(text):
            pieces.append(text[position:dollar])
            mark = text[dollar + 1]
            end = _end_of_reference(text, dollar + 1) if mark in _CLOSERS else dollar + 1
            pieces.append(
                "$"
                if mark == "$"
                else self._reference(text[dollar + 2 : end] if mark in _CLOSERS else mark, local or {})
            )
            position, size = end + 1, size + len(pieces[-1])
            if size > MAX_COMMAND_BYTES:
                raise LimitError("a variable of its makefile is longer than 1 MiB")
        self._depth -= 1
        return "".join(pieces) + text[position:]

    def _reference(self, inside: str, local: Mapping[str, str]) -> str:
        if call := _FUNCTION.fullmatch(inside):
            return self._call(call[1], call[2], local)
        name, _, change = self.expand(inside, local).partition(":")
        if name in local:
            value = local[name]
        elif (raw := self.raw(name)) is not None:
            value = self.expand(raw, local)
        else:
            value = "" if self.is_complete and holes.is_known(name) else holes.hole(holes.UNSET)
        old, equals, new = change.partition("=")
        start = "" if "%" in old else "%"
        return _substitute(start + old, start + new, value) if equals else value

    def _call(self, name: str, text: str, local: Mapping[str, str]) -> str:
        if name in ("if", "or", "and", "foreach", "call"):
            return self._control(
                name, split_outside_references(text, ",", 2 if name in ("if", "foreach") else -1), local
            )
        count, function = _TEXT_FUNCTIONS.get(name, (1, None))
        parts = [self.expand(part, local) for part in split_outside_references(text, ",", count - 1)]
        if function is not None and len(parts) == count:
            is_test = name.startswith(("fi", "word")) and not holes.is_known("".join(parts))
            return holes.derived(*parts) if is_test else function(*parts)
        return self._ask_the_machine(name, parts[0])

    def _ask_the_machine(self, name: str, text: str) -> str:
        if name == "shell":
            return self._shell(text)
        if name == "wildcard" and holes.is_known(text):
            found = [globs.expand(self._process, pattern) for pattern in text.split()]
            return " ".join(" ".join([holes.UNKNOWN] if matches is None else matches) for matches in found).strip()
        if name in ("abspath", "realpath"):
            return " ".join(locate.resolve(self._process, word) for word in text.split())
        if name == "origin":
            return "command line" if text in self.overrides else "undefined" if self.raw(text) is None else "file"
        if name == "eval":
            self._evaluate(text)
        elif name in ("file", "guile"):
            self._process.unknown(Gap.CODE, f"make's `{name}` function")
        return "" if name in ("eval", "info", "warning", "error") else holes.derived(text)

    def _control(self, name: str, parts: list[str], local: Mapping[str, str]) -> str:
        first = self.expand(parts[0], local).strip()
        if name == "call":
            given = {str(place): self.expand(part, local) for place, part in enumerate(parts[1:], 1)}
            return self.expand(self.raw(first) or "", {**local, **given})
        if name == "foreach":
            words = self.expand(parts[1], local).split() if len(parts) == 3 else []
            return " ".join(self.expand(parts[2], {**local, first: word}) for word in words)
        if first and not holes.without_holes(first).strip():
            return holes.derived(first, *(self.expand(part, local) for part in parts[1:]))
        if name == "if":
            return self.expand("".join(parts[1:2] if first else parts[2:3]), local)
        return self._control(name, parts[1:], local) if parts[1:] and bool(first) == (name == "and") else first

    def _shell(self, code: str) -> str:
        if code not in self._shell_outputs:
            runner = self._process.piped()
            launch.run_code(runner, "bash", code, holes_are_words=True)
            output = self._process.trace.sources.reveal(runner.output())
            self._shell_outputs[code] = " ".join(
                (output if holes.is_plain(output) else holes.derived(output)).split("\n")
            ).strip()
        return self._shell_outputs[code]
