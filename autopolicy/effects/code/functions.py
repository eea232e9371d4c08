"""The script's own functions and classes."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence

from autopolicy.effects import holes
from autopolicy.effects.code import calls, expressions, members, statements
from autopolicy.effects.code.machine import CALM_STEPS, Machine
from autopolicy.effects.code.values import (
    Function,
    Items,
    Method,
    Table,
    Thing,
    Value,
    either,
    is_callable,
    options_of,
    unknown_from,
)

_MAX_RECURSION = 8
_MAX_DEPTH = 24
_INITIALISERS = ("__init__", "constructor", "__post_init__")
_FIXTURES = ("tmp_path", "tmpdir")  # pytest gives a test a new folder under these names


def syntax_of(name: str, parameters: ast.arguments, body: list[ast.stmt]) -> ast.FunctionDef:
    return ast.FunctionDef(name=name, args=parameters, body=body, decorator_list=[])


def define(machine: Machine, node: ast.FunctionDef | ast.ClassDef) -> Value:
    decorators = [expressions.evaluate(machine, decorator) for decorator in node.decorator_list]
    value = _define_class(machine, node) if isinstance(node, ast.ClassDef) else _define_function(machine, node)
    for decorator in reversed(decorators):
        if isinstance(decorator, Function) or (isinstance(decorator, Thing) and calls.has_effects(machine, decorator)):
            value = either([value, calls.invoke(machine, decorator, [value])])
    return value


def _define_function(machine: Machine, node: ast.FunctionDef) -> Value:
    owner = machine.frame if machine.frame.kind == "class" else None
    function = Function(node, machine.frame.parents[0] if owner else machine.frame, owner)
    function.is_named = bool(node.decorator_list) or not node.name or node.name.startswith("test")
    parameters = node.args
    names = [parameter.arg for parameter in (*parameters.posonlyargs, *parameters.args)][::-1]
    defaults = [*zip(names, parameters.defaults[::-1], strict=False)]
    defaults += [
        (one.arg, default)
        for one, default in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True)
        if default
    ]
    function.defaults = {name: expressions.evaluate(machine, default) for name, default in defaults}
    for parameter in (*parameters.posonlyargs, *parameters.args, *parameters.kwonlyargs):
        if isinstance(parameter.annotation, ast.Call):
            expressions.evaluate(machine, parameter.annotation)
    if isinstance(node.returns, ast.Call):
        expressions.evaluate(machine, node.returns)
    function.script = machine.script
    machine.functions.append(function)
    if owner:
        machine.methods.setdefault(node.name, []).append(function)
    return function


def _define_class(machine: Machine, node: ast.ClassDef) -> Value:
    bases = [expressions.evaluate(machine, base) for base in (*node.bases, *(word.value for word in node.keywords))]
    with machine.restoring():
        scope = machine.frame = Table("class", machine.frame)
        statements.run(machine, node.body)
    made = Table("class", *(base for base in bases if isinstance(base, Table) and base.kind == "class"))
    made.slots = scope.slots
    made.is_named = bool(bases or node.decorator_list) or not node.name or node.name.startswith("Test")
    fields = [
        part.target.id for part in node.body if isinstance(part, ast.AnnAssign) and isinstance(part.target, ast.Name)
    ]
    made.put("<fields>", Items(fields), (0,))
    for base in bases:
        if isinstance(base, Thing) and calls.has_effects(machine, base):
            made.put("<base>", base, (0,))
    machine.instances[scope] = Table("object", made)
    return made


def construct(machine: Machine, kind: Table, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    instance = Table("object", kind)
    initialisers = [found for name in _INITIALISERS for found in kind.find(name, machine.way)[:1]]
    if not kind.find("__init__", machine.way) and machine.is_python:
        fields = next(iter(kind.find("<fields>", machine.way)), None)
        names = fields.values if isinstance(fields, Items) else []
        for name, value in (*zip(names, arguments, strict=False), *keywords.items()):
            instance.put(str(name), value, machine.way)
    for initialiser in initialisers:
        calls.invoke(machine, bound(machine, instance, initialiser), arguments, keywords)
    for scope, stand_in in machine.instances.items():
        if stand_in.parents == (kind,) and not stand_in.slots:
            machine.instances[scope] = instance
    inherited = [calls.invoke(machine, base, arguments, keywords) for base in kind.find("<base>", machine.way)]
    return either([instance, *inherited])


def bound(machine: Machine, holder: Table, value: Value) -> Value:
    """A function as a member of `holder`."""
    if not isinstance(value, Function):
        return value
    value.is_named = True
    if not machine.is_python:
        return Method(holder, value)
    decorators = {part.id for part in value.node.decorator_list if isinstance(part, ast.Name)}
    if value.owner is None or "staticmethod" in decorators:
        return value
    if "classmethod" in decorators:
        return Method(holder.parents[0] if holder.kind == "object" and holder.parents else holder, value)
    if holder.kind == "object" and decorators & {"property", "cached_property"}:
        return run(machine, value, [holder], {})
    return Method(holder, value) if holder.kind == "object" else value


def run_method(
    machine: Machine, function: Function, receiver: Value, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    if machine.is_python:
        return run(machine, function, [receiver, *arguments], keywords)
    return run(machine, function, arguments, {"this": receiver})


def run(machine: Machine, function: Function, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    given = [*arguments, *keywords.values()]
    earlier = [values for running, values in machine.stack if running is function]
    is_repeat = given in earlier or (bool(earlier) and not any(calls.is_place(value) for value in given))
    is_deep = len(earlier) >= _MAX_RECURSION or len(machine.stack) > _MAX_DEPTH
    if is_repeat or is_deep or (machine.steps > CALM_STEPS and function.has_run):
        if given in earlier or function.is_exhausted:
            calls.lose_sight_of(machine, [value for value in given if not isinstance(value, Function | Table)])
            return unknown_from(*given)
        function.is_exhausted = True
        arguments = [_blurred(value) for value in arguments]
        keywords = {"**": holes.UNKNOWN, **{name: _blurred(value) for name, value in keywords.items()}}
    function.has_run = True
    outer = machine.returned, machine.yielded, machine.may_jump
    machine.returned, machine.yielded = [], []
    machine.stack.append((function, given))
    with machine.restoring():
        machine.frame, machine.script = Table("frame", function.frame), function.script
        if machine.origin.script != function.script:
            machine.origin = machine.origin._replace(script=function.script)
        _bind_parameters(machine, function, list(arguments), dict(keywords))
        if statements.run(machine, function.node.body) != statements.RETURN:
            machine.returned.append(None)
    machine.stack.pop()
    result = Items(machine.yielded, sure=False) if machine.yielded else either(machine.returned)
    machine.returned, machine.yielded, machine.may_jump = outer
    return result


def _blurred(value: Value) -> Value:
    kept = [option for option in options_of(value) if is_callable(option) or isinstance(option, Table)]
    return either(kept if kept == [value] else [unknown_from(value), *kept])


def _bind_parameters(machine: Machine, function: Function, arguments: list[Value], keywords: dict[str, Value]) -> None:
    parameters, frame = function.node.args, machine.frame
    positional = [*parameters.posonlyargs, *parameters.args]
    anything = keywords.pop("**", None)  # stands for any argument that is not given
    for index, parameter in enumerate([*positional, *parameters.kwonlyargs]):
        name = parameter.arg
        if index < min(len(arguments), len(positional)):
            value = arguments[index]
        elif name in keywords:
            value = keywords.pop(name)
        elif anything is not None and name in _FIXTURES and function.node.name.startswith("test"):
            value = calls.invoke(machine, Thing("pathlib.Path"), [calls.invoke(machine, Thing("tempfile.mkdtemp"), [])])
        else:
            value = function.defaults.get(name) if anything is None else anything
            value = either([value, function.defaults[name]]) if anything and name in function.defaults else value
        frame.put(name, value, machine.way)
    rest = Items([*arguments[len(positional) :], *([anything] if anything else [])], sure=anything is None)
    if parameters.vararg:
        frame.put(parameters.vararg.arg, rest, machine.way)
    if parameters.kwarg:
        extra = Table("mapping")
        extra.rest += [anything] if anything else []
        for name, value in keywords.items():
            members.store(machine, extra, name, value)
        frame.put(parameters.kwarg.arg, extra, machine.way)
    if not machine.is_python:
        frame.put("arguments", Items([*arguments[: len(positional)], *rest.values], sure=not anything), machine.way)
        if "this" in keywords:
            frame.put("this", keywords["this"], machine.way)


def run_the_rest(machine: Machine) -> None:
    """Functions that we never saw called. A framework may call them; if nothing can, only a hard deny counts."""
    done = {id(function.node) for function in machine.functions if function.has_run}
    while waiting := [one for one in machine.functions if id(one.node) not in done and not one.has_run]:
        live = [function for function in waiting if _is_live(machine, function)]
        for function in sorted(live or waiting, key=lambda one: (not _prepares(one), _is_helper(one))):
            if id(function.node) not in done and not function.has_run:
                _run_unasked(machine, function, dormant=not live)
            done.add(id(function.node))


def _run_unasked(machine: Machine, function: Function, *, dormant: bool) -> None:
    with machine.restoring():
        machine.narrow()
        machine.origin = machine.origin._replace(dormant=dormant or machine.origin.dormant)
        if function.owner in machine.instances:
            run_method(machine, function, machine.instances[function.owner], [], {"**": holes.UNKNOWN})
        else:
            run(machine, function, [], {"**": holes.UNKNOWN})
        machine.flush(more=False)


def _is_helper(function: Function) -> bool:
    """One with parameters goes last, as the others may yet call it with values that we know."""
    return len(function.node.args.args) > (function.owner is not None)


def _is_live(machine: Machine, function: Function) -> bool:
    if function.owner in machine.instances and function.script == machine.base.origin.script:
        return function.is_named or machine.instances[function.owner].parents[0].is_named
    return function.is_named


def _prepares(function: Function) -> bool:
    return function.node.name in _INITIALISERS or function.node.name.lower().startswith(("setup", "set_up"))
