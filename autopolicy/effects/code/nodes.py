"""Syntax that JavaScript has and Python lacks."""

import ast

SHELL_QUOTED = ord("q")  # as the conversion of a FormattedValue


class Block(ast.stmt):
    """Statements with variables of their own."""

    def __init__(self, body: list[ast.stmt]) -> None:
        self.body = body


class Declare(ast.stmt):
    """`let`, `const` or, if not `in_block`, `var`. Any other assignment is to the nearest variable of that name."""

    def __init__(self, target: ast.expr, value: ast.expr, *, in_block: bool = True) -> None:
        self.target, self.value, self.in_block = target, value, in_block


class Definition(ast.expr):
    """A function or class as a value."""

    def __init__(self, node: ast.FunctionDef | ast.ClassDef) -> None:
        self.node = node


class Assignment(ast.expr):
    def __init__(self, target: ast.expr, value: ast.expr) -> None:
        self.target, self.value = target, value


class Defaulted(ast.expr):
    """A target in a pattern, with the value that it gets if there is none."""

    def __init__(self, target: ast.expr, default: ast.expr) -> None:
        self.target, self.default = target, default


class Opaque(ast.expr):
    """An unknown value, computed from these parts."""

    def __init__(self, parts: list[ast.expr]) -> None:
        self.parts = parts


class Printed(ast.expr):
    def __init__(self, value: ast.expr) -> None:
        self.value = value
