"""Finds the commands and strings in a script, and masks all that the grammar would misread."""

from __future__ import annotations

import re

from autopolicy.syntax.errors import MAX_NESTING, LimitError
from autopolicy.syntax.powershell.arguments import BLANK_LINES, REDIRECTION, SUFFIX, CommandReader
from autopolicy.syntax.powershell.fragment import COMMANDS, OPERAND, Fragment
from autopolicy.syntax.powershell.nodes import EMPTY, Node, as_block
from autopolicy.syntax.powershell.strings import DASHES, QUOTES, VARIABLE, WORD_ENDS, variable_name

_KEYWORD = re.compile(
    r"(?:if|elseif|else|foreach|for|while|do|until|switch|try|finally|return|throw|exit|break|continue"
    rf"|function|filter|class|enum)(?=[{WORD_ENDS}]|\Z)|(?:catch|trap)(?=[{WORD_ENDS}\[])|param(?=\s*\()"
    r"|(?:begin|process|end|clean|dynamicparam|data)(?=\s*\{)",
    re.IGNORECASE,
)
_NEXT_CLAUSE = re.compile(BLANK_LINES.pattern + r"(?=(?:else|elseif|catch|finally)[\s({\[])", re.IGNORECASE)
_LABEL = re.compile(r":\w++\s++(?=(?:foreach|for|while|do|switch)[\s({])", re.IGNORECASE)
_DIGITS = r"(?>(?:0x[0-9a-f]+|0b[01]+|(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?)(?:u?[lsy]|[dnu])?(?:[kmgtp]b)?)"
_NUMBER = re.compile(rf"{_DIGITS}(?=[{DASHES}{WORD_ENDS}+*/%=>#?:\]]|\.\.|\Z)", re.IGNORECASE)
_NAME = re.compile(r"\w+")
_FUNCTION_NAME = re.compile(f"[^{WORD_ENDS}]+")
_TYPE = re.compile(r"\[ *[^\W\d][\w.+`, ]*+(?:\[(?:[\w.+`, ]|\[(?:[\w.+`, ]|\[[\w.+`, ]*+\])*+\])*+\])*+ *\]")
_ATTRIBUTE = re.compile(r"\[ *[\w.]++ *+\(")
_OPENER = re.compile(r"[$@]?\(|@?\{|\[")
_SYMBOL = re.compile(rf"&&|\|\||::|\.\.|\?[.\[](?<=\}}..)|[{DASHES}][A-Za-z]+|.", re.DOTALL)
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_PLAIN_DASHES = dict.fromkeys(map(ord, DASHES), "-")
_BEFORE_A_COMMAND = frozenset({"", "=", "&&", "||", "}", "in", "return", "throw", "exit"})
_NO_COMMAND_STARTS = "$([{@+!,:)]}|=" + QUOTES + DASHES
_NAMED_BLOCKS = ("begin", "process", "end", "clean", "dynamicparam", "data")
_BODIES = {"switch": "clauses", "class": "values", "enum": "values"}


def parse(text: str) -> Node:
    """A `block`. Raises only LimitError: what cannot be followed is an `unclear` node."""
    scanner, fragment = _Scanner(text), Fragment(text, 0)
    scanner.level(fragment, "", "statements")
    return as_block("", [*scanner.faults, *fragment.statements(), *scanner.in_attributes])


