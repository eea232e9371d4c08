"""Commands and their arguments."""

from __future__ import annotations

import re

from autopolicy.syntax.powershell.nodes import Node
from autopolicy.syntax.powershell.strings import (
    DASHES,
    QUOTES,
    SPACES,
    VARIABLE,
    WORD_ENDS,
    StringReader,
    variable_name,
)

_GAP = f"[{SPACES}]++|`(?:\r\n?|[\n{SPACES}])|<#(?s:.*?)(?:#>|\\Z)|#[^\r\n]*+"
BLANK = re.compile(f"(?:{_GAP})*+")
BLANK_LINES = re.compile(f"(?:{_GAP}|[\r\n]++)*+")
REDIRECTION = re.compile(r"[1-6*]>&[12]|[1-6*]?>>?")

_PARAMETER = re.compile(rf"[{DASHES}]([^\W\d][\w?-]*|\?)(?:(:)|(?=[{WORD_ENDS}]|\Z))")
_TICKED_PARAMETER = re.compile(rf"[{DASHES}](?:[^\W\d]|\?)[^{WORD_ENDS}{QUOTES}`.\[:]*+`[^{WORD_ENDS}{QUOTES}]*+")
_SPLAT = re.compile(rf"@([\w:]+)(?=[{WORD_ENDS}]|\Z)")
_VERBATIM = re.compile(f'--%(?=[{WORD_ENDS}]|\\Z)((?:"[^"\r\n]*+"?|[^"|&\r\n]++|&(?!&))*+)')
_OPERATOR = re.compile(f"&|\\.(?=[{WORD_ENDS}$'\"])")
_ODD_NAME = re.compile(r"[<\]]|[\d*]?>|--%")
_WORD_END = re.compile(rf"[{WORD_ENDS}]|`[\r\n]|\Z")
SUFFIX = re.compile(r"(?:\??\.|::)(?=[^\W\d]|[$'\"(])|\[")
_COMMAND_ENDS = ("", "\r", "\n", ";", "|", "&", ")", "}")


class CommandReader(StringReader):
    def operand(self) -> Node:
        """Read the bracket, string or variable that starts here, with any members and indexes after it."""
        raise NotImplementedError

    def suffixed(self, node: Node, start: int) -> Node:
        """`node` was just read from `start`. Read any members and indexes after it."""
        raise NotImplementedError

    def skip(self, blank: re.Pattern[str] = BLANK) -> str:
        """The next character, which is not consumed."""
        self.count_step()
        found = blank.match(self.text, self.position)
        assert found is not None
        self.position = found.end()
        return self.text[self.position : self.position + 1]

    def is_before_pipe(self) -> bool:
        """Move to the next `|`, which may start the next line."""
        before = self.position
        if self.skip(BLANK_LINES) == "|" and not self.text.startswith("||", self.position):
            return True
        self.position = before
        return False

    def pipeline(self, first: Node | None = None) -> Node:
        stages = [first or self.command()]
        while self.is_before_pipe():
            self.position += 1
            self.skip(BLANK_LINES)
            stages.append(self.command())
        return Node("pipeline", "", stages, stages[0].start, self.position)

    def command(self) -> Node:
        start = self.position
        operator = _OPERATOR.match(self.text, start)
        self.position += bool(operator)
        if self.skip() in _COMMAND_ENDS:
            self.fault("a command is missing")
            return Node("sequence", "", (), start, start)
        name = self.argument() if operator or self.text[self.position] in "({," else self.word()
        # PowerShell expands nothing in a bare name, and ends some names after their first sign.
        if (name.kind == "template" and not operator) or (name.kind != "block" and _ODD_NAME.match(name.text)):
            self.fault("a command's name cannot be read")
        return self.elements(operator[0] if operator else "", name, start)

    def elements(self, operator: str, name: Node, start: int) -> Node:
        text, parts, end = self.text, [name], self.position
        while (first := self.skip()) not in _COMMAND_ENDS:
            if found := REDIRECTION.match(text, self.position):
                self.position = found.end()
                parts.append(Node("redirect", found[0], () if "&" in found[0] else [self._value()]))
            elif first in DASHES and (found := _PARAMETER.match(text, self.position)):
                self.position = found.end()
                parts.append(Node("parameter", "-" + found[1], [self._value()] if found[2] else ()))
            elif first in DASHES and (found := _TICKED_PARAMETER.match(text, self.position)):
                self.fault("a backtick in a parameter's name escapes nothing")
                self.position = found.end()
            elif first == "-" and (found := _VERBATIM.match(text, self.position)):
                self.position = found.end()
                parts.append(Node("verbatim", found[1].strip()))
            else:
                parts.append(self._value())
                if parts[-1].kind == "word" and parts[-1].text == "--%":
                    self.fault("an escaped `--%` still stops parsing")
            end = self.position
        self.position = end
        return Node("command", operator, parts, start, end)

    def _value(self) -> Node:
        """One argument, or several with commas between them."""
        items = []
        while self.skip() not in _COMMAND_ENDS:
            items.append(self.argument())
            end = self.position
            if self.skip() != ",":
                self.position = end
                return items[0] if len(items) == 1 else Node("array", "", items)
            self.position += 1
            self.skip(BLANK_LINES)
        self.fault("an argument is missing")
        return Node("array", "", items)

    def argument(self) -> Node:
        text, start = self.text, self.position
        if text[start] in "({" or text.startswith(("$(", "@(", "@{"), start):
            return self.operand()
        if self.is_at_string():
            return self.suffixed(self.string(), start)
        if found := VARIABLE.match(text, start):
            if _WORD_END.match(text, found.end()) or SUFFIX.match(text, found.end()):
                self.position = found.end()
                return self.suffixed(Node("variable", variable_name(found)), start)
        elif found := _SPLAT.match(text, start):
            self.position = found.end()
            return Node("splat", found[1])
        elif text[start] in "<,":
            self.fault(f"`{text[start]}` cannot stand here in PowerShell")
            self.position += 1
            return Node("word", text[start])
        return self.word()
