"""Following statements. Each gives the jump that it surely makes, and notes in the machine one that it may make."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any

from autopolicy.effects import holes
from autopolicy.effects.code import expressions, functions, members, nodes
from autopolicy.effects.code.machine import CALM_STEPS, Machine
from autopolicy.effects.code.values import (
    Items,
    Table,
    Thing,
    Value,
    either,
    items_of,
    options_of,
    text_of,
    unknown_from,
)

NO_JUMP, CONTINUE, BREAK, RETURN = range(4)


def run(machine: Machine, body: Sequence[ast.stmt], *, may_raise: bool = False) -> int:
    earlier, jump = machine.may_jump, NO_JUMP
    for statement in body:
        machine.count()
        machine.may_jump = NO_JUMP
        jump = _STATEMENTS.get(type(statement), _run_parts)(machine, statement) or NO_JUMP
        earlier = max(earlier, machine.may_jump)
        if jump:
            break
        if machine.may_jump or may_raise:
            machine.narrow(files_too=bool(machine.may_jump))
    machine.may_jump = earlier
    return jump


def _perhaps(machine: Machine, body: Sequence[ast.stmt], *, may_raise: bool = False) -> None:
    if body:
        jump = machine.perhaps(lambda: run(machine, body, may_raise=may_raise))
        machine.may_jump = max(machine.may_jump, jump if isinstance(jump, int) else NO_JUMP)


def _run_parts(machine: Machine, node: ast.AST) -> None:
    for part in ast.iter_child_nodes(node):
        if isinstance(part, ast.expr):
            expressions.evaluate(machine, part)
        elif isinstance(part, ast.stmt):
            _perhaps(machine, [part])
        else:
            _run_parts(machine, part)


def bind(machine: Machine, target: ast.expr, value: Value, frame: Table | None = None) -> None:
    """Assign to a name, a member or a pattern. With `frame`, names are new variables there."""
    if isinstance(target, ast.Name):
        machine.put(frame or _owner(machine, target.id), target.id, value)
    elif isinstance(target, ast.Attribute):
        members.store(machine, expressions.evaluate(machine, target.value), target.attr, value)
    elif isinstance(target, ast.Subscript):
        holder, key = expressions.evaluate(machine, target.value), expressions.evaluate(machine, target.slice)
        members.store(machine, holder, text_of(key), value)
    elif isinstance(target, ast.Tuple | ast.List):
        is_shifted = False
        for index, part in enumerate(target.elts):
            if isinstance(part, ast.Starred):
                is_shifted = True
                bind(machine, part.value, Items(items_of(value).values[index:], sure=False), frame)
            else:
                bind(machine, part, members.item(machine, value, holes.UNKNOWN if is_shifted else index), frame)
    elif isinstance(target, ast.Dict):
        for field, part in zip(target.keys, target.values, strict=True):
            bind(machine, part, value if field is None else _property(machine, value, field, part), frame)
    elif isinstance(target, nodes.Defaulted):
        given = [option for option in options_of(value) if option is not None]
        default = [] if given == [value] and holes.is_known(text_of(value)) else [target.default]
        bind(machine, target.target, either([*given, *(expressions.evaluate(machine, one) for one in default)]), frame)


def _property(machine: Machine, holder: Value, field: ast.expr, target: ast.expr) -> Value:
    name = expressions.evaluate(machine, field)
    if isinstance(target, nodes.Defaulted) and isinstance(holder, Table) and holder.kind == "mapping":
        is_missing = holes.is_known(text_of(name)) and not holder.find(text_of(name), machine.way)
        if is_missing and "" not in holder.slots:
            return None
    return members.item(machine, holder, name)


def _owner(machine: Machine, name: str) -> Table:
    frame = machine.frame
    if not machine.is_python or name in frame.outer_names:
        frame = frame.parents[0] if machine.is_python and frame.parents else frame
        while name not in frame.slots and frame.parents:
            frame = frame.parents[0]
    return frame


def _assign(machine: Machine, node: ast.Assign) -> None:
    value = expressions.evaluate(machine, node.value)
    for target in node.targets:
        bind(machine, target, value)


def _assign_annotated(machine: Machine, node: ast.AnnAssign) -> None:
    if any(isinstance(part, ast.Call) for part in ast.walk(node.annotation)):
        expressions.evaluate(machine, node.annotation)
    if node.value is not None:
        bind(machine, node.target, expressions.evaluate(machine, node.value))


def _assign_augmented(machine: Machine, node: ast.AugAssign) -> None:
    old, new = expressions.evaluate(machine, node.target), expressions.evaluate(machine, node.value)
    if isinstance(old, Items) and isinstance(node.op, ast.Add):
        old.extend(items_of(new), sure=old.tag == machine.way[-1])
    else:
        bind(machine, node.target, expressions.combine(machine, node.op, old, new))


def _declare(machine: Machine, node: nodes.Declare) -> None:
    frame = machine.frame
    while not node.in_block and frame.kind == "block":
        frame = frame.parents[0]
    bind(machine, node.target, expressions.evaluate(machine, node.value), frame)


def _delete(machine: Machine, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            for holder in options_of(expressions.evaluate(machine, target.value)):
                if isinstance(holder, Items):
                    holder.scrambled = True
            expressions.evaluate(machine, target.slice)
        elif isinstance(target, ast.Name):  # A builtin of that name shows again.
            machine.frame.slots.pop(target.id, None)
        else:
            expressions.evaluate(machine, target)


def _block(machine: Machine, node: nodes.Block) -> int:
    outer = machine.frame
    machine.frame = Table("block", outer)
    jump = run(machine, node.body)
    machine.frame = outer
    return jump


def _if(machine: Machine, node: ast.If) -> int:
    truth = expressions.decide(machine, node.test)
    if truth is not None:
        _skip(machine, node, node.orelse if truth else node.body)
        return run(machine, node.body if truth else node.orelse)
    _perhaps(machine, node.body)
    _perhaps(machine, node.orelse)
    return NO_JUMP


def _skip(machine: Machine, node: ast.stmt, body: Sequence[ast.stmt]) -> None:
    """In a loop, a condition is there to keep the body from some of the items, so it is left alone."""
    if body and not machine.loops and not machine.stack[1:]:
        machine.skipped[node] = (machine.frame, body)


def run_skipped(machine: Machine) -> None:
    """A hard deny counts even in code that cannot run."""
    done = set()
    while waiting := [node for node in machine.skipped if node not in done]:
        for node in waiting:
            done.add(node)
            with machine.restoring():
                machine.frame, body = machine.skipped[node]
                machine.origin = machine.origin._replace(dormant=True)
                _perhaps(machine, body)
                machine.flush(more=False)


def each(machine: Machine, items: Items, body: Callable[[Value], Value]) -> None:
    """Run `body` for each item. It returns the jump that it surely makes."""
    earlier, leaves, position = machine.may_jump, NO_JUMP, 0
    values, count = items.values, len(items.values)

    def one_round(value: Value) -> Value:
        nonlocal leaves
        machine.may_jump = NO_JUMP
        with machine.restoring():
            jump = body(value)
        leaves = max(leaves, machine.may_jump, jump if isinstance(jump, int) else NO_JUMP)
        return None

    machine.loops += 1
    while position < len(values):
        value, is_sure = values[position], position not in items.doubtful and not items.scrambled
        position += 1
        if position > count or (machine.steps > CALM_STEPS and position < len(values)):
            value, is_sure, position = either(values[position - 1 :]), False, 1 << 30
        if is_sure and leaves < BREAK:
            one_round(value)
        elif isinstance(value, str) and not holes.is_known(value):
            machine.repeat(lambda: one_round(value))  # noqa: B023
        else:
            machine.perhaps(lambda: one_round(value))  # noqa: B023
    machine.loops -= 1
    machine.may_jump = max(earlier, RETURN if leaves == RETURN else NO_JUMP)


def _for(machine: Machine, node: ast.For) -> None:
    def body(value: Value) -> Value:
        if not machine.is_python:
            machine.frame = Table("block", machine.frame)
        bind(machine, node.target, value, None if machine.is_python else machine.frame)
        return run(machine, node.body)

    items = items_of(expressions.evaluate(machine, node.iter))
    if not items.values:
        _skip(machine, node, [ast.Assign([node.target], ast.Constant(holes.UNKNOWN)), *node.body])
    each(machine, items, body)
    _perhaps(machine, node.orelse)


def _while(machine: Machine, node: ast.While) -> None:
    def body(_: Value) -> Value:
        expressions.evaluate(machine, node.test)
        return run(machine, node.body)

    was_endless = machine.endless
    machine.endless = (
        isinstance(node.test, ast.Constant)
        and bool(node.test.value)
        and len(node.body) == 1
        and isinstance(node.body[0], ast.Expr)
    )
    each(machine, items_of(holes.UNKNOWN), body)
    machine.endless = was_endless
    _perhaps(machine, node.orelse)


def _try(machine: Machine, node: ast.Try) -> int:
    _perhaps(machine, [*node.body, *node.orelse], may_raise=True)
    for handler in node.handlers:
        if handler.type is not None:
            expressions.evaluate(machine, handler.type)
        if handler.name:
            machine.put(machine.frame, handler.name, holes.UNKNOWN)
        _perhaps(machine, handler.body)
    return run(machine, node.finalbody)


def _with(machine: Machine, node: ast.With) -> int:
    managers = []
    for item in node.items:
        managers.append(expressions.evaluate(machine, item.context_expr))
        if item.optional_vars is not None:
            bind(machine, item.optional_vars, either([_entered(one) for one in options_of(managers[-1])]))
    jump = NO_JUMP
    if all(isinstance(manager, Thing) and manager.on_call for manager in managers):
        jump = run(machine, node.body)
    else:
        _perhaps(machine, node.body, may_raise=True)  # It may swallow an exception.
    for manager in managers:
        if isinstance(manager, Thing) and "__cwd__" in manager.members:
            machine.put(machine.state, "cwd", manager.members["__cwd__"])
    return jump


def _entered(manager: Value) -> Value:
    if isinstance(manager, Items):  # what a generator yields
        return either(manager.values)
    return manager.members.get("__enter__", manager) if isinstance(manager, Thing) else manager


def _match(machine: Machine, node: ast.Match) -> None:
    subject = expressions.evaluate(machine, node.subject)
    for case in node.cases:
        for pattern in ast.walk(case.pattern):
            if name := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
                part = (
                    subject if pattern is case.pattern else either([unknown_from(subject), *items_of(subject).values])
                )
                machine.perhaps(lambda: machine.put(machine.frame, name, part))  # noqa: B023
        _perhaps(machine, [*([ast.Expr(case.guard)] if case.guard else []), *case.body])


def _return(machine: Machine, node: ast.Return) -> int:
    value = None if node.value is None else expressions.evaluate(machine, node.value)
    machine.returned.append(value)
    return RETURN


def _import(machine: Machine, node: ast.Import) -> None:
    for alias in node.names:
        module = machine.language.load(machine, alias.name)
        top = alias.name.partition(".")[0]
        machine.put(machine.frame, alias.asname or top, module if alias.asname else machine.language.load(machine, top))


def _import_from(machine: Machine, node: ast.ImportFrom) -> None:
    name = "." * node.level + (node.module or "")
    module = machine.language.load(machine, name)
    for alias in node.names:
        if alias.name != "*":
            inner = machine.language.load(machine, f"{name}{'.' * bool(node.module)}{alias.name}")
            value = inner if isinstance(inner, Table) else members.member(machine, module, alias.name)
            machine.put(machine.frame, alias.asname or alias.name, value)
        elif isinstance(module, Table):
            for key in list(module.slots):
                machine.put(machine.frame, key, either(module.find(key, machine.way)))
        else:
            machine.star_imports.append(name)


def _define(machine: Machine, node: ast.FunctionDef | ast.ClassDef) -> None:
    machine.put(machine.frame, node.name, functions.define(machine, node))


_STATEMENTS: dict[type, Callable[[Machine, Any], int | None]] = {
    ast.Assign: _assign,
    ast.AnnAssign: _assign_annotated,
    ast.AugAssign: _assign_augmented,
    ast.Delete: _delete,
    ast.If: _if,
    ast.For: _for,
    ast.AsyncFor: _for,
    ast.While: _while,
    ast.Try: _try,
    ast.TryStar: _try,
    ast.With: _with,
    ast.AsyncWith: _with,
    ast.Match: _match,
    ast.Return: _return,
    ast.Break: lambda machine, node: BREAK,
    ast.Continue: lambda machine, node: CONTINUE,
    ast.Global: lambda machine, node: machine.frame.outer_names.update(node.names),
    ast.Nonlocal: lambda machine, node: machine.frame.outer_names.update(node.names),
    ast.Import: _import,
    ast.ImportFrom: _import_from,
    ast.FunctionDef: _define,
    ast.AsyncFunctionDef: _define,
    ast.ClassDef: _define,
    nodes.Block: _block,
    nodes.Declare: _declare,
}