class _Scanner(CommandReader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.depth = 0
        self.in_attributes: list[Node] = []

    def subexpression(self) -> Node:
        fragment = Fragment(self.text, self.position)
        self._bracket(fragment, "$(", "statements")
        return fragment.expression()

    def operand(self) -> Node:
        fragment = Fragment(self.text, self.position)
        self._token(fragment, "")
        return self._suffixes(fragment)

    def suffixed(self, node: Node, start: int) -> Node:
        if not SUFFIX.match(self.text, self.position):
            return node
        fragment = Fragment(self.text, start)
        fragment.add(OPERAND, start, self.position, node)
        return self._suffixes(fragment)

    def _suffixes(self, fragment: Fragment) -> Node:
        while found := SUFFIX.match(self.text, self.position):
            if found[0] != "[":
                self._take(fragment, found[0].lstrip("?"), len(found[0]))
            self._token(fragment, "." if found[0] != "[" else OPERAND)
            if found[0] != "[" and self.text.startswith("(", self.position):
                self._bracket(fragment, "(", "values")
        return fragment.expression()

    def _take(self, fragment: Fragment, mask: str, length: int, island: Node | None = None) -> None:
        fragment.add(mask, self.position, self.position + length, island)
        self.position += length
        self.count_step()

    def level(self, fragment: Fragment, closer: str, holds: str) -> None:
        """Scan up to `closer`. The bracket `holds` statements, entries, clauses, parameters or only values."""
        text, previous, body, is_key = self.text, "", "statements", holds == "entries"
        while (first := self.skip()) != closer:
            start = self.position
            may_start = previous in _BEFORE_A_COMMAND and holds in ("statements", "entries") and not is_key
            if not first:
                self.fault(f"a closing `{closer}` is missing")
                return
            if first in "\r\n" and (holds == "parameters" or (previous and self.is_before_pipe())):
                self.skip(BLANK_LINES)
            elif found := self._filler(previous, may_start=may_start):
                self.position = found.end()
            elif first in "\r\n;" or self._is_separator(holds, may_start=may_start):
                if first == "&":
                    fragment.add(";", start, start)
                    fragment.add(COMMANDS, start, start, Node("background"))
                fragment.end_statement("\n" if first in "\r\n" else ";", start, is_outermost=not closer)
                self.position += 1
                is_key = holds == "entries" and previous not in ("=", ",")
                previous = previous if previous in (".", ",") else ""
                self.skip(BLANK_LINES)
            elif may_start and (found := _KEYWORD.match(text, start)):
                previous = self._keyword(fragment, found[0].lower())
                body = _BODIES.get(previous, "statements")
            elif may_start and self._is_at_command(previous):
                pipeline = self.pipeline()
                fragment.add(COMMANDS, start, self.position, pipeline)
                previous = OPERAND
            elif previous and not is_key and self._pipe_after_expression(fragment):
                previous = OPERAND
            elif body == "clauses" and previous in ("-f", "-fi", "-fil", "-file"):
                path = self.argument()
                fragment.add(f"({OPERAND})", start, self.position, path)
                previous = OPERAND
            elif holds == "clauses":
                previous = self._clause(fragment)
            else:
                previous = self._token(fragment, "key" if is_key else previous, body)
                body, is_key = "statements" if previous == "}" else body, is_key and previous != "="

    def _filler(self, previous: str, *, may_start: bool) -> re.Match[str] | None:
        """A loop's label, or the line break before an `else`. The grammar stumbles on both."""
        if self.text[self.position] == ":":
            return _LABEL.match(self.text, self.position) if may_start else None
        is_after_block = previous == "}" and self.text[self.position] in "\r\n"
        return _NEXT_CLAUSE.match(self.text, self.position) if is_after_block else None

    def _is_separator(self, holds: str, *, may_start: bool) -> bool:
        """A comma between parameters, or the `&` that starts a background job."""
        if self.text[self.position] == "&":
            return not may_start and not self.text.startswith("&&", self.position)
        return holds == "parameters" and self.text[self.position] == ","

    def _is_at_command(self, previous: str) -> bool:
        text, position = self.text, self.position
        if text[position] in _NO_COMMAND_STARTS or text.startswith("&&", position):
            return False
        if previous == "}" and (SUFFIX.match(text, position) or REDIRECTION.match(text, position)):
            return False
        return _NUMBER.match(text, position) is None

    def _keyword(self, fragment: Fragment, keyword: str) -> str:
        start = self.position
        if keyword == "param":
            self.position += len(keyword)
            parameters = self._parameters()
            fragment.add(OPERAND + ";", start, self.position, parameters)
            return ""
        if keyword in _NAMED_BLOCKS:
            self.position += len(keyword)
            self.skip(BLANK_LINES)
            block = self.operand()
            fragment.add(OPERAND + ";", start, self.position, Node("section", keyword, block.parts[-1:]))
            return ""
        if keyword not in ("function", "filter"):
            self._take(fragment, keyword, len(keyword))
            return keyword
        self.position += len(keyword)
        function = self._function(is_filter=keyword == "filter")
        fragment.add(OPERAND + ";", start, self.position, function)
        return ""

    def _function(self, *, is_filter: bool) -> Node:
        self.skip(BLANK_LINES)
        name = _FUNCTION_NAME.match(self.text, self.position)
        self.position = name.end() if name else self.position
        parameters = self._parameters().parts if self.skip(BLANK_LINES) == "(" else ()
        if name is None or self.skip(BLANK_LINES) != "{":
            self.fault("a function has no name or no body")
            return Node("deferred", "", parameters)
        block = self.operand()
        if block.kind != "block":
            block = Node("block", "", [block])
        body = Node("section", "process", block.parts[-1:]) if is_filter else block.parts[-1]
        return Node("function", name[0], [Node("block", block.text, [*parameters, *block.parts[:-1], body])])

    def _parameters(self) -> Node:
        """The grammar reads `$a = 1, $b` as one default, so it is given each parameter as a statement."""
        self.skip(BLANK_LINES)
        fragment = Fragment(self.text, self.position)
        self._bracket(fragment, "(", "parameters", mask="$(")
        group = fragment.expression()
        body = group.parts[0]
        return Node("parameters", "", [_declared(one) for one in (body.parts if body.kind == "sequence" else [body])])

    def _clause(self, fragment: Fragment) -> str:
        """One label of a switch, and its body."""
        start = self.position
        label = self.argument()
        fragment.add(OPERAND, start, self.position, label)
        if self.skip(BLANK_LINES) == "{":
            self._bracket(fragment, "{", "statements")
            self._take(fragment, "\n", 0)
        elif self.position == start:
            self._symbol(fragment)
        return ""

    def _pipe_after_expression(self, fragment: Fragment) -> bool:
        """A redirection of an expression counts as a stage with no name."""
        start = self.position
        if REDIRECTION.match(self.text, start):
            stages = self.pipeline(self.elements("", EMPTY, start))
        elif self.text[start] == "|" and self.is_before_pipe():
            stages = self.pipeline(EMPTY)
            stages.parts = stages.parts[1:]
        else:
            return False
        fragment.add(" | " + COMMANDS, start, self.position, stages)
        return True

    def _token(self, fragment: Fragment, previous: str, body: str = "statements") -> str:
        """Mask one token of an expression, and say what it was. `body` is what a brace would hold."""
        text, start = self.text, self.position
        follows_operand = previous == OPERAND and fragment.end == start
        is_name = previous in (".", "::", "key")
        if self.is_at_string():
            string = self.string()
            fragment.add(OPERAND, start, self.position, string)
        elif found := VARIABLE.match(text, start):
            self._take(fragment, OPERAND, len(found[0]), Node("variable", variable_name(found)))
        elif not is_name and (found := _NUMBER.match(text, start)):
            self._take(fragment, OPERAND, len(found[0]), Node("number", found[0].lower()))
        elif not follows_operand and (found := _TYPE.match(text, start)):
            self._take(fragment, "[x]", len(found[0]))
            return "type"
        elif not follows_operand and (found := _ATTRIBUTE.match(text, start)):
            attribute, self.position = Fragment(text, start), found.end() - 1
            self._bracket(attribute, "(", "values")
            if self.skip(BLANK_LINES) == "]":
                self.position += 1
            else:
                self.fault("an attribute is not closed")
            commands = [island for island in attribute.islands.values() if island.kind in ("pipeline", "template")]
            self.in_attributes += [Node("deferred", "", commands)] * bool(commands)
            return previous
        elif found := _OPENER.match(text, start):
            only_values = found[0] == "[" or (found[0] == "(" and follows_operand)
            holds = {"@{": "entries", "{": body}.get(found[0], "values" if only_values else "statements")
            self._bracket(fragment, found[0], holds)
            return "}" if found[0] == "{" else OPERAND
        elif found := _NAME.match(text, start):
            return self._name(fragment, found[0], previous)
        else:
            return self._symbol(fragment)
        return OPERAND

    def _name(self, fragment: Fragment, name: str, previous: str) -> str:
        if previous in (".", "::", "key", "break", "continue"):
            self._take(fragment, OPERAND, len(name), Node("string", name))
            if previous == "." and self.text.startswith("{", self.position):  # `.Where{...}`
                self._take(fragment, "(", 0)
                self._bracket(fragment, "{", "statements")
                self._take(fragment, ")", 0)
            return OPERAND
        self._take(fragment, name.lower() if name.isascii() else "x", len(name))
        return "in" if name.lower() == "in" else OPERAND

    def _symbol(self, fragment: Fragment) -> str:
        found = _SYMBOL.match(self.text, self.position)
        assert found is not None
        symbol = found[0].translate(_PLAIN_DASHES).lower()
        if symbol == "?[":
            self._take(fragment, "", 1)
            return OPERAND
        if symbol in (")", "]", "}", "#", "$", "`", "@", "|") or not (symbol.isascii() and symbol.isprintable()):
            self.fault(f"{symbol!r} cannot stand here")
            self.position += len(found[0])
            return ""
        symbol = "." if symbol == "?." else symbol
        self._take(fragment, f" {symbol} " if len(symbol) > 1 and symbol != "::" else symbol, len(found[0]))
        return symbol

    def _bracket(self, fragment: Fragment, opener: str, holds: str, mask: str = "") -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise LimitError(f"its brackets are nested more than {MAX_NESTING} deep")
        closer = _CLOSERS[opener[-1]]
        self._take(fragment, mask or opener, len(opener))
        self.level(fragment, closer, holds)
        if self.position < len(self.text):
            self._take(fragment, closer, 1)
        self.depth -= 1


def _declared(node: Node) -> Node:
    target, *default = node.parts if node.kind == "assign" else [node]
    types = []
    while target.kind == "cast":
        types.append(target.text)
        target = target.parts[0]
    if target.kind != "variable":
        return Node("declared", "", [EMPTY, node])
    return Node("declared", target.text, [Node("type", "".join(types[-1:])), *default])
