"""Rewriting tree-sitter's JavaScript and TypeScript as the Python syntax that means the same.

A node of any kind that is not named here still has all its parts followed, and its value is unknown.
"""

from __future__ import annotations

import ast
import re

from tree_sitter import Node

from autopolicy.effects import holes
from autopolicy.effects.code import functions, nodes

_TYPES = frozenset(
    "comment html_comment hash_bang_line type_annotation type_arguments type_parameters type_alias_declaration "
    "interface_declaration ambient_declaration function_signature empty_statement accessibility_modifier".split()
)
_FUNCTIONS = frozenset(
    "function_declaration generator_function_declaration function_expression generator_function arrow_function "
    "method_definition".split()
)
_CLASSES = ("class", "class_declaration", "abstract_class_declaration")
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern", "this", "import")
_TRANSPARENT = frozenset(
    "parenthesized_expression await_expression as_expression satisfies_expression non_null_expression type_assertion "
    "computed_property_name template_substitution".split()
)
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_COMPARISONS = {"===": ast.Eq(), "==": ast.Eq(), "!==": ast.NotEq(), "!=": ast.NotEq()}
_ESCAPE = re.compile(r"\\(?:x(\w\w)|u\{(\w+)\}|u(\w{4})|([0-7]{1,3})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "\n": ""}
_UNKNOWN = ast.Constant(holes.UNKNOWN)


def _unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        if found[5] is not None:
            return _ESCAPED.get(found[5], found[5])
        try:
            return chr(int(found[4], 8) if found[4] else int(found[1] or found[2] or found[3], 16))
        except (ValueError, OverflowError):
            return holes.UNKNOWN

    return _ESCAPE.sub(character, text) if "\\" in text else text


def _parts(node: Node | None) -> list[Node]:
    return [] if node is None else [child for child in node.named_children if child.type not in _TYPES]


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name), list(arguments), [])


