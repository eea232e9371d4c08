"""The calls that are written out in a script of Codex's code mode, such as `await tools.exec_command({cmd: "ls"})`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from autopolicy.effects.code import nodes
from autopolicy.effects.code.javascript.language import lowered

COMPUTED = object()  # stands for a value that only running the script would give


def calls_in(script: str) -> list[tuple[str, object]]:
    """Each tool's name and argument, in the order of the text."""
    try:
        body, is_whole = lowered(script)
        if not is_whole:
            return [("", COMPUTED)]
        parts = list(_walk(body))
        constants = _constants(parts)
        return [
            (part.func.attr, _value(part.args[0], constants) if part.args else {})
            for part in parts
            if isinstance(part, ast.Call)
            and isinstance(part.func, ast.Attribute)
            and isinstance(part.func.value, ast.Name)
            and part.func.value.id == "tools"
        ]
    except RecursionError:
        return [("", COMPUTED)]


def is_computed(value: object) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value is COMPUTED or any(map(is_computed, items))


def _walk(value: object) -> Iterator[ast.AST]:
    """`ast.walk` does not enter the nodes that only JavaScript has."""
    if isinstance(value, ast.AST):
        yield value
    for item in vars(value).values() if isinstance(value, ast.AST) else value if isinstance(value, list) else ():
        if isinstance(item, ast.AST | list):
            yield from _walk(item)


def _constants(parts: list[ast.AST]) -> dict[str, object]:
    """The variables that are given a value just once."""
    bindings = [part for part in parts if isinstance(part, nodes.Declare | nodes.Assignment | ast.For)]
    constants: dict[str, object] = {}
    for binding in bindings:
        target = binding.target
        if isinstance(binding, nodes.Declare) and isinstance(target, ast.Name) and target.id not in constants:
            constants[target.id] = _value(binding.value, constants)
        else:
            constants.update((part.id, COMPUTED) for part in _walk(target) if isinstance(part, ast.Name))
    return constants


def _value(node: ast.expr | None, constants: dict[str, object]) -> object:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return constants.get(name, COMPUTED)
        case ast.JoinedStr([ast.Constant(value)]):
            return value
        case ast.List(items):
            return [_item(item, constants) for item in items]
        case ast.Dict(keys, values) if all(isinstance(key, ast.Constant) for key in keys):
            return {str(_value(key, {})): _item(value, constants) for key, value in zip(keys, values, strict=True)}
    return COMPUTED


def _item(node: ast.expr, constants: dict[str, object]) -> object:
    """Variables that hold each other could double a value's size with each line."""
    value = _value(node, constants)
    return COMPUTED if isinstance(node, ast.Name) and isinstance(value, dict | list) else value
