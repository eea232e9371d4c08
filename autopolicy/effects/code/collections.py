"""Lists and mappings: their methods, and the functions that take them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from autopolicy.effects import holes
from autopolicy.effects.code import calls, members, statements, texts
from autopolicy.effects.code.values import (
    Function,
    Items,
    Table,
    Value,
    either,
    is_callable,
    items_of,
    joined,
    options_of,
    text_of,
    truth_of,
    unknown_from,
)

if TYPE_CHECKING:
    from autopolicy.effects.code.calls import Call

_MAX_DOUBTFUL = 8
_QUESTIONS = frozenset("index indexOf count includes has hasOwnProperty lastIndexOf issubset issuperset".split())
_VISITORS = frozenset("forEach map flatMap filter some every find findLast findIndex".split())


def listed(value: Value) -> list[Value]:
    items = items_of(value)
    return items.values if items.is_exact else [calls.undecided(items.values)] * 3


def call_method(call: Call) -> Value:
    if call.name in _QUESTIONS:
        return holes.NUMBER
    if isinstance(call.receiver, Items):
        return _of_items(call, call.receiver)
    if isinstance(call.receiver, Table) and call.receiver.kind != "object":
        return _of_table(call, call.receiver)
    return calls.call_unknown(call)


def _of_items(call: Call, items: Items) -> Value:
    name, is_sure = call.name, items.tag == call.machine.way[-1]
    if name in ("append", "add", "push", "extend", "update"):
        more = items_of(call.get(0)) if name in ("extend", "update") else Items(call.arguments)
        items.extend(more, sure=is_sure)
        call.machine.count(len(more.values) >> 3)
        return None
    if name in _VISITORS and is_callable(call.get(0)):
        found = visit(call, call.get(0), items, keeps=name.startswith(("filter", "find")))
        if name == "flatMap":
            return Items(
                [
                    one
                    for value in found.values
                    for part in options_of(value)
                    for one in (part.values if isinstance(part, Items) else [part])
                ],
                sure=False,
            )
        return calls.undecided(found.values) if name.startswith("find") else found
    if name in ("join", "toString"):
        return join(call.text(0, default=","), items)
    if name == "slice":
        return texts.sliced(items, call.get(0), call.get(1), None)
    if name in ("copy", "concat", "values"):
        return copy_items(call.with_arguments(items, *call.arguments), flat=True)
    if name == "entries":
        return enumerate_items(call.with_arguments(items))
    results = calls.lose_sight_of(call.machine, [one for one in call.values if is_callable(one)], unknown_from(items))
    items.scrambled = items.scrambled or name not in ("at", "reduce")
    if name in ("insert", "unshift", "splice", "fill", "appendleft"):
        for value in call.arguments[name in ("insert", "splice") :]:
            items.add(value, sure=False)
    if name in ("pop", "shift", "at", "popleft"):
        return calls.undecided(items.values)
    return items if name in ("sort", "reverse") else unknown_from(items, *call.values, *results)


def join(separator: str, items: Items) -> Value:
    if items.scrambled or len(items.doubtful) > _MAX_DOUBTFUL or 0 < len(items.doubtful) == len(items.values):
        return unknown_from(separator, items)
    return either(
        [calls.spread(row, lambda chosen: joined(map(text_of, chosen), separator)) for row in items.extremes()]
    )


def visit(call: Call, function: Value, items: Items, *, keeps: bool = False) -> Items:
    """Call `function` with each item. The result has its results, or if `keeps`, the items that it accepts."""
    machine, found = call.machine, call.machine.new_items([])

    def body(value: Value) -> Value:
        result = calls.invoke(machine, function, [value] if machine.is_python else [value, holes.NUMBER])
        truth = truth_of(result) if keeps else True
        if truth is not False:
            found.add(value if keeps else result, sure=bool(truth) and found.tag == machine.way[-1])
        return None

    if isinstance(function, Function) and not function.node.name and not items.values:
        function.is_named = False
    statements.each(machine, items, body)
    return found


def _of_table(call: Call, table: Table) -> Value:
    machine, name, key = call.machine, call.name, call.text(0)
    if name in ("get", "pop", "setdefault"):
        if table.kind == "environment" or ("" in table.slots and key not in table.slots):
            found = machine.getenv(key, call.get(1, "default"))
        else:
            values = table.find(key, machine.way) if holes.is_known(key) else table.contents()
            is_sure = table.surely_has(key, machine.way)
            found = calls.undecided([*values, *([] if is_sure else [call.get(1, "default")])])
        if name == "setdefault":
            members.store(machine, table, key, found)
        return found
    if name == "set":
        members.store(machine, table, key, call.get(1))
    elif name in ("update", "copy"):
        return copy_table(call if name == "update" else call.with_arguments(table), table if name == "update" else None)
    elif name in ("keys", "values", "items", "entries"):
        return entries(call.with_arguments(table))
    return calls.call_unknown(call)


def entries(call: Call) -> Value:
    """`keys`, `values` or pairs, by the name of the call."""
    table, way = call.get(0), call.machine.way
    if not isinstance(table, Table) or "" in table.slots:
        is_names = call.verb == "keys" and isinstance(table, Table)
        return Items([holes.OUTPUT if is_names else unknown_from(table)], sure=False)
    pairs = [(name, either(table.find(name, way))) for name in table.slots]
    pairs += [(unknown_from(*table.rest), either(table.rest))] if table.rest else []
    call.machine.count(len(pairs) >> 3)
    return Items([{"keys": pair[0], "values": pair[1]}.get(call.verb, Items(pair)) for pair in pairs], sure=False)


def copy_table(call: Call, into: Table | None = None) -> Value:
    table = into or Table("mapping")
    for source in call.arguments:
        members.merge(call.machine, table, source)
    for name, value in call.keywords.items():
        members.store(call.machine, table, holes.UNKNOWN if name == "**" else name, value)
    return table


def copy_items(call: Call, *, flat: bool = False) -> Value:
    copy = call.machine.new_items([])
    for source in call.arguments if flat else call.arguments[:1]:
        copy.extend(items_of(source) if isinstance(source, Items) or not flat else Items([source]))
    call.machine.count(len(copy.values) >> 3)
    if call.verb in ("sorted", "reversed", "set", "frozenset", "Set"):
        copy.scrambled = len(copy.values) > 1
        calls.lose_sight_of(call.machine, list(call.keywords.values()), unknown_from(copy))
    return copy


def enumerate_items(call: Call) -> Value:
    return Items([Items([holes.NUMBER, value]) for value in items_of(call.get(0)).values], sure=False)


def zip_items(call: Call) -> Value:
    columns = [items_of(value) for value in call.arguments]
    if all(column.is_exact for column in columns):
        return Items(Items(row) for row in zip(*(column.values for column in columns), strict=False))
    return Items([Items(calls.undecided(column.values) for column in columns)], sure=False)


def map_items(call: Call) -> Value:
    if not is_callable(call.get(0)):
        return (
            Items(items_of(call.get(1)).values, sure=False)
            if call.verb == "filter"
            else unknown_from(call.receiver, *call.values)
        )
    if len(call.arguments) != 2:
        return either([holes.UNKNOWN, *calls.lose_sight_of(call.machine, call.values, unknown_from(*call.values))])
    return visit(call, call.get(0), items_of(call.get(1)), keeps=call.verb == "filter")


def any_item(call: Call) -> Value:
    calls.lose_sight_of(call.machine, list(call.keywords.values()), unknown_from(*call.arguments))
    values = items_of(call.get(0)).values if call.verb == "next" or len(call.arguments) == 1 else call.arguments[:1]
    return calls.undecided([*values, *call.arguments[1:]])
