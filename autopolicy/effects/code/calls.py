"""Calling a value."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence
from functools import partial as bind
from itertools import product
from math import prod

from autopolicy.effects import holes
from autopolicy.effects.code import collections, expressions, functions, members, texts
from autopolicy.effects.code.machine import Machine
from autopolicy.effects.code.values import (
    MAX_OPTIONS,
    Choice,
    Function,
    Items,
    Method,
    Operation,
    Path,
    Table,
    Thing,
    Value,
    either,
    is_callable,
    leaves,
    options_of,
    text_of,
    truth_of,
    unknown_from,
)
from autopolicy.effects.process import Process


class Call:
    """One call of a library's function, as its operation sees it. No argument is a Choice."""

    __slots__ = ("arguments", "keywords", "machine", "name", "receiver")

    def __init__(
        self, machine: Machine, name: str, receiver: Value, arguments: Sequence[Value], keywords: Mapping[str, Value]
    ) -> None:
        self.machine = machine
        self.name = name
        self.receiver = receiver
        self.arguments = arguments
        self.keywords = keywords

    @property
    def verb(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def process(self) -> Process:
        return self.machine.process()

    @property
    def values(self) -> list[Value]:
        return [*self.arguments, *self.keywords.values()]

    def get(self, position: int, *names: str) -> Value:
        """An argument that is needed, by position or keyword."""
        if position < len(self.arguments):
            return self.arguments[position]
        return next((self.keywords[name] for name in (*names, "**") if name in self.keywords), None)

    def text(self, position: int, *names: str, default: str = "") -> str:
        value = self.get(position, *names)
        return default if value is None or isinstance(value, Function) else text_of(value)

    def option(self, *names: str) -> Value:
        """A keyword, or in JavaScript a property of an object among the arguments."""
        for name in names:
            if name in self.keywords:
                return self.keywords[name]
            for table in () if self.machine.is_python else self.arguments:
                if isinstance(table, Table) and (found := table.find(name, self.machine.way)):
                    return either(found)
        return None

    def may_be_on(self, *names: str) -> bool:
        is_unclear = "**" in self.keywords or (
            not self.machine.is_python
            and any(isinstance(one, str | Thing | Method) and truth_of(one) is None for one in self.arguments[1:])
        )
        return is_unclear or truth_of(self.option(*names)) is not False

    def with_receiver(self, receiver: Value, name: str | None = None) -> Call:
        return Call(self.machine, self.name if name is None else name, receiver, self.arguments, self.keywords)

    def with_arguments(self, *arguments: Value) -> Call:
        return Call(self.machine, self.name, self.receiver, arguments, self.keywords)


def undecided(values: Sequence[Value]) -> Value:
    return either([Choice([]), *values])


def is_place(value: Value) -> bool:
    return isinstance(value, Path) or (isinstance(value, str) and "/" in value and holes.is_known(value))


def spread(values: Sequence[Value], work: Callable[[Sequence[Value]], Value]) -> Value:
    """Do `work` for each combination of the values' options."""
    if not any(isinstance(value, Choice) for value in values):
        return work(values)
    choices = [options_of(value) or [None] for value in values]
    while prod(map(len, choices)) > MAX_OPTIONS:
        # A call's first arguments name its target, so the last ones are given up first.
        index = max(index for index, options in enumerate(choices) if len(options) > 1)
        if not any(len(options) > 1 for options in choices[:index]):
            break
        choices[index] = [unknown_from(*choices[index])]
    return undecided([work(chosen) for chosen in product(*choices)])


def evaluate(machine: Machine, node: ast.Call) -> Value:
    callee = expressions.evaluate(machine, node.func)
    arguments = expressions.sequence(machine, node.args)
    keywords: dict[str, Value] = {}
    if not arguments.is_exact:
        first = 0 if arguments.scrambled else min(arguments.doubtful)
        keywords["**"] = undecided(arguments.values[first:])
        del arguments.values[first:]
        arguments.values.append(keywords["**"])
    for keyword in node.keywords:
        value = expressions.evaluate(machine, keyword.value)
        if keyword.arg is not None:
            keywords[keyword.arg] = value
        elif isinstance(value, Table) and not value.rest:
            keywords |= {name: either(value.find(name, machine.way)) for name in value.slots}
        else:
            keywords["**"] = unknown_from(value)
    return invoke(machine, callee, arguments.values, keywords)


def invoke(
    machine: Machine, callee: Value, arguments: Sequence[Value], keywords: Mapping[str, Value] | None = None
) -> Value:
    machine.count()
    keywords = keywords or {}
    if isinstance(callee, Choice):
        return undecided([machine.perhaps(lambda: invoke(machine, one, arguments, keywords)) for one in callee.options])  # noqa: B023
    if isinstance(callee, Function):
        return functions.run(machine, callee, arguments, keywords)
    if isinstance(callee, Table) and callee.kind == "class":
        return functions.construct(machine, callee, arguments, keywords)
    if isinstance(callee, Table) and (found := callee.find("__call__", machine.way)):
        return invoke(machine, functions.bound(machine, callee, found[0]), arguments, keywords)
    if isinstance(callee, Thing):
        operation = callee.on_call or operation_of(machine, callee.name) or call_unknown
        return _apply(Call(machine, callee.name, callee, arguments, keywords), operation)
    if not isinstance(callee, Method):
        return call_unknown(Call(machine, "", callee, arguments, keywords))
    if isinstance(callee.target, Function):
        return functions.run_method(machine, callee.target, callee.receiver, arguments, keywords)
    return _apply(Call(machine, callee.target, callee.receiver, arguments, keywords), _call_method)


def operation_of(machine: Machine, name: str) -> Operation | None:
    language = machine.language
    if name.startswith(members.COMPUTED):
        return lambda call: machine.unknown("a function whose name is worked out while the code runs")
    return language.operations.get(name) or language.families.get(name.partition(".")[0])


def has_effects(machine: Machine, thing: Thing) -> bool:
    """Whether calling it, or a member of it, may do something that we judge."""
    root = thing.name.partition(".")[0]
    if thing.is_made or thing.name.startswith(("os.path", "pathlib.Pure")):
        return False
    is_powerful = root in machine.language.powerful and thing.name in machine.language.operations
    is_ours = thing.name.startswith("autopolicy.cli")
    return is_powerful or is_ours or root == members.COMPUTED or thing.name in machine.language.powerful


def _apply(call: Call, operation: Operation) -> Value:
    machine, count = call.machine, len(call.arguments)
    values = [either(machine.state.find("cwd", machine.way)), *call.values]
    is_sure = not any(isinstance(value, Choice) and len(value.options) > 1 for value in values)

    def work(chosen: Sequence[Value]) -> Value:
        machine.count()
        machine.cwd = text_of(chosen[0])
        keywords = dict(zip(call.keywords, chosen[count + 1 :], strict=True))
        one = Call(machine, call.name, call.receiver, chosen[1 : count + 1], keywords)
        return operation(one) if is_sure else machine.perhaps(lambda: operation(one))

    result = spread(values, work)
    if not machine.is_python and operation is not _call_method and operation is not call_unknown:
        _call_back(call, result)
    return result


def _call_back(call: Call, result: Value) -> None:
    """Node's functions hand their result to a callback, after an error or not."""
    last = call.arguments[-1] if call.arguments else None
    if isinstance(last, Function) and not last.has_run:
        first = unknown_from(result) if call.name.startswith(("fs.", "child_process.")) else result
        call.machine.perhaps(lambda: functions.run(call.machine, last, [first, result, unknown_from(result)], {}))


def _call_method(call: Call) -> Value:
    receiver, name, machine = call.receiver, call.name, call.machine
    if name in ("then", "finally") and call.arguments and is_callable(call.arguments[0]):
        lose_sight_of(machine, call.arguments[1:])
        return machine.perhaps(lambda: invoke(machine, call.arguments[0], [receiver]))
    if is_callable(receiver) and name in ("call", "apply", "bind"):
        if name == "bind":
            return partial(call.with_arguments(receiver, *call.arguments[1:]))
        given = call.arguments[1:] if name == "call" else collections.listed(call.get(1))
        return invoke(machine, receiver, given)
    if isinstance(receiver, Thing):
        return members.item(machine, receiver, call.get(0))
    if isinstance(receiver, Path) and (operation := machine.language.operations.get(f"pathlib.Path.{name}")):
        return operation(call.with_arguments(receiver, *call.arguments))
    if isinstance(receiver, Items | Table):
        return collections.call_method(call)
    return texts.call_method(call) if isinstance(receiver, str) else call_unknown(call)


def partial(call: Call) -> Value:
    """A function with its first arguments given."""

    def complete(later: Call) -> Value:
        return invoke(
            call.machine, call.get(0), [*call.arguments[1:], *later.arguments], {**call.keywords, **later.keywords}
        )

    return Thing("<partial>", None, complete)


def call_unknown(call: Call) -> Value:
    """A function that we know nothing of. It may call what it is given, and its result may hold any of it."""
    machine, receiver, verb = call.machine, call.receiver, call.verb
    is_object = not isinstance(receiver, Thing) or receiver.is_made
    if operation := machine.language.operations.get(f"*.{verb}"):
        return operation(call)
    data = unknown_from(receiver, *call.values)
    own_methods = machine.methods.get(verb, []) if is_object else []  # We may have lost track of the object.
    for method in own_methods:
        method.is_named = True
    is_telling = any(is_place(value) or is_callable(value) for value in call.values)
    results = [machine.perhaps(bind(_call_own_method, call, method)) for method in own_methods if is_telling]
    data = unknown_from(data, *results, *lose_sight_of(machine, call.values, data))
    sinks = [value for value in call.values if isinstance(value, Thing) and value.name in ("<writer>", "<connection>")]
    for sink in sinks:
        invoke(machine, members.member(machine, sink, "write"), [data])
    if not isinstance(receiver, Thing):
        return holes.NUMBER if receiver == holes.NUMBER and "/" not in text_of(call.get(0)) else data
    if receiver.is_made:
        receiver.data[:] = [data]
    if sinks:  # Such as a CSV writer: what it is given later goes to the file too.
        return Thing(call.name, [data], lambda later: call_unknown(later.with_arguments(*later.arguments, *sinks)))
    return Thing(call.name, [data])


def _call_own_method(call: Call, method: Function) -> Value:
    receiver = call.machine.instances.get(method.owner or call.machine.main)
    return functions.run_method(call.machine, method, receiver, call.arguments, call.keywords)


def lose_sight_of(machine: Machine, values: Sequence[Value], data: str = holes.UNKNOWN) -> list[Value]:
    """Code that we cannot see gets these values, and may call the functions among them with `data`."""
    results = []
    for value in list(leaves(*values)):
        machine.count()
        if isinstance(value, Thing) and not value.is_made and value.name in machine.language.powerful - {"open"}:
            machine.unknown(f"what is done with `{value.name}` once it is passed on")
        elif isinstance(value, Items) and not value.values:
            value.add(data, sure=False)  # It may be there to be filled.
        elif _is_worth_calling(machine, value):
            results.append(machine.repeat(lambda: invoke(machine, value, [], {"**": data})))  # noqa: B023
    return results


def _is_worth_calling(machine: Machine, value: Value) -> bool:
    function = value.target if isinstance(value, Method) else value
    if isinstance(function, Function) and any(running is function for running, _ in machine.stack):
        return False
    if isinstance(value, Thing):
        return value.name == "<partial>" or has_effects(machine, value)
    if isinstance(value, Method):
        return isinstance(value.target, Function) or isinstance(value.receiver, Path)
    return isinstance(value, Function)
