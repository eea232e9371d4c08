"""Redirections and heredocs."""

from __future__ import annotations

import re

from autopolicy.syntax.bash.cursor import JOIN, NAME, PendingHeredoc, compiled, new
from autopolicy.syntax.bash.expansions import Expansions
from autopolicy.syntax.bash.nodes import Part, Redirect, Text, Word
from autopolicy.syntax.bash.parts import make_word

_REDIRECT = re.compile(
    rf"((?:[0-9]{JOIN})*|\{{{JOIN}{NAME}(?:\[\w+\])?\}}{JOIN})"
    rf"(<{JOIN}<(?:{JOIN}[-<])?|<{JOIN}[&>]|>{JOIN}[>&|]|[<>](?!{JOIN}\()|&{JOIN}>(?:{JOIN}>)?)"
)
_LARGEST_DESCRIPTOR = "2147483647"


class Redirects(Expansions):
    __slots__ = ()

    def redirect(self, redirects: list[Redirect]) -> bool:
        """Read a redirection, if one stands here."""
        opening = self._redirect_opening()
        if not opening:
            return False
        descriptor, operator, self.position = opening
        self.peek()
        start = self.position
        if operator[-1] == "&" and self.text.startswith("-", start):
            self.position += 1  # The dash is a token of its own: `<&-a` runs `a`.
            target = self.finish([Text("-", False)], start)
        else:
            following = self._redirect_opening()
            if following and not (operator[-1] == "&" and following[0].isdigit()):
                raise self.unexpected("a file name")
            target = self.word()
            if operator == ">&" and descriptor in ("", "1"):
                target = self.finish([*target.parts, *self.expanded_again(target.parts, start)], start)
        if operator in ("<<", "<<-"):
            self.heredocs.append(PendingHeredoc(redirects, len(redirects), *self._delimiter(target, start)))
            target = make_word([Text("", True)], target.end, target.end)
        redirects.append(new(Redirect, (operator, descriptor, target)))
        return True

    def _redirect_opening(self) -> tuple[str, str, int] | None:
        match = _REDIRECT.match(self.text, self.position)
        if not match:
            return None
        descriptor, operator = match[1].replace("\\\n", ""), match[2].replace("\\\n", "")
        if descriptor and operator[0] == "&":
            return None
        if len(descriptor) > 1 and descriptor.isdigit():
            descriptor = descriptor.lstrip("0") or "0"
            if (len(descriptor), descriptor) > (len(_LARGEST_DESCRIPTOR), _LARGEST_DESCRIPTOR):
                return None
        return descriptor, operator, match.end()

    def _delimiter(self, word: Word, start: int) -> tuple[str, bool]:
        """The line that ends a heredoc, and whether any of it was quoted. Nothing in it is expanded."""
        texts = [part for part in word.parts if type(part) is Text]
        if len(texts) == len(word.parts):
            delimiter, quoted = "".join([part.text for part in texts]), any(part.quoted for part in texts)
        else:
            written = self.text[start : self.position]
            if not compiled(r'[\w${}]+|"[\w${} ]+"').fullmatch(written):
                raise self.error("cannot follow a heredoc whose delimiter holds a substitution")
            delimiter, quoted = written.strip('"'), '"' in written
        if "\x01" in delimiter or "\x7f" in delimiter:
            raise self.error("a heredoc's delimiter holds a control character that bash uses internally")
        return delimiter, quoted

    def read_heredocs(self) -> None:
        pending, self.heredocs = self.heredocs, []
        for heredoc in pending:
            start = self.position
            operator, descriptor, _ = heredoc.redirects[heredoc.slot]
            body, end = self._heredoc_body(heredoc, operator == "<<-", heredoc is pending[-1])
            parts: list[Part] = [Text(body, True)]
            if not heredoc.quoted and ("$" in body or "`" in body or "\\" in body):
                parts = self.inner(body[:-1], start).expanded_text("heredoc")
                parts.append(Text("\n", True))
            target = make_word(parts, self.origin + start, self.origin + end)
            heredoc.redirects[heredoc.slot] = Redirect(operator, descriptor, target)

    def _heredoc_body(self, heredoc: PendingHeredoc, strip_tabs: bool, is_last: bool) -> tuple[str, int]:
        """Step past a heredoc's last line. Return its body, and where the body ends."""
        text, delimiter, size = self.text, heredoc.delimiter, len(self.text)
        lines: list[str] = []
        start = self.position
        while start < size:
            end = text.find("\n", start)
            if end < 0:
                end = size
            written = text[start:end]
            if written and written[-1] == "\\" and not heredoc.quoted:
                written, end = self._continued_line(start)
            line = written.lstrip("\t") if strip_tabs else written
            if line == delimiter or written == delimiter:
                self.position = min(end + 1, size)
                break
            if self.in_substitution and line.startswith(delimiter) and ")" in line[len(delimiter) :]:
                # So that `EOF)` works, bash ends the body at any such line and takes the rest of the line for code.
                self.position = end - len(line) + len(delimiter)
                if not is_last or len(written) != end - start:
                    raise self.error("cannot tell where a heredoc ends")
                break
            lines.append(line)
            start = end + 1
        else:
            self.position = start = size
        return "\n".join([*lines, ""]), start

    def _continued_line(self, start: int) -> tuple[str, int]:
        match = compiled(r"(?s)[^\\\n]*+(?:\\.?[^\\\n]*+)*").match(self.text, start)
        assert match
        return match[0].replace("\\\n", ""), match.end()
