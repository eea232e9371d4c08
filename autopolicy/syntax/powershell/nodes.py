"""The tree. One class serves for all nodes; `Kind` says what each one's `text` and `parts` hold."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal[
    "string",  # text, with its quoting removed
    "word",  # the same for a bare argument
    "number",  # text
    "template",  # parts, to be joined
    "variable",  # text: the name, with any scope or drive
    "splat",  # likewise
    "type",  # text
    "array",  # parts: the items
    "hash",  # parts: key, value, key, value...
    "block",  # parts: a `declared` for each parameter, then the body. text: the source
    "declared",  # text: the name. parts: its type, and any default
    "group",  # text: `(`, `$(` or `@(`. parts: the body
    "cast",  # text: the type. parts: the operand
    "member",  # text: `.` or `::`. parts: the owner and the name
    "call",  # likewise, and then the arguments
    "index",  # parts: the owner and the index
    "unary",  # text: the operator. parts: the operand
    "binary",  # text: the operator. parts: both sides
    "assign",  # likewise
    "command",  # text: `&`, `.` or nothing. parts: the name, arguments and redirections
    "parameter",  # text: the name with its dash. parts: a value that follows a colon
    "verbatim",  # text: what follows `--%`
    "redirect",  # text: the operator. parts: the target, unless it merges streams
    "pipeline",  # parts: the stages
    "chain",  # parts: pipelines, with a `string` for each `&&` or `||` between them
    "background",  # the `&` after a statement
    "sequence",  # parts: statements
    "if",  # parts: condition, body, condition, body..., and any else
    "loop",  # text: `do` if the body comes first. parts: condition, body, step
    "foreach",  # parts: the variable, the items, the body
    "switch",  # text: `file` with -File. parts: the subject, then label, body, label, body...
    "try",  # parts: the body, the finally block, then each catch block
    "function",  # text: the name. parts: the block
    "parameters",  # parts: a `declared` for each; `as_block` takes them out
    "section",  # text: `begin`, `process`, `end` and so on. parts: the body
    "deferred",  # parts: code that may run at any time, such as a trap or a class's methods
    "jump",  # text: the keyword. parts: any operand
    "unclear",  # text: the reason. parts: the commands that were found in it
]


class Node:
    __slots__ = ("end", "kind", "parts", "start", "text")

    def __init__(self, kind: Kind, text: str = "", parts: Sequence[Node] = (), start: int = 0, end: int = 0) -> None:
        self.kind = kind
        self.text = text
        self.parts = parts
        self.start = start
        self.end = end

    def __repr__(self) -> str:
        return f"({' '.join([self.kind, *[repr(self.text)] * bool(self.text), *map(repr, self.parts)])})"


EMPTY = Node("sequence")


def as_block(source: str, statements: Sequence[Node]) -> Node:
    declared = [one for statement in statements if statement.kind == "parameters" for one in statement.parts]
    body = [statement for statement in statements if statement.kind != "parameters"]
    return Node("block", source, [*declared, Node("sequence", "", body)])


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, in the order of the text."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.parts)
