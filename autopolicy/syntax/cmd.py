"""cmd.exe's commands.

cmd expands `%VAR%` in a line before it parses that line, so the text of a script depends on what has run. The parser
therefore reads one statement at a time, and asks its caller to expand each line that it takes.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from autopolicy.syntax.errors import MAX_NESTING, LimitError, ParseError

MAX_LINE = 8191  # cmd's own limit


class Simple(NamedTuple):
    text: str  # with its quotes, but without its carets and redirections
    redirects: tuple[tuple[str, str], ...] = ()  # each operator, such as `2>>`, with its target


class Group(NamedTuple):
    body: tuple[Command, ...]
    redirects: tuple[tuple[str, str], ...] = ()


class Chain(NamedTuple):
    """`rest` has `&&`, `||` or `|` before each command."""

    first: Command
    rest: tuple[tuple[str, Command], ...]


class If(NamedTuple):
    body: Command
    otherwise: Command


class For(NamedTuple):
    options: str  # such as `/r src`
    variable: str
    items: str
    body: Command


Command: TypeAlias = Simple | Group | Chain | If | For

_QUOTED = r'"[^"]*+(?:"|\Z)'
_WORD = rf'(?:{_QUOTED}|\^.|[^\s"&|<>])++'
_OPERAND = rf'(?:{_QUOTED}|\^.|[^\s"&|<>=])++'
_BLANK = re.compile(r"[\s@,;=]*+")
_REDIRECTION = re.compile(rf'(\d?(?:>>?|<))(?:(&\d)|\s*+((?:{_QUOTED}|\^.|[^\s"&|<>,;=)])++))')
_TEXT = re.compile(rf'{_QUOTED}|\s++|[^\s"^&|<>)]++|\)')
_KEYWORD = re.compile(r"(?i)(rem(?=\s|\Z)|:)|(if|for)(?=[\s/])")
_CONDITION = re.compile(
    rf"(?i)\s*+(?:/i\s++)?(?:not\s++)?(?:(?:exist|defined|errorlevel|cmdextversion)\s++{_WORD}"
    rf"|{_OPERAND}(?:\s*+==\s*+|\s++(?:equ|neq|lss|leq|gtr|geq)\s++){_WORD})"
)
_FOR = re.compile(rf'(?i)((?:{_QUOTED}|[^"])*?)%([^\s%])\s++in\s*+\(')
_FOR_ITEMS = re.compile(rf'(?i)((?:{_QUOTED}|\^.|[^")])*+)\)\s*+do\b')
_ELSE = re.compile(r"(?i)\s*+else(?=[\s(])")
_OPERATOR = re.compile(r"\s*+(&&|\|\||\||&)")


def parse_statement(lines: Sequence[str], first: int, expand: Callable[[str], str]) -> tuple[Command, int]:
    """The statement that starts at line `first`, and the number of the line after it."""
    parser = _Parser(lines, first, expand)
    parser.next_line()
    return parser.statement(), parser.line_number


def words(text: str) -> list[str]:
    """The arguments of a builtin, without their quotes. Commas, semicolons and equals signs separate them too."""
    return [word.replace('"', "") for word in re.findall(rf'(?:{_QUOTED}|[^\s",;=])++', text)]


class _Parser:
    def __init__(self, lines: Sequence[str], first: int, expand: Callable[[str], str]) -> None:
        self.lines, self.line_number, self.expand = lines, first, expand
        self.text, self.position = "", 0
        self.groups = self.depth = 0

    def next_line(self) -> bool:
        if self.line_number == len(self.lines):
            return False
        self.text, self.position = self.expand(self.lines[self.line_number]), 0
        self.line_number += 1
        if len(self.text) > MAX_LINE:
            raise LimitError(f"a line for cmd is longer than {MAX_LINE:,} characters")
        return True

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.position)
        self.position = found.end() if found else self.position
        return found

    def statement(self) -> Command:
        """Commands with operators between them. `&` binds most loosely, and `|` most tightly."""
        body: list[Command] = []
        links = [("", self.command())]
        while found := self.take(_OPERATOR):
            command = self.command()
            if found[1] == "&":
                body.append(_chained(links))
                links = [("", command)]
            else:
                links.append((found[1], command))
        return Group((*body, _chained(links))) if body else _chained(links)

    def command(self) -> Command:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise LimitError(f"its blocks are nested more than {MAX_NESTING} deep")
        self.take(_BLANK)
        leading = self.redirections()
        self.take(_BLANK)
        command: Command
        if self.text.startswith("(", self.position):
            command = self.group(leading)
        elif (keyword := self.take(_KEYWORD)) is None:
            command = self.simple(leading)
        elif keyword[1]:
            command, self.position = Simple("", leading), len(self.text)
        else:
            command = self.condition() if keyword[2].lower() == "if" else self.loop()
        self.depth -= 1
        return command

    def redirections(self) -> tuple[tuple[str, str], ...]:
        found = []
        while redirection := self.take(_REDIRECTION):
            found.append((redirection[1], redirection[2] or re.sub(r'"|\^(.)', r"\1", redirection[3])))
            self.take(_BLANK)
        return tuple(found)

    def group(self, leading: tuple[tuple[str, str], ...]) -> Group:
        self.position += 1
        self.groups += 1
        body = [self.statement()]
        while self.take(_BLANK) and not self.text.startswith(")", self.position):
            if self.position < len(self.text) or not self.next_line():
                raise ParseError("a closing `)` is missing")
            body.append(self.statement())
        self.position += 1
        self.groups -= 1
        before = self.position
        self.take(_BLANK)
        trailing = self.redirections()
        self.position = self.position if trailing else before
        return Group(tuple(body), leading + trailing)

    def simple(self, leading: tuple[tuple[str, str], ...]) -> Simple:
        pieces: list[str] = []
        redirects = list(leading)
        while (first := self.text[self.position : self.position + 1]) not in ("", "&", "|"):
            if first == ")" and self.groups:
                break
            if first == "^":
                self.position += 1
                if self.position == len(self.text):
                    self.next_line()
                pieces.append(self.text[self.position : self.position + 1])
                self.position = min(self.position + 1, len(self.text))
            elif found := self.redirections():
                redirects += found
                pieces.append(" ")
            elif text := self.take(_TEXT):
                pieces.append(text[0])
            else:
                raise ParseError("a redirection has no target")
        return Simple("".join(pieces), tuple(redirects))

    def condition(self) -> If:
        if not self.take(_CONDITION):
            raise ParseError("the condition of an `if` cannot be read")
        body = self.statement()
        return If(body, self.statement() if self.take(_ELSE) else Simple(""))

    def loop(self) -> For:
        head = self.take(_FOR)
        while head and not (items := self.take(_FOR_ITEMS)):
            start = self.text[self.position :]
            if len(start) > MAX_LINE or not self.next_line():
                break
            self.text = f"{start} {self.text}"
        if head is None or items is None:
            raise ParseError("a `for` cannot be read")
        listed = re.sub(rf"({_QUOTED})|\^(.)", lambda found: found[1] or found[2], items[1])
        return For(head[1].strip(), head[2], listed.strip(), self.statement())


def _chained(links: Sequence[tuple[str, Command]]) -> Command:
    stages: list[list[tuple[str, Command]]] = []
    for operator, command in links:
        if operator != "|":
            stages.append([])
        stages[-1].append((operator, command))
    pipelines = [(run[0][0], Chain(run[0][1], tuple(run[1:])) if run[1:] else run[0][1]) for run in stages]
    return Chain(pipelines[0][1], tuple(pipelines[1:])) if pipelines[1:] else pipelines[0][1]
