"""Parameters, command substitutions and arithmetic."""

from __future__ import annotations

from autopolicy.syntax.bash.cursor import JOIN, NAME, compiled
from autopolicy.syntax.bash.nodes import ArithmeticExpansion, CommandSubstitution, Parameter, Part, Script, Text, Word
from autopolicy.syntax.bash.quoting import Context, Quoting

_AFTER_DOLLAR = rf"""\${JOIN}({NAME}|[-0-9@*#?$!{{\['"]|\((?:{JOIN}\()?|)"""
_PARAMETER = rf"{JOIN}(#(?=\w|[-@*#?$!]\}})|!(?=[\w#?@*])|)({NAME}|[0-9]+|[-@*#?$!])"
_OPERATOR = rf"{JOIN}(:?{JOIN}[-=+?]|/{JOIN}[/#%]?|([#%^,~]){JOIN}\2?|[:@]|\*(?=\}})|(?=\}}))"
_BACKTICKS = r"(?s)`([^`\\]*+(?:\\.[^`\\]*+)*)`"
_SECOND_PARENTHESIS = rf"\){JOIN}\)"


class Expansions(Quoting):
    __slots__ = ()

    def dollar(self, parts: list[Part], context: Context) -> None:
        start, quoted = self.position, context != "bare"
        match = self.take(_AFTER_DOLLAR)
        assert match
        opener = match[1].replace("\\\n", "")
        if opener == "(":
            parts.append(CommandSubstitution(self.substitution_body(), quoted))
        elif opener in ("{", "((", "["):
            self.descend()
            if opener == "{":
                self._braced(parts, quoted, start)
            elif opener == "((":
                self._arithmetic_or_subshell(parts, quoted, match.start(1))
            else:
                parts.append(ArithmeticExpansion(self.enclosed_word("arithmetic", "]", "[]"), quoted))
                self.position += 1
            self.depth -= 1
        elif opener not in ("", "'", '"'):
            parts.append(Parameter(opener, quoted))
        else:
            self.position = match.start(1)
            if not opener or context in ("double", "heredoc"):
                parts.append(Text("$", quoted))
            elif opener == "'":
                self.ansi_c_quoted(parts, context)
            else:
                self.double_quoted(parts, context)
                if context == "default":  # In a heredoc the quotes go and the dollar stays, so `$"(a)"` runs `a`.
                    parts.append(self.unparsed("quotes inside a quoted default value change how it is read", start))

    def enclosed_word(self, context: Context, stops: str, pair: str = "") -> Word:
        start = self.position
        parts: list[Part] = []
        self.enclosed(parts, context, stops, pair)
        return self.finish(parts, start)

    def substitution_body(self) -> Script:
        """Read the commands after `$(` or `<(`. Heredocs that were opened outside wait until it has ended."""
        outer = self.heredocs, self.in_substitution
        self.heredocs, self.in_substitution = [], True
        body = self.body(")", may_be_empty=True)
        if self.heredocs and self.text.find("\n", self.position) >= 0:
            raise self.error("a heredoc's body is outside its substitution, which versions of bash read differently")
        self.heredocs, self.in_substitution = outer
        return body

    def backticks(self, context: Context) -> Part:
        start = self.position
        match = self.take(_BACKTICKS)
        if not match:
            raise self.error("a backtick is never closed")
        escape = r'\\(?:\n|([$`\\"]))' if context == "double" else r"\\(?:\n|([$`\\]))"
        code = compiled(escape).sub(r"\1", match[1]) if "\\" in match[1] else match[1]
        return CommandSubstitution(self.inner(code, start + 1).deferred_script(), context != "bare")

    def arithmetic(self) -> Word | None:
        """Read on from `((`. If the inner parenthesis closes alone, stop at it and return None."""
        expression = self.enclosed_word("arithmetic", ")", "()")
        return expression if self.take(_SECOND_PARENTHESIS) else None

    def _arithmetic_or_subshell(self, parts: list[Part], quoted: bool, opening: int) -> None:
        if expression := self.arithmetic():
            parts.append(ArithmeticExpansion(expression, quoted))
        else:
            self.position += 1
            self.enclosed([], "arithmetic", ")", "()")
            self.charge(opening)
            code = self.text[opening + 1 : self.position]
            parts.append(CommandSubstitution(self.inner(code, opening + 1).deferred_script(), quoted))
            self.position += 1
        if compiled(r"[ \t\n;&|(]#").search(self.text, opening, self.position):
            parts.append(self.unparsed("a comment inside `$((` may hide its end", opening))

    def _braced(self, parts: list[Part], quoted: bool, start: int) -> None:
        inside = self.position
        parameter = self._parameter(quoted)
        if parameter:
            parts.append(parameter)
        else:
            self.rewind(inside)
            self.enclosed(parts, "default" if quoted else "bare", "}")
            if self.text[inside] in " \t\n|":  # Bash 5.3 runs `${ a; }` and `${| a; }`.
                code = self.text[inside + 1 : self.position]
                self.charge(inside)
                parts.append(CommandSubstitution(self.inner(code, inside + 1).deferred_script(), quoted))
            parts.append(self.unparsed("a `${ }` is not a parameter expansion", start))
        self.position += 1

    def _parameter(self, quoted: bool) -> Parameter | None:
        """Read from `${` up to its closing brace, or return None if it is malformed."""
        head = self.take(_PARAMETER)
        if not head or (head[2] == "$" and self.text.startswith(("(", "{", "[", "'"), self.position)):
            return None
        subscript = None
        if self.text.startswith("[", self.position):
            self.position += 1
            subscript = self.enclosed_word("arithmetic", "}]", "[]")
            if not self.take(r"\]"):
                return None
        match = self.take(_OPERATOR)
        if not match:
            return None
        operator = match[1].replace("\\\n", "")
        name = head[2].replace("\\\n", "")
        outer, self.pastes_decoded = self.pastes_decoded, operator[:1] not in "#%/^,"
        argument, replacement = self._operands(operator, quoted)
        self.pastes_decoded = outer
        return Parameter(name, quoted, head[1], subscript, operator, argument, replacement)

    def _operands(self, operator: str, quoted: bool) -> tuple[Word | None, Word | None]:
        if operator in ("", "*"):
            return None, None
        if operator[-1] in "-=+":  # The message after `?` is expanded as if it were unquoted, like a pattern.
            return self.enclosed_word("default" if quoted else "bare", "}"), None
        context: Context = "arithmetic" if operator == ":" else "bare"
        if operator == ":":
            first = self.enclosed_word(context, "}:", "?:")
        elif operator[0] == "/":
            start = self.position
            parts: list[Part] = [Text("/", False)] if operator == "//" and self.take("/") else []
            self.enclosed(parts, context, "}/")
            first = self.finish(parts, start)
        else:
            first = self.enclosed_word(context, "}")
        return first, self.enclosed_word(context, "}") if self.take("[:/]") else None
