"""The values of expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any

from autopolicy.effects import holes
from autopolicy.effects.code import calls, functions, members, nodes, statements, texts
from autopolicy.effects.code.machine import Machine
from autopolicy.effects.code.values import (
    Function,
    Items,
    Path,
    Table,
    Value,
    either,
    items_of,
    joined,
    known_text,
    options_of,
    text_of,
    truth_of,
    unknown_from,
)


def evaluate(machine: Machine, node: ast.expr) -> Value:
    machine.count()
    return _EXPRESSIONS.get(type(node), _unknown)(machine, node)


def decide(machine: Machine, test: ast.expr) -> bool | None:
    """None if both sides must be followed. They are for a literal, which is there only to switch code off."""
    truth = truth_of(evaluate(machine, test))
    return None if isinstance(test, ast.Constant) else truth


def _unknown(machine: Machine, node: ast.expr) -> Value:
    parts = node.parts if isinstance(node, nodes.Opaque) else ast.iter_child_nodes(node)
    values = [evaluate(machine, part) for part in parts if isinstance(part, ast.expr)]
    calls.lose_sight_of(machine, values)
    return unknown_from(*values)


def _constant(_: Machine, node: ast.Constant) -> Value:
    value = node.value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, int):
        return value if abs(value) < 1 << 63 else holes.NUMBER
    return value if value is None or isinstance(value, str) else holes.NUMBER


def _name(machine: Machine, node: ast.Name) -> Value:
    found = machine.frame.find(node.id, machine.way)
    for value in found:
        if isinstance(value, Function | Table):
            value.is_named = True
    # A variable hides the builtin of that name only if it has surely been assigned.
    if found and (not members.is_described(machine, node.id) or machine.frame.surely_has(node.id, machine.way)):
        return either(found)
    starred = [f"{module}.{node.id}" for module in machine.star_imports]
    names = [name for name in starred if members.is_described(machine, name)]
    return either([*found, *(members.library(machine, name) for name in names or [node.id])])


def sequence(machine: Machine, parts: Sequence[ast.expr]) -> Items:
    found = machine.new_items([])
    for part in parts:
        if isinstance(part, ast.Starred):
            found.extend(items_of(evaluate(machine, part.value)))
        else:
            found.add(evaluate(machine, part), sure=True)
    return found


def _mapping(machine: Machine, node: ast.Dict) -> Value:
    table = Table("mapping")
    for key, part in zip(node.keys, node.values, strict=True):
        if key is None:
            members.merge(machine, table, evaluate(machine, part))
        else:
            members.store(machine, table, text_of(evaluate(machine, key)), evaluate(machine, part))
    return table


def _template(machine: Machine, node: ast.JoinedStr) -> Value:
    parts = [evaluate(machine, part) for part in node.values]
    return calls.spread(parts, lambda chosen: joined(map(text_of, chosen)))


def _formatted(machine: Machine, node: ast.FormattedValue) -> Value:
    value = evaluate(machine, node.value)
    if node.format_spec is not None:
        evaluate(machine, node.format_spec)
        return holes.NUMBER if isinstance(value, int) or value == holes.NUMBER else unknown_from(value)
    if node.conversion in (nodes.SHELL_QUOTED, ord("r")):
        return calls.spread([value], lambda chosen: texts.shell_quoted(chosen[0]))
    return value


def combine(machine: Machine, operator: ast.operator, left: Value, right: Value) -> Value:
    return calls.spread([left, right], lambda pair: _combine(machine, operator, *pair))


def _combine(machine: Machine, operator: ast.operator, left: Value, right: Value) -> Value:
    if all(isinstance(side, int) or side == holes.NUMBER for side in (left, right)):
        return holes.NUMBER
    machine.count(sum(len(side) for side in (left, right) if isinstance(side, str)) >> 12)
    if isinstance(operator, ast.Add) and (isinstance(left, Items) or isinstance(right, Items)):
        both = machine.new_items([])
        for side in (left, right):
            both.extend(items_of(side))
        machine.count(len(both.values) >> 3)
        return both
    if isinstance(operator, ast.Add):
        return joined((text_of(left), text_of(right)))
    if isinstance(operator, ast.Div) and (isinstance(left, Path) or isinstance(right, Path) or known_text(right)):
        return Path(texts.join_path(text_of(left), text_of(right)))
    if isinstance(operator, ast.Mod) and isinstance(left, str):
        return texts.percent_format(machine, left, right)
    if isinstance(operator, ast.BitOr) and isinstance(left, Table):
        merged = Table("mapping")
        members.merge(machine, merged, left)
        members.merge(machine, merged, right)
        return merged
    if isinstance(left, Items):
        mixed = Items([*left.values, *(right.values if isinstance(right, Items) else ())], sure=False)
        mixed.scrambled = True
        return mixed
    return unknown_from(left, right)


def _boolean(machine: Machine, node: ast.BoolOp) -> Value:
    stops_at, results = isinstance(node.op, ast.Or), list[Value]()
    with machine.restoring():
        for part in node.values[:-1]:
            value = evaluate(machine, part)
            if truth_of(value) is stops_at and not isinstance(part, ast.Constant):
                return either([*results, value]) if stops_at else value
            if truth_of(value) is not (not stops_at):
                # `variable or default` is the default wherever the variable is not set.
                given = [one for one in options_of(value) if one is not None and one != holes.hole(holes.UNSET)]
                results.append(calls.undecided(given) if stops_at else holes.NUMBER)
                machine.narrow()
        last = evaluate(machine, node.values[-1])
    # `a and False` is false whatever `a` is.
    return last if not stops_at and truth_of(last) is False else either([*results, last])


def _unary(machine: Machine, node: ast.UnaryOp) -> Value:
    value = evaluate(machine, node.operand)
    if isinstance(node.op, ast.Not):
        return holes.NUMBER if (truth := truth_of(value)) is None else not truth
    return -value if isinstance(value, int) and isinstance(node.op, ast.USub) else holes.NUMBER


def _compare(machine: Machine, node: ast.Compare) -> Value:
    left, *rights = (evaluate(machine, part) for part in (node.left, *node.comparators))
    operator, right = node.ops[0], rights[0]
    if len(rights) > 1 or truth_of(left) is None or isinstance(left, Path | Function):
        return holes.NUMBER
    if isinstance(operator, ast.In | ast.NotIn) and isinstance(left, str):
        if isinstance(right, Items) and right.is_exact and all(known_text(one) is not None for one in right.values):
            return (left in right.values) == isinstance(operator, ast.In)
        if (text := known_text(right)) is not None:
            return (left in text) == isinstance(operator, ast.In)
    is_comparable = truth_of(right) is not None and (left is None or right is None or type(left) is type(right))
    if is_comparable and isinstance(operator, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        return (left == right) == isinstance(operator, ast.Eq | ast.Is)
    return holes.NUMBER


def _conditional(machine: Machine, node: ast.IfExp) -> Value:
    truth = decide(machine, node.test)
    if truth is not None:
        return evaluate(machine, node.body if truth else node.orelse)
    body = machine.perhaps(lambda: evaluate(machine, node.body))
    return either([body, machine.perhaps(lambda: evaluate(machine, node.orelse))])


def _subscript(machine: Machine, node: ast.Subscript) -> Value:
    holder = evaluate(machine, node.value)
    if not isinstance(node.slice, ast.Slice):
        return members.item(machine, holder, evaluate(machine, node.slice))
    bounds = [
        None if part is None else evaluate(machine, part)
        for part in (node.slice.lower, node.slice.upper, node.slice.step)
    ]
    return calls.spread([holder], lambda chosen: texts.sliced(chosen[0], *bounds))


def _comprehension(machine: Machine, node: ast.ListComp | ast.DictComp) -> Value:
    items, table = machine.new_items([]), Table("mapping")

    def loop(depth: int) -> None:
        generator = node.generators[depth]

        def body(value: Value) -> Value:
            statements.bind(machine, generator.target, value, machine.frame)
            for test in generator.ifs:
                if (truth := decide(machine, test)) is False:
                    return None
                if truth is None:
                    machine.narrow()
            if depth + 1 < len(node.generators):
                loop(depth + 1)
            elif isinstance(node, ast.DictComp):
                members.store(machine, table, text_of(evaluate(machine, node.key)), evaluate(machine, node.value))
            else:
                items.add(evaluate(machine, node.elt), sure=items.tag == machine.way[-1])
            return None

        statements.each(machine, items_of(evaluate(machine, generator.iter)), body)

    with machine.restoring():
        machine.frame = Table("block", machine.frame)
        loop(0)
    return table if isinstance(node, ast.DictComp) else items


def _assignment(machine: Machine, node: ast.NamedExpr | nodes.Assignment) -> Value:
    value, frame = evaluate(machine, node.value), machine.frame
    while frame.kind == "block":
        frame = frame.parents[0]
    statements.bind(machine, node.target, value, frame if machine.is_python else None)
    return value


def _yield(machine: Machine, node: ast.Yield | ast.YieldFrom) -> Value:
    value = None if node.value is None else evaluate(machine, node.value)
    machine.yielded += items_of(value).values if isinstance(node, ast.YieldFrom) else [value]
    return holes.UNKNOWN


def _lambda(machine: Machine, node: ast.Lambda) -> Value:
    definition = vars(node).setdefault("definition", functions.syntax_of("", node.args, [ast.Return(node.body)]))
    return functions.define(machine, definition)


def _printed(machine: Machine, node: nodes.Printed) -> Value:
    machine.print(unknown_from(evaluate(machine, node.value)))
    return None


_EXPRESSIONS: dict[type, Callable[[Machine, Any], Value]] = {
    ast.Constant: _constant,
    ast.Name: _name,
    ast.Attribute: lambda machine, node: members.member(machine, evaluate(machine, node.value), node.attr),
    ast.Subscript: _subscript,
    ast.Call: lambda machine, node: calls.evaluate(machine, node),
    ast.List: lambda machine, node: sequence(machine, node.elts),
    ast.Tuple: lambda machine, node: sequence(machine, node.elts),
    ast.Set: lambda machine, node: sequence(machine, node.elts),
    ast.Dict: _mapping,
    ast.JoinedStr: _template,
    ast.FormattedValue: _formatted,
    ast.BinOp: lambda machine, node: combine(
        machine, node.op, evaluate(machine, node.left), evaluate(machine, node.right)
    ),
    ast.BoolOp: _boolean,
    ast.UnaryOp: _unary,
    ast.Compare: _compare,
    ast.IfExp: _conditional,
    ast.ListComp: _comprehension,
    ast.SetComp: _comprehension,
    ast.GeneratorExp: _comprehension,
    ast.DictComp: _comprehension,
    ast.NamedExpr: _assignment,
    ast.Await: lambda machine, node: evaluate(machine, node.value),
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
    ast.Lambda: _lambda,
    nodes.Assignment: _assignment,
    nodes.Definition: lambda machine, node: functions.define(machine, node.node),
    nodes.Printed: _printed,
}
