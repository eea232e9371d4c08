"""From tree-sitter's tree of a masked fragment to ours."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable

import tree_sitter
import tree_sitter_pwsh

from autopolicy.syntax.errors import ParseError
from autopolicy.syntax.powershell.fragment import COMMANDS, OPERAND, Fragment
from autopolicy.syntax.powershell.nodes import EMPTY, Node, as_block

_LANGUAGE = tree_sitter.Language(tree_sitter_pwsh.language())
_local = threading.local()  # A parser may not be shared between threads.

_BINARY = ("logical", "bitwise", "comparison", "additive", "multiplicative", "format", "range", "null_coalesce")
_LISTS = frozenset(
    "argument_list argument_expression_list hash_literal_body hash_entry elseif_clauses elseif_clause switch_body "
    "switch_clauses switch_clause catch_clauses statement_list script_block script_block_body".split()
)
_NAMES = frozenset({"simple_name", "label"})
_AMBIGUOUS = "can be read in more than one way"
_TRUE = Node("variable", "true")


def lower(fragment: Fragment, masked: str, offset: int, islands: dict[int, Node]) -> Node:
    """A `sequence`. Raises ParseError unless the grammar takes the text and finds each island where the scanner did."""
    if not hasattr(_local, "parser"):
        _local.parser = tree_sitter.Parser(_LANGUAGE)
    root = _local.parser.parse(masked.encode() + b"\n").root_node
    if root.has_error:
        raise ParseError("is not PowerShell that we can read")
    try:
        statements = _Lowering(fragment, offset, islands).parts(root)
    except (KeyError, IndexError, ValueError):
        raise ParseError(_AMBIGUOUS) from None
    if islands:
        raise ParseError(_AMBIGUOUS)
    return Node("sequence", "", statements)


class _Lowering:
    def __init__(self, fragment: Fragment, offset: int, islands: dict[int, Node]) -> None:
        self.fragment, self.offset, self.islands = fragment, offset, islands

    def span(self, node: tree_sitter.Node) -> tuple[int, int]:
        return self.fragment.span(self.offset + node.start_byte, self.offset + node.end_byte)

    def text(self, node: tree_sitter.Node) -> str:
        return self.fragment.source[slice(*self.span(node))]

    def lower(self, node: tree_sitter.Node) -> Node:
        while (builder := _BUILDERS.get(node.type)) is None or (node.child_count == 1 and builder in _OPERATORS):
            if node.type in _NAMES or not node.named_child_count:
                return Node("string", self.text(node))
            if node.named_child_count > 1:
                return Node("sequence", "", self.parts(node))
            node = node.named_children[0]
        built = builder(self, node)
        if built.kind in ("call", "assign"):  # These can have effects of their own.
            built.start, built.end = self.span(node)
        return built

    def flat(self, node: tree_sitter.Node) -> list[tree_sitter.Node]:
        found = []
        for child in node.named_children:
            found += self.flat(child) if child.type in _LISTS else [child] * (child.type != "empty_statement")
        return found

    def parts(self, node: tree_sitter.Node) -> list[Node]:
        return [self.lower(child) for child in self.flat(node)]

    def island(self, node: tree_sitter.Node) -> Node:
        mask = (node.text or b"").decode().rstrip()
        if mask.lstrip() not in (COMMANDS, OPERAND):
            raise ValueError(mask)
        return self.islands.pop(self.fragment.token_at(self.offset + node.start_byte + len(mask) - 1))

    def block(self, node: tree_sitter.Node) -> Node:
        return as_block(self.text(node)[1:-1], self.parts(node))

    def stages(self, node: tree_sitter.Node) -> Node:
        parts = self.parts(node)
        stages = [stage for part in parts for stage in (part.parts if part.kind == "pipeline" else [part])]
        return Node("pipeline", "", stages)

    def chain(self, node: tree_sitter.Node) -> Node:
        return Node("chain", "", self.parts(node))

    def binary(self, node: tree_sitter.Node) -> Node:
        left, operator, right = node.children
        name = (operator.text or b"").decode().strip()
        is_assignment = node.type == "assignment_expression"
        return Node("assign" if is_assignment else "binary", name, [self.lower(left), self.lower(right)])

    def unary(self, node: tree_sitter.Node) -> Node:
        operator = next(child for child in node.children if not child.is_named)
        return Node("unary", (operator.text or b"").decode().strip(), self.parts(node))

    def cast(self, node: tree_sitter.Node) -> Node:
        name, operand = self.parts(node)
        return Node("cast", name.text, [operand])

    def member(self, node: tree_sitter.Node) -> Node:
        operator = "::" if any(child.type == "::" for child in node.children) else "."
        return Node("member" if node.type == "member_access" else "call", operator, self.parts(node))

    def loop(self, node: tree_sitter.Node) -> Node:
        fields = {child.type: self.lower(child) for child in node.named_children}
        condition = fields.get("while_condition") or fields.get("for_condition", _TRUE)
        parts = [condition, fields["statement_block"], fields.get("for_iterator", EMPTY)]
        loop = Node("loop", "do" * (node.type == "do_statement"), parts)
        return Node("sequence", "", [fields["for_initializer"], loop]) if "for_initializer" in fields else loop

    def switch(self, node: tree_sitter.Node) -> Node:
        children = [child for child in self.flat(node) if child.type != "switch_parameters"]
        is_file = re.match(rb"[^(]*\s-f", node.text or b"") is not None
        return Node("switch", "file" * is_file, [self.lower(child) for child in children])

    def attempt(self, node: tree_sitter.Node) -> Node:
        body, *clauses = self.flat(node)
        blocks = [self.lower(clause.named_children[-1]) for clause in clauses]
        cleanup = blocks.pop() if clauses[-1].type == "finally_clause" else EMPTY
        return Node("try", "", [self.lower(body), cleanup, *blocks])


def _group(lowering: _Lowering, node: tree_sitter.Node) -> Node:
    return Node("group", node.children[0].type, [Node("sequence", "", lowering.parts(node))])


_OPERATORS = (_Lowering.binary, _Lowering.unary, _Lowering.stages, _Lowering.chain, _Lowering.member)
_BUILDERS: dict[str, Callable[[_Lowering, tree_sitter.Node], Node]] = {
    **{f"{name}{mode}_expression": _Lowering.binary for name in _BINARY for mode in ("", "_argument")},
    **{f"{when}_{what}crement_expression": _Lowering.unary for when in ("pre", "post") for what in ("in", "de")},
    **dict.fromkeys(("parenthesized_expression", "sub_expression", "array_expression"), _group),
    **dict.fromkeys(("for_statement", "while_statement", "do_statement"), _Lowering.loop),
    **dict.fromkeys(("member_access", "invocation_expression"), _Lowering.member),
    **dict.fromkeys(("command", "variable"), _Lowering.island),
    **dict.fromkeys(
        ("if_statement", "ternary_expression", "ternary_argument_expression"),
        lambda lowering, node: Node("if", "", lowering.parts(node)),
    ),
    **dict.fromkeys(
        ("trap_statement", "class_statement", "enum_statement"),
        lambda lowering, node: Node("deferred", "", lowering.parts(node)),
    ),
    "statement_block": lambda lowering, node: Node("sequence", "", lowering.parts(node)),
    "assignment_expression": _Lowering.binary,
    "expression_with_unary_operator": _Lowering.unary,
    "cast_expression": _Lowering.cast,
    "pipeline": _Lowering.chain,
    "assignment_value": _Lowering.chain,
    "pipeline_chain": _Lowering.stages,
    "script_block_expression": _Lowering.block,
    "switch_statement": _Lowering.switch,
    "try_statement": _Lowering.attempt,
    "type_literal": lambda lowering, node: Node("type", lowering.text(node)[1:-1].strip()),
    "array_literal_expression": lambda lowering, node: Node("array", "", lowering.parts(node)),
    "hash_literal_expression": lambda lowering, node: Node("hash", "", lowering.parts(node)),
    "element_access": lambda lowering, node: Node("index", "", lowering.parts(node)),
    "foreach_statement": lambda lowering, node: Node("foreach", "", lowering.parts(node)[-3:]),
    "flow_control_statement": lambda lowering, node: Node("jump", node.children[0].type, lowering.parts(node)),
}
