"""Simple commands: assignments, words and redirections."""

from __future__ import annotations

import re

from autopolicy.syntax.bash.cursor import JOIN, NAME, compiled, new
from autopolicy.syntax.bash.nodes import ArrayLiteral, Assignment, Part, Redirect, Simple, Text, Word
from autopolicy.syntax.bash.redirects import Redirects

_PLAIN = r"""[^ \t\n;&|()<>'"\\$`*?\[{~#]++"""
_WORD_ENDS = r"(?![^ \t\n;&|)])"
# Most of a command is words that are plain or wholly quoted, and a redirection to one. One match reads each of them,
# or a whole run of plain words.
_EASY = re.compile(
    rf"""[ \t]*+(?:({_PLAIN}{_WORD_ENDS}(?: {_PLAIN}{_WORD_ENDS})*+)"""
    rf"""|(?:'([^']*+)'|"((?:[^"\\$`]++|\\[^"\\$`\n])*+)"){_WORD_ENDS}"""
    rf"""|(\n|\)|&&|\|\||\|(?![&\\])|;(?![;&\\])|\Z)"""
    rf"""|([0-9]?)(>>?|(?<=[2-9])>&(?=[0-9]))[ \t]*+({_PLAIN}){_WORD_ENDS})"""
)
_BARE, _END, _REDIRECTION = 1, 4, 7  # its last group
_ASSIGNED_NAME = re.compile(rf"({NAME})(\[|=|\+{JOIN}=)")
_EQUALS = rf"{JOIN}(\+{JOIN})?="
_ARRAY_ARGUMENT = rf"(?s){NAME}(?:\[.*\])?\+?={JOIN}"
_ELEMENT_DESCRIPTOR = rf"(?s)\{{{JOIN}{NAME}\[.*\]{JOIN}\}}{JOIN}"
_TAKES_ARRAYS = frozenset(("alias", "declare", "eval", "export", "let", "local", "readonly", "typeset"))


class SimpleCommands(Redirects):
    __slots__ = ()

    def simple(self, *, may_assign: bool = True) -> tuple[Simple, str]:
        """The command, and the token after it."""
        text, origin, start, easy = self.text, self.origin, self.position, _EASY.match
        words: list[Word] = []
        redirects: list[Redirect] = []
        assignments = self._prefix(words, redirects) if may_assign else ()
        position = self.position
        while True:
            match = easy(text, position)
            if match is None:
                self.position = position
                if not self._argument(words, redirects):
                    token = self.peek()
                    break
                position = self.position
                continue
            kind = match.lastindex or 0
            value = match[kind]
            if kind == _END:
                token = value
                self.position, self.token_end = match.span(kind)
                break
            begin, position = match.span(kind)
            if kind == _BARE:
                begin += origin
                for plain in value.split(" "):
                    end = begin + len(plain)
                    words.append(new(Word, ((new(Text, (plain, False)),), plain, begin, end)))
                    begin = end + 1
            elif kind == _REDIRECTION:
                target = new(Word, ((new(Text, (value, False)),), value, origin + begin, origin + position))
                redirects.append(new(Redirect, (match[6], match[5], target)))
            else:
                position += 1
                words.append(new(Word, ((new(Text, (value, True)),), value, origin + begin - 1, origin + position)))
        if position == start:
            self.position = start
            raise self.unexpected("a command")
        return new(Simple, (assignments, tuple(words), redirects or (), origin + start, origin + position)), token

    def _argument(self, words: list[Word], redirects: list[Redirect]) -> bool:
        """Read a redirection or a word of any kind, unless the command ends here."""
        self.peek()
        if self.redirect(redirects):
            return True
        start = self.position
        parts: list[Part] = []
        self.bare(parts)
        if not parts:
            return False
        following = self.text[self.position : self.position + 1]
        if following == "(" and words and words[0].literal in _TAKES_ARRAYS:
            if compiled(_ARRAY_ARGUMENT).fullmatch(self.text, start, self.position):
                parts.append(self._array())
                self.bare(parts)
        elif following in ("<", ">") and compiled(_ELEMENT_DESCRIPTOR).fullmatch(self.text, start, self.position):
            raise self.error("cannot follow a descriptor that is kept in a computed element of an array")
        words.append(self.finish(parts, start))
        return True

    def _prefix(self, words: list[Word], redirects: list[Redirect]) -> tuple[Assignment, ...]:
        """Read the assignments and redirections before the command's name."""
        assignments: list[Assignment] = []
        interrupted = False
        while not words:
            end = self.position
            self.peek()
            if self.redirect(redirects):
                interrupted = bool(assignments)
            elif match := _ASSIGNED_NAME.match(self.text, self.position):
                element = self._plain_assignment(match) if interrupted else self._assignment(match)
                if isinstance(element, Word):
                    words.append(element)
                else:
                    assignments.append(element)
            else:
                self.position = end
                break
        return tuple(assignments)

    def _assignment(self, match: re.Match[str]) -> Assignment | Word:
        """Read a word that starts with `name=` or `name[`. Here, blanks and operators between brackets are text."""
        name, append, subscript = match[1].replace("\\\n", ""), match[2][0] == "+", None
        self.position = match.end()
        if match[2] == "[":
            subscript = self._subscript()
            equals = self.take(_EQUALS)
            if not equals:
                self.rewind(match.end())
                return self._bracketed_word(name, match.start())
            append = bool(equals[1])
        self.take(JOIN)
        start = self.position
        parts: list[Part] = [self._array()] if self.text.startswith("(", start) else []
        self.bare(parts)
        value = self.finish(parts, start)
        if value.literal and any(type(part) is Text and not part.quoted and ":~" in part.text for part in value.parts):
            value = value._replace(literal=None)
        return Assignment(name, value, append, subscript)

    def _plain_assignment(self, match: re.Match[str]) -> Assignment | Word:
        """After `x=1 >f`, bash splits words as it does arguments, and only then sees which of them assign."""
        word = self.word()
        end = self.position
        self.charge(match.start())
        inner = self.inner(self.text[match.start() : end], match.start())
        again = _ASSIGNED_NAME.match(inner.text)
        assert again
        return word if match[2] == "[" and "=" not in inner.text else inner._assignment(again)

    def _subscript(self) -> Word:
        self.descend()
        subscript = self.enclosed_word("arithmetic", "]", "[]")
        self.position += 1
        self.depth -= 1
        return subscript

    def _bracketed_word(self, name: str, start: int) -> Word:
        parts: list[Part] = [Text(name + "[", False)]
        self.enclosed(parts, "bare", "]", "[]")
        self.bare(parts)
        return self.finish(parts, start)

    def _array(self) -> ArrayLiteral:
        self.position += 1
        items = []
        while self.peek_past_newlines() != ")":
            items.append(self._keyed_item() if self.text.startswith("[", self.position) else self.word())
        self.advance()
        return ArrayLiteral(tuple(items))

    def _keyed_item(self) -> Word:
        start = self.position
        self.position += 1
        parts: list[Part] = [Text("[", False)]
        self.enclosed(parts, "bare", "]", "[]")
        parts += self.expanded_again(parts, start)  # The key is expanded as a word, and then as arithmetic.
        self.bare(parts)
        return self.finish(parts, start)
