"""The parser's place in the text, its limits, and the tokens that are not words.

The parser is one object built up in layers, a file each: cursor, quoting, expansions, redirects, simple commands,
conditionals, compound commands and lists. There is no separate lexer, as what a token is depends on where it stands.

Bash drops a backslash-newline before it looks at a token, even in the middle of `&&` or `$(`. We leave the text as it
is, to keep positions, so every pattern allows `JOIN` between its characters.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from functools import cache
from typing import NamedTuple, Self

from autopolicy.syntax.bash.nodes import Redirect, Script
from autopolicy.syntax.errors import MAX_NESTING, MAX_STEPS, LimitError, ParseError

JOIN = r"(?:\\\n)*"
NAME = r"[A-Za-z_][A-Za-z0-9_]*+(?:\\\n[A-Za-z0-9_]*+)*"
WORD_END = rf"(?![^ \t\n;&|()<>]|[<>]{JOIN}\()"
_BLANKS = r"[ \t]*+(?:\\\n[ \t]*+)*(?:#[^\n]*+)?"

_TOKEN = re.compile(
    rf"{_BLANKS}(\n|[()]|&(?:{JOIN}[&>])?|\|(?:{JOIN}[|&])?|;(?:{JOIN};)?(?:{JOIN}&)?"
    rf"|(?:[a-z!{{}}\[\]]{JOIN}){{1,8}}{WORD_END}|)"
)

# For the patterns of rarer forms, which a short-lived process should not pay to compile.
compiled = cache(re.compile)

# Builds a node in a third of the time that its generated constructor takes.
new = tuple.__new__


class PendingHeredoc(NamedTuple):
    """A heredoc whose body starts on the next line, and the slot of the redirection that waits for it."""

    redirects: list[Redirect]
    slot: int
    delimiter: str
    quoted: bool


class Cursor(ABC):
    __slots__ = (
        "allowance",
        "depth",
        "heredocs",
        "in_substitution",
        "origin",
        "pastes_decoded",
        "position",
        "text",
        "token_end",
    )

    def __init__(self, text: str, origin: int = 0, outer: Cursor | None = None) -> None:
        self.text = text
        self.origin = origin
        self.position = 0
        self.token_end = 0
        self.in_substitution = False
        self.pastes_decoded = False  # in a `${ }`, where bash may not quote what `$'..'` decodes to
        self.heredocs: list[PendingHeredoc] = []
        self.depth: int = outer.depth if outer else 0
        # What is left of the characters to read again, and of the commands.
        self.allowance: list[int] = outer.allowance if outer else [len(text) + 100_000, MAX_STEPS]

    @abstractmethod
    def body(self, closer: str, *, may_be_empty: bool = False) -> Script:
        """Read a nested list of commands and the token that closes it."""

    @abstractmethod
    def deferred_script(self) -> Script:
        """Read all of a text that bash parses only when it runs it."""

    @abstractmethod
    def read_heredocs(self) -> None:
        """Read the bodies that are due now that a line has ended."""

    def peek(self) -> str:
        """Skip blanks and a comment. Return the control operator or short bare word there, or else ""."""
        match = _TOKEN.match(self.text, self.position)
        assert match
        self.position, self.token_end = match.span(1)
        token = match[1]
        return token.replace("\\\n", "") if "\\" in token else token

    def advance(self) -> None:
        """Step over the token that `peek` returned."""
        self.position = self.token_end

    def peek_past_newlines(self) -> str:
        while (token := self.peek()) == "\n":
            self.position = self.token_end
            if self.heredocs:
                self.read_heredocs()
        return token

    def expect(self, token: str) -> None:
        if self.peek() != token:
            raise self.unexpected(f"`{token}`")
        self.advance()

    def take(self, pattern: str) -> re.Match[str] | None:
        match: re.Match[str] | None = compiled(pattern).match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def error(self, message: str) -> ParseError:
        return ParseError(message, self.origin + self.position)

    def unexpected(self, wanted: str = "") -> ParseError:
        ahead = self.text[self.position : self.position + 20]
        if not ahead:
            found = "end of text"
        elif ahead[0] == "\n":
            found = "end of line"
        else:
            found = repr(re.split(r"[ \t\n]", ahead)[0])
        return self.error(f"unexpected {found}, expected {wanted}" if wanted else f"unexpected {found}")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise LimitError(f"the command is nested more than {MAX_NESTING} deep")

    def inner(self, text: str, start: int) -> Self:
        """A parser for text that was cut out at `start` and is no longer than it was there."""
        return type(self)(text, self.origin + start, self)

    def charge(self, start: int) -> None:
        """Account for reading the text from `start` to here again. The shared allowance keeps parsing linear."""
        self.allowance[0] -= self.position - start
        if self.allowance[0] < 0:
            raise LimitError("the command nests ambiguous forms, such as `$((a) )`, past the limit on rereading")

    def rewind(self, start: int) -> None:
        self.charge(start)
        self.position = start
