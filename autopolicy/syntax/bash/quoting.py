"""Words, and the ways of quoting inside them."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import Literal, TypeAlias

from autopolicy.syntax.bash.cursor import JOIN, Cursor, compiled, new
from autopolicy.syntax.bash.escapes import decode_escapes
from autopolicy.syntax.bash.nodes import CommandSubstitution, Part, ProcessSubstitution, Script, Text, Unparsed, Word
from autopolicy.syntax.bash.parts import make_word
from autopolicy.syntax.errors import ParseError

# "default" is the word in `"${x:-word}"`. There and in arithmetic, single quotes pair up but do not stop expansion.
Context: TypeAlias = Literal["bare", "double", "heredoc", "default", "arithmetic"]

_BARE_RUN = re.compile(r"""[^ \t\n;&|()<>'"\\$`]+""")
_DOUBLE_RUN = re.compile(r'[^"\\$`]+')
_ENCLOSED_RUN = r"""[^'"\\$`()\[\]}<>/:?]+"""
_HEREDOC_RUN = r"[^\\$`]+"
_PROCESS_SUBSTITUTION = rf"[<>]{JOIN}\("
_ANSI_C = r"(?s)'([^'\\]*+(?:\\.[^'\\]*+)*)'"
_BRACKET_OR_QUOTED = r"""(?s)[()\[\]]|\\.|'[^']*+'?|"[^"\\]*+(?:\\.[^"\\]*+)*"?"""
_ESCAPABLE = {"double": '$`\\"', "heredoc": "$`\\", "default": '$`\\"}', "arithmetic": '$`\\"'}


class Quoting(Cursor):
    __slots__ = ()

    @abstractmethod
    def dollar(self, parts: list[Part], context: Context) -> None:
        """Read whatever starts with the `$` here."""

    @abstractmethod
    def backticks(self, context: Context) -> Part: ...

    @abstractmethod
    def substitution_body(self) -> Script: ...

    def word(self) -> Word:
        """Read the word that must stand here."""
        start = self.position
        parts: list[Part] = []
        self.bare(parts)
        if not parts:
            raise self.unexpected()
        return self.finish(parts, start)

    def finish(self, parts: list[Part], start: int) -> Word:
        return make_word(parts, self.origin + start, self.origin + self.position)

    def unparsed(self, reason: str, start: int) -> Part:
        return CommandSubstitution((Unparsed(reason, self.origin + start, self.origin + self.position),), True)

    def bare(self, parts: list[Part]) -> None:
        """Read up to the end of a word."""
        text = self.text
        while True:
            if run := _BARE_RUN.match(text, self.position):
                parts.append(new(Text, (run[0], False)))
                self.position = run.end()
            character = text[self.position : self.position + 1]
            if character in " \t\n;&|)":
                return
            if character == "(":
                last = parts[-1] if parts else None
                if type(last) is not Text or last.quoted or last.text[-1] not in "?*+@!":
                    return
                self.pattern_group(parts)
            elif character not in "<>":
                self.special(character, parts, "bare")
            elif self.take(_PROCESS_SUBSTITUTION):
                parts.append(ProcessSubstitution(self.substitution_body(), character))
            else:
                return

    def pattern_group(self, parts: list[Part]) -> None:
        """Read the parentheses of an extglob or a regular expression."""
        self.position += 1
        parts.append(Text("(", False))
        self.enclosed(parts, "bare", ")", "()")
        self.position += 1
        parts.append(Text(")", False))

    def special(self, character: str, parts: list[Part], context: Context) -> None:
        """Read what a quote, a backslash, a dollar or a backtick starts."""
        if character == '"':
            self.double_quoted(parts, context)
        elif character == "$":
            self.dollar(parts, context)
        elif character == "'":
            self._single_quoted(parts, context)
        elif character == "`":
            parts.append(self.backticks(context))
        else:
            escaped = self.text[self.position + 1 : self.position + 2]
            self.position += 1 + len(escaped)
            if escaped != "\n":
                drops_backslash = escaped and (context == "bare" or escaped in _ESCAPABLE[context])
                parts.append(new(Text, (escaped if drops_backslash else "\\" + escaped, True)))

    def double_quoted(self, parts: list[Part], outer: Context) -> None:
        text, count, start = self.text, len(parts), self.position
        self.position += 1
        while True:
            if run := _DOUBLE_RUN.match(text, self.position):
                parts.append(new(Text, (run[0], True)))
                self.position = run.end()
            character = text[self.position : self.position + 1]
            if character == '"':
                break
            if not character:
                self.position = start
                raise self.error("a double quote is never closed")
            self.special(character, parts, "double")
        self.position += 1
        if len(parts) == count:
            parts.append(Text("", True))
        elif outer == "default" and compiled(r'\$["\\]|\\"').search(text, start, self.position):
            # Bash strips these inner quotes and reads the rest again, so `"$"(a)` runs `a`.
            parts.append(self.unparsed("quotes inside a quoted default value change how it is read", start))

    def _single_quoted(self, parts: list[Part], context: Context) -> None:
        start = self.position + 1
        end = self.text.find("'", start)
        if end < 0:
            raise self.error("a single quote is never closed")
        self.position = end + 1
        if context == "bare":
            parts.append(new(Text, (self.text[start:end], True)))
        elif context == "default":
            parts += self.inner(self.text[start - 1 : end + 1], start - 1).expanded_text("default")
        else:
            parts += self.inner(self.text[start:end], start).expanded_text(context)

    def ansi_c_quoted(self, parts: list[Part], context: Context) -> None:
        start = self.position
        match = self.take(_ANSI_C)
        if not match:
            raise self.error("a `$'` string is never closed")
        value = decode_escapes(match[1], "ansi-c")
        if (context == "bare" and not self.pastes_decoded) or not compiled(r"""[$`'"\\}<>]""").search(value):
            parts.append(Text(value, True))
        else:
            # Here bash pastes the decoded text in and expands it with whatever stands around it.
            parts += self.inner(value, start).expanded_text(context)
            parts.append(self.unparsed("a `$'` string is expanded again after it is decoded", start))

    def expanded_text(self, context: Context) -> list[Part]:
        """Read all of a text in which quotes are ordinary, such as a heredoc's body. Bash does so only at run time."""
        parts: list[Part] = []
        self.descend()
        while self.position < len(self.text):
            start = self.position
            if run := self.take(_HEREDOC_RUN):
                parts.append(new(Text, (run[0], True)))
                continue
            try:
                self.special(self.text[start], parts, "heredoc")
            except ParseError as error:
                self.position = len(self.text)
                parts.append(self.unparsed(str(error), start))
        return parts

    def expanded_again(self, parts: Sequence[Part], start: int) -> list[Part]:
        """What to add to a word whose value bash expands a second time, so that its quotes protect nothing."""
        value = "".join([part.text for part in parts if type(part) is Text])
        if not compiled(r"[$`]|[<>]\(").search(value):
            return []
        found = [part for part in self.inner(value, start).expanded_text("heredoc") if type(part) is not Text]
        return [*found, self.unparsed("a quoted substitution stands where bash expands twice", start)]

    def enclosed(self, parts: list[Part], context: Context, stops: str, pair: str = "") -> str:
        """Read up to one of `stops` that is outside any nested `pair`, and return it. Blanks and operators are text."""
        text, quoted, open_pairs = self.text, context != "bare", 0
        while True:
            if run := self.take(_ENCLOSED_RUN):
                parts.append(new(Text, (run[0], quoted)))
            start = self.position
            character = text[start : start + 1]
            if not character:
                raise self.unexpected(f"`{stops[0]}`")
            if character in stops and not (open_pairs and character in pair):
                return character
            if character in "'\"\\$`":
                self.special(character, parts, context)
                if character == "$" and pair in ("()", "[]"):
                    self._require_balance(start, pair)
            elif character in "<>" and context != "arithmetic" and self.take(_PROCESS_SUBSTITUTION):
                self._enclosed_process_substitution(parts, context, start)
                if pair:
                    self._require_balance(start, pair)
            else:
                if character in pair:
                    open_pairs += 1 if character == pair[0] else -1
                parts.append(new(Text, (character, quoted)))
                self.position += 1

    def _enclosed_process_substitution(self, parts: list[Part], context: Context, start: int) -> None:
        body = self.substitution_body()
        if context == "bare":
            parts.append(ProcessSubstitution(body, self.text[start]))
        else:
            # Quoted, it is parsed to find its end and then expanded as text.
            self.charge(start)
            parts += self.inner(self.text[start : self.position], start).expanded_text(context)

    def _require_balance(self, start: int, pair: str) -> None:
        """Bash finds the end of a pair by counting, blind to `case` and `${ }`. Refuse what would mislead it."""
        if self.text.find(pair[0], start, self.position) < 0 and self.text.find(pair[1], start, self.position) < 0:
            return
        if self.text.startswith("$'", start):
            return
        self.charge(start)
        count = 0
        for token in compiled(_BRACKET_OR_QUOTED).findall(self.text, start, self.position):
            count += (token == pair[0]) - (token == pair[1])
            if count < 0:
                break
        if count:
            raise self.error(f"cannot tell where `{pair[0]}` ends, as a substitution inside it is unbalanced")
