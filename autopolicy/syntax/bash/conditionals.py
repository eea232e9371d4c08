"""`[[ ... ]]`."""

from __future__ import annotations

from autopolicy.syntax.bash.cursor import JOIN
from autopolicy.syntax.bash.nodes import Conditional, Part, Text, Word
from autopolicy.syntax.bash.simple import SimpleCommands

_UNARY = frozenset("-" + letter for letter in "abcdefghknoprstuvwxzGLNORS")
_BINARY = frozenset(("=", "==", "!=", "=~", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"))


class Conditionals(SimpleCommands):
    __slots__ = ()

    def conditional(self) -> Conditional:
        words: list[Word] = []
        self._expression(words)
        self.expect("]]")
        return Conditional(tuple(words))

    def _expression(self, words: list[Word]) -> None:
        self.descend()
        self._term(words)
        while (token := self.peek()) in ("&&", "||"):
            words.append(self._operator(token))
            self._term(words)
        self.depth -= 1

    def _term(self, words: list[Word]) -> None:
        while (token := self.peek_past_newlines()) == "!":
            words.append(self._operator(token))
        if token == "(":
            words.append(self._operator(token))
            self._expression(words)
            if self.peek() != ")":
                raise self.unexpected("`)`")
            words.append(self._operator(")"))
        elif self._operand(words) in _UNARY:
            self._operand(words)
        elif self.peek() in ("]]", "&&", "||", ")"):
            return
        else:
            self._comparison(words)
        self.peek_past_newlines()

    def _comparison(self, words: list[Word]) -> None:
        start = self.position
        if match := self.take(rf"[<>](?!{JOIN}\()"):
            words.append(self.finish([Text(match[0], False)], start))
            self._operand(words)
        elif (operator := self._operand(words)) == "=~":
            words.append(self._regular_expression())
        elif operator in _BINARY:
            self._operand(words)
        else:
            self.position = start
            raise self.unexpected("a comparison")

    def _operator(self, token: str) -> Word:
        start = self.position
        self.advance()
        return Word((Text(token, False),), token, self.origin + start, self.origin + self.position)

    def _operand(self, words: list[Word]) -> str:
        """Read a word, and return it as it was written: a quoted operator is no operator."""
        if self.peek() == "]]":
            raise self.unexpected("an operand")
        start = self.position
        words.append(self.word())
        return self.text[start : self.position].replace("\\\n", "")

    def _regular_expression(self) -> Word:
        if self.peek() == "]]":
            raise self.unexpected("a regular expression")
        start = self.position
        parts: list[Part] = []
        while True:
            self.bare(parts)
            if self.text.startswith("(", self.position):
                self.pattern_group(parts)
            elif self.take(r"\|"):
                parts.append(Text("|", False))
            elif parts:
                return self.finish(parts, start)
            else:
                raise self.unexpected("a regular expression")
