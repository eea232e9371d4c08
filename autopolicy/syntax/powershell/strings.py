"""Strings, variables and bare words, as PowerShell's tokenizer reads them."""

from __future__ import annotations

import re

from autopolicy.syntax.errors import LimitError
from autopolicy.syntax.powershell.nodes import Node

SINGLE_QUOTES = "'\u2018\u2019\u201a\u201b"
DOUBLE_QUOTES = '"\u201c\u201d\u201e'
QUOTES = SINGLE_QUOTES + DOUBLE_QUOTES
DASHES = "-\u2013\u2014\u2015"
SPACES = " \t\f\v\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
WORD_ENDS = SPACES + "\r\n;|&(){},"
VARIABLE = re.compile(r"\$(?:\{((?:`.|[^`}])*)\}|([$^?]|(?:[\w?]|:(?!:))+))", re.DOTALL)

_MAX_STEPS = 100_000  # about four for each word
_SINGLE = re.compile(f"((?:[^{SINGLE_QUOTES}]++|[{SINGLE_QUOTES}]{{2}})*+)([{SINGLE_QUOTES}]?)")
_DOUBLED = re.compile(f"[{SINGLE_QUOTES}]([{SINGLE_QUOTES}])")
_HERE_START = re.compile(f"@[{QUOTES}][{SPACES}]*(?=[\r\n])")
_LINE_END = re.compile(r"\r\n?|\n")
_HERE_END = re.compile(f"(?:\r\n?|\n)[{SINGLE_QUOTES}]@")
_STOP_IN_HERE = re.compile(f"[$`]|(?:\r\n?|\n)[{DOUBLE_QUOTES}]@")
_STOP_IN_DOUBLE = re.compile(f"[$`{DOUBLE_QUOTES}]")
_STOP_IN_WORD = re.compile(f"[$`{QUOTES}{WORD_ENDS}]")
_CODE_POINT = re.compile(r"`u\{(0?[0-9a-fA-F]{1,5})\}")
_ESCAPES = {"0": "\0", "a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


def variable_name(found: re.Match[str]) -> str:
    return found[2] or re.sub(r"(?s)`(.)", r"\1", found[1])


class StringReader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.faults: list[Node] = []
        self._steps = 0

    def count_step(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise LimitError(f"its PowerShell takes more than {_MAX_STEPS:,} steps to read")

    def subexpression(self) -> Node:
        """Read the `$(...)` that starts here."""
        raise NotImplementedError

    def fault(self, reason: str) -> None:
        if not self.faults:
            self.faults.append(Node("unclear", reason, (), self.position, self.position))

    def is_at_string(self) -> bool:
        first = self.text[self.position]
        return first in QUOTES or (first == "@" and _HERE_START.match(self.text, self.position) is not None)

    def string(self) -> Node:
        parts: list[Node | str] = []
        if here := _HERE_START.match(self.text, self.position):
            self.position = here.end()
            self._here_string(parts, expands=here[0][1] in DOUBLE_QUOTES)
        else:
            self._quoted(parts)
        return _joined(parts, is_bare=False)

    def word(self) -> Node:
        """A bare word, which may have quoted parts and variables in it."""
        parts: list[Node | str] = []
        is_bare = True
        while (stop := self._until(_STOP_IN_WORD, parts)) and stop in "$`" + QUOTES:
            if stop in QUOTES:
                self._quoted(parts)
                is_bare = False
            elif stop == "`" and self.text[self.position + 1 : self.position + 2] in ("\r", "\n") and not any(parts):
                break
            else:
                self._expansion(parts)
        return _joined(parts, is_bare=is_bare)

    def _until(self, stops: re.Pattern[str], parts: list[Node | str]) -> str:
        self.count_step()
        found = stops.search(self.text, self.position)
        end = found.start() if found else len(self.text)
        parts.append(self.text[self.position : end])
        self.position = end
        return found[0] if found else ""

    def _quoted(self, parts: list[Node | str]) -> None:
        text = self.text
        self.position += 1
        if text[self.position - 1] in SINGLE_QUOTES:
            found = _SINGLE.match(text, self.position)
            assert found is not None
            parts.append(_DOUBLED.sub(r"\1", found[1]))
            self.position = found.end()
            if not found[2]:
                self.fault("a string is not closed")
            return
        while stop := self._until(_STOP_IN_DOUBLE, parts):
            if stop in "$`":
                self._expansion(parts)
                continue
            self.position += 1
            if self.position == len(text) or text[self.position] not in DOUBLE_QUOTES:
                return
            parts.append(text[self.position])
            self.position += 1
        self.fault("a string is not closed")

    def _here_string(self, parts: list[Node | str], *, expands: bool) -> None:
        while (stop := self._until(_STOP_IN_HERE if expands else _HERE_END, parts)) in ("$", "`"):
            self._expansion(parts)
        self.position += len(stop)
        if not stop:
            self.fault("a here-string is not closed")
        parts[0] = _LINE_END.sub("", str(parts[0]), 1)

    def _expansion(self, parts: list[Node | str]) -> None:
        text, position = self.text, self.position
        if text.startswith("$(", position):
            parts.append(self.subexpression())
        elif found := VARIABLE.match(text, position):
            parts.append(Node("variable", variable_name(found)))
            self.position = found.end()
        elif found := _CODE_POINT.match(text, position):
            parts.append(chr(int(found[1], 16)))
            self.position = found.end()
        elif text[position] == "`" and position + 1 < len(text):
            parts.append(_ESCAPES.get(text[position + 1], text[position + 1]))
            self.position += 2
        else:
            if text.startswith("${", position):
                self.fault("a variable's name is not closed")
                self.position = len(text) - 1
            parts.append(text[position])
            self.position += 1


def _joined(parts: list[Node | str], *, is_bare: bool) -> Node:
    if all(isinstance(part, str) for part in parts):
        return Node("word" if is_bare else "string", "".join(map(str, parts)))
    return Node("template", "", [Node("string", part) if isinstance(part, str) else part for part in parts if part])