class Lowering:
    def __init__(self, source: bytes) -> None:
        self._source = source

    def _slice(self, start: int, end: int) -> str:
        return self._source[start:end].decode(errors="replace")

    def _text(self, node: Node | None) -> str:
        return "" if node is None else _unescaped(self._slice(node.start_byte, node.end_byte))

    def _field(self, node: Node, name: str) -> ast.expr:
        return self._expression(node.child_by_field_name(name))

    def statements(self, node: Node | None) -> list[ast.stmt]:
        """Those within `node`, with imports and functions first, as they are hoisted."""
        lowered = [(part.type, one) for part in _parts(node) for one in self._statement(part)]
        lowered.sort(key=lambda pair: pair[0] != "import_statement" and not isinstance(pair[1], ast.FunctionDef))
        return [one for _, one in lowered]

    def _body(self, node: Node, name: str = "body") -> list[ast.stmt]:
        part = node.child_by_field_name(name)
        return [] if part is None else self._statement(part)

    def _statement(self, node: Node) -> list[ast.stmt]:
        match node.type:
            case "lexical_declaration" | "variable_declaration":
                in_block = node.type == "lexical_declaration"
                return [
                    nodes.Declare(self._field(one, "name"), self._field(one, "value"), in_block=in_block)
                    for one in _parts(node)
                ]
            case "statement_block":
                return [nodes.Block(self.statements(node))]
            case "expression_statement" | "else_clause" | "finally_clause":
                return self.statements(node)
            case "if_statement":
                test = self._field(node, "condition")
                return [ast.If(test, self._body(node, "consequence"), self._body(node, "alternative"))]
            case "for_in_statement":
                items = self._field(node, "right")
                if self._text(node.child_by_field_name("operator")) == "in":
                    items = _call("Object.keys", items)
                return [ast.For(self._field(node, "left"), items, self._body(node), [])]
            case "for_statement" | "while_statement" | "do_statement":
                step = ast.Expr(nodes.Opaque([self._field(node, "condition"), self._field(node, "increment")]))
                loop = ast.While(_UNKNOWN, [ast.If(_UNKNOWN, self._body(node), []), step], [])
                return [nodes.Block([*self._body(node, "initializer"), loop])]
            case "try_statement":
                return [self._try(node)]
            case "switch_statement":
                cases = [
                    ast.If(_UNKNOWN, self.statements(case), []) for case in _parts(node.child_by_field_name("body"))
                ]
                return [ast.Expr(self._field(node, "value")), ast.For(ast.Name(""), ast.List([_UNKNOWN]), [*cases], [])]
            case "return_statement":
                return [ast.Return(self._expression(next(iter(_parts(node)), None)))]
            case "break_statement" | "continue_statement":
                # With a label it may leave more than one loop, or none.
                jump = ast.Break() if node.type == "break_statement" else ast.Continue()
                return [ast.If(_UNKNOWN, [ast.Break()], []) if _parts(node) else jump]
            case "import_statement":
                return self._import(node)
            case "export_statement":
                return self._export(node)
            case "function_declaration" | "generator_function_declaration":
                return [self._function(node)]
            case "class_declaration" | "abstract_class_declaration":
                return [self._class(node)]
            case kind if kind.endswith("_statement") or kind in ("ERROR", "internal_module", "module"):
                return [ast.If(_UNKNOWN, self.statements(node), [])]
        return [ast.Expr(self._expression(node))]

    def _try(self, node: Node) -> ast.stmt:
        handlers = []
        if (handler := node.child_by_field_name("handler")) is not None:
            caught = nodes.Declare(self._field(handler, "parameter"), _UNKNOWN)
            handlers = [ast.ExceptHandler(None, None, [nodes.Block([caught, *self._body(handler)])])]
        return ast.Try(self._body(node), handlers, [], self._body(node, "finalizer"))

    def _import(self, node: Node) -> list[ast.stmt]:
        clause = next((part for part in _parts(node) if part.type.startswith("import_")), None)
        source = node.child_by_field_name("source") or (clause and clause.child_by_field_name("source"))
        module = _call("import", self._expression(source))
        lowered: list[ast.stmt] = [ast.Expr(module)]
        for part in _parts(clause):
            if part.type == "named_imports":
                lowered += [self._renamed(one, module) for one in _parts(part)]
            elif part.type != "string":
                lowered.append(nodes.Declare(ast.Name(self._text((_parts(part) or [part])[0])), module))
        return lowered

    def _renamed(self, specifier: Node, module: ast.expr | None) -> ast.stmt:
        name = self._text(specifier.child_by_field_name("name")).strip("'\"")
        value = ast.Name(name) if module is None else ast.Attribute(module, name)
        return nodes.Declare(ast.Name(self._text(specifier.child_by_field_name("alias")) or name), value)

    def _export(self, node: Node) -> list[ast.stmt]:
        """A module's variables stand for its exports."""
        source, lowered = node.child_by_field_name("source"), list[ast.stmt]()
        module = None if source is None else _call("import", self._expression(source))
        is_default = any(child.type == "default" for child in node.children)
        for part in _parts(node):
            if part.type == "export_clause":
                lowered += [self._renamed(one, module) for one in _parts(part)]
            elif part.type == "string" and module is not None:
                lowered.append(ast.Expr(module))
            else:
                lowered += self._statement(part)
                if is_default and isinstance(last := lowered[-1], ast.Expr):
                    lowered[-1] = nodes.Declare(ast.Name("default"), last.value)
                elif is_default and isinstance(last, ast.FunctionDef | ast.ClassDef):
                    lowered.append(nodes.Declare(ast.Name("default"), ast.Name(last.name)))
        return lowered

    def _function(self, node: Node) -> ast.FunctionDef:
        """Each parameter is a pattern, bound to an argument at the top of the body."""
        single, body = node.child_by_field_name("parameter"), node.child_by_field_name("body")
        given = [single] if single is not None else _parts(node.child_by_field_name("parameters"))
        parameters = ast.arguments([], [], None, [], [], None, [])
        lowered: list[ast.stmt] = []
        for index, one in enumerate(given):
            target = self._expression(one.child_by_field_name("pattern") or one)
            if isinstance(target, ast.Starred):
                target, parameters.vararg = target.value, ast.arg(f"<{index}>")
            else:
                parameters.args.append(ast.arg(f"<{index}>"))
            if one.child_by_field_name("value") is not None:
                target = nodes.Defaulted(target, self._field(one, "value"))
            lowered.append(nodes.Declare(target, ast.Name(f"<{index}>")))
        is_block = body is None or body.type == "statement_block"
        lowered += self.statements(body) if is_block else [ast.Return(self._expression(body))]
        is_declared = node.type.endswith(("declaration", "definition"))
        return functions.syntax_of(
            self._text(node.child_by_field_name("name")) if is_declared else "", parameters, lowered
        )

    def _class(self, node: Node) -> ast.ClassDef:
        heritage = [part for part in _parts(node) if part.type == "class_heritage"]
        bases = [self._field(clause, "value") for part in heritage for clause in _parts(part)]
        body: list[ast.stmt] = []
        for part in _parts(node.child_by_field_name("body")):
            if part.type == "method_definition":
                body.append(self._function(part))
            elif part.type == "public_field_definition":
                body.append(
                    nodes.Declare(ast.Name(self._text(part.child_by_field_name("name"))), self._field(part, "value"))
                )
            else:
                body += self._statement(part)
        return ast.ClassDef(
            name=self._text(node.child_by_field_name("name")), bases=bases, keywords=[], body=body, decorator_list=[]
        )

    def _expression(self, node: Node | None) -> ast.expr:
        if node is None:
            return ast.Constant(None)
        kind = node.type
        if kind in _NAMES or kind == "meta_property":
            return ast.Name(self._text(node))
        if kind in _CONSTANTS:
            return ast.Constant(_CONSTANTS[kind])
        if kind in _TRANSPARENT:
            return self._expression(next(iter(_parts(node)), None))
        if kind in _FUNCTIONS or kind in _CLASSES:
            return nodes.Definition(self._function(node) if kind in _FUNCTIONS else self._class(node))
        return self._literal(node) or self._operation(node) or nodes.Opaque([*map(self._expression, _parts(node))])

    def _literal(self, node: Node) -> ast.expr | None:
        match node.type:
            case "string":
                return ast.Constant(self._text(node)[1:-1])
            case "property_identifier" | "private_property_identifier":
                return ast.Constant(self._text(node))
            case "number":
                text = self._text(node)
                return ast.Constant(int(text) if text.isdecimal() and len(text) < 16 else holes.NUMBER)
            case "regex":
                parts = [ast.Constant(self._slice(part.start_byte, part.end_byte)) for part in _parts(node)]
                return _call("RegExp", *parts)
            case "template_string":
                return self._template(node, -1)
            case "array" | "array_pattern":
                return ast.List(self._elements(node))
            case "spread_element" | "rest_pattern":
                return ast.Starred(self._expression(next(iter(_parts(node)), None)))
            case "object" | "object_pattern":
                entries = [self._entry(part) for part in _parts(node)]
                return ast.Dict([key for key, _ in entries], [value for _, value in entries])
            case "assignment_pattern" | "object_assignment_pattern":
                return nodes.Defaulted(self._field(node, "left"), self._field(node, "right"))
        return None

    def _elements(self, node: Node) -> list[ast.expr]:
        """An element may be left out, as in `const [, , path] = process.argv`."""
        elements: list[ast.expr] = []
        is_filled = False
        for child in node.children:
            if child.type == ",":
                elements += [] if is_filled else [ast.Constant(None)]
                is_filled = False
            elif child.is_named and child.type not in _TYPES:
                elements.append(self._expression(child))
                is_filled = True
        return elements

    def _entry(self, node: Node) -> tuple[ast.expr | None, ast.expr]:
        if node.type in ("pair", "pair_pattern"):
            return self._field(node, "key"), self._field(node, "value")
        value = self._expression(node)
        if isinstance(value, ast.Starred):
            return None, value.value
        if node.type == "method_definition":
            return self._field(node, "name"), value
        return ast.Constant(self._text(node.child_by_field_name("left") or node)), value

    def _template(self, node: Node, conversion: int) -> ast.expr:
        values: list[ast.expr] = []
        position = node.start_byte + 1
        for part in _parts(node):
            if part.type == "template_substitution":
                values.append(ast.Constant(_unescaped(self._slice(position, part.start_byte))))
                values.append(ast.FormattedValue(self._expression(part), conversion, None))
                position = part.end_byte
        return ast.JoinedStr([*values, ast.Constant(_unescaped(self._slice(position, node.end_byte - 1)))])

    def _operation(self, node: Node) -> ast.expr | None:
        match node.type:
            case "member_expression":
                return ast.Attribute(self._field(node, "object"), self._text(node.child_by_field_name("property")))
            case "subscript_expression":
                return ast.Subscript(self._field(node, "object"), self._field(node, "index"))
            case "call_expression" | "new_expression":
                callee = self._field(node, "function" if node.type == "call_expression" else "constructor")
                given = node.child_by_field_name("arguments")
                if given is not None and given.type == "template_string":
                    mark = ast.keyword("template", ast.Constant(True))
                    return ast.Call(callee, [self._template(given, nodes.SHELL_QUOTED)], [mark])
                return ast.Call(callee, [*map(self._expression, _parts(given))], [])
            case "assignment_expression":
                return nodes.Assignment(self._field(node, "left"), self._field(node, "right"))
            case "augmented_assignment_expression":
                return nodes.Assignment(self._field(node, "left"), self._binary(node))
            case "update_expression":
                return nodes.Assignment(self._field(node, "argument"), ast.Constant(holes.NUMBER))
            case "binary_expression":
                return self._binary(node)
            case "unary_expression":
                is_not = self._text(node.child_by_field_name("operator")) == "!"
                return ast.UnaryOp(ast.Not() if is_not else ast.Invert(), self._field(node, "argument"))
            case "ternary_expression":
                return ast.IfExp(*(self._field(node, name) for name in ("condition", "consequence", "alternative")))
            case "sequence_expression":
                return ast.Subscript(ast.List([*map(self._expression, _parts(node))]), ast.Constant(-1))
            case "yield_expression":
                return ast.Yield(self._expression(next(iter(_parts(node)), None)))
        return None

    def _binary(self, node: Node) -> ast.expr:
        left, right = self._field(node, "left"), self._field(node, "right")
        operator = self._text(node.child_by_field_name("operator"))
        if operator in _COMPARISONS:
            return ast.Compare(left, [_COMPARISONS[operator]], [right])
        if operator[:2] in ("&&", "||", "??"):
            return ast.BoolOp(ast.And() if operator[0] == "&" else ast.Or(), [left, right])
        if operator[0] == "+":
            return ast.BinOp(left, ast.Add(), right)
        return ast.UnaryOp(ast.Invert(), ast.List([left, right]))  # a number or a truth value
