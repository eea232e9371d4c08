"""Attributes, items and the names in libraries."""

from __future__ import annotations

from autopolicy.effects import holes
from autopolicy.effects.code import calls, functions, texts
from autopolicy.effects.code.machine import Machine
from autopolicy.effects.code.values import (
    Choice,
    Function,
    Items,
    Method,
    Path,
    Table,
    Thing,
    Value,
    either,
    is_callable,
    items_of,
    known_text,
    options_of,
    text_of,
    unknown_from,
)

COMPUTED = "<computed>"  # in a dotted name, a part that we cannot know
_MAX_NAME = 160
_REEXPORTED = ("os", "posix", "shutil", "subprocess", "builtins", "sys")
# From these, code can reach any function without naming it.
_BACK_DOORS = frozenset("__subclasses__ __globals__ __self__ f_builtins f_globals __getattribute__ __loader__".split())


def library(machine: Machine, name: str) -> Value:
    language = machine.language
    name = language.aliases.get(name, name).removeprefix("builtins.").removeprefix("globalThis.")
    name = language.aliases.get(name, name)
    if name not in language.constants:
        return Thing(name)
    value = machine.constants[name] if name in machine.constants else language.constants[name](machine)
    if isinstance(value, Items | Table):
        machine.constants[name] = value
    return value


def is_described(machine: Machine, name: str) -> bool:
    language = machine.language
    root = name.partition(".")[0]
    return name in language.operations or name in language.constants or root in language.families or name == "os.path"


def member(machine: Machine, holder: Value, name: str) -> Value:
    if isinstance(holder, Choice):
        return calls.undecided([member(machine, option, name) for option in holder.options if option is not None])
    if isinstance(holder, Table):
        return _of_table(machine, holder, name)
    if name in _BACK_DOORS and not (name == "__self__" and isinstance(holder, Method)):
        return Thing(COMPUTED)
    if machine.is_python and name.strip("_") in _REEXPORTED and isinstance(holder, Thing) and not holder.is_made:
        return library(machine, name.strip("_"))  # as in `shutil.os`
    if not machine.is_python and name == "constructor" and _is_surely_function(holder):
        return Thing("Function")
    if isinstance(holder, Thing):
        return _of_thing(machine, holder, name)
    if isinstance(holder, Path) and (part := texts.part_of_path(holder, name)) is not None:
        return part
    return holes.NUMBER if name in ("length", "returncode", "status_code", "status") else Method(holder, name)


def _is_surely_function(value: Value) -> bool:
    if isinstance(value, Method):
        return (
            isinstance(value.target, Function)
            or value.target == "constructor"
            or known_text(value.receiver) is not None
            or isinstance(value.receiver, Items)
        )
    return is_callable(value)


def _of_table(machine: Machine, table: Table, name: str) -> Value:
    if table.kind == "environment" and not machine.is_python and name != "hasOwnProperty":
        return machine.getenv(name)
    if name == "__dict__":
        return table
    if machine.is_python and table.kind in ("mapping", "environment"):
        return Method(table, name)
    found = [functions.bound(machine, table, value) for value in table.find(name, machine.way)]
    if found:
        return either(found)
    if not machine.is_python and "" in table.slots:  # a copy of the environment
        return machine.getenv(name)
    return Method(table, name)


def _of_thing(machine: Machine, thing: Thing, name: str) -> Value:
    if name in thing.members:
        return thing.members[name]
    if name in ("__dict__", "__call__", "default"):
        return thing
    if name in ("call", "apply", "bind") and not machine.is_python and not thing.is_made:
        return Method(thing, name)
    dotted = f"{thing.name[:_MAX_NAME]}.{name}"
    if thing.is_made:
        return Thing(dotted, thing.data, thing.on_call)
    if machine.is_python and (thing.name == "sys.modules" or thing.name in machine.language.powerful):
        if name in ("get", "pop", "__getitem__"):  # It is used as a dictionary of its members.
            return Method(thing, name)
        if name in ("values", "items") and thing.name != "sys.modules":
            return Thing(COMPUTED)
    return library(machine, dotted)


def item(machine: Machine, holder: Value, key: Value) -> Value:
    return calls.spread([holder, key], lambda pair: _item(machine, *pair))


def _item(machine: Machine, holder: Value, key: Value) -> Value:
    name = known_text(key)
    if isinstance(holder, Items) and name is None:
        if isinstance(key, int) and not holder.scrambled and -len(holder.values) <= key < len(holder.values):
            if not any(position <= key or key < 0 for position in holder.doubtful):
                return holder.values[key]
        elif isinstance(key, int) and holder.is_exact:
            return None
        return calls.undecided(holder.values)
    if isinstance(holder, Table) and holder.kind == "environment":
        return machine.getenv(text_of(key))
    if isinstance(holder, Table):
        if holes.is_known(text_of(key)) and (found := holder.find(text_of(key), machine.way)):
            return either([functions.bound(machine, holder, value) for value in found])
        if name is not None and "" in holder.slots:
            return machine.getenv(name)
        if name == "__builtins__":
            return Thing("builtins")
        return either([holes.UNKNOWN, *(holder.contents() if name is None else ())])
    if isinstance(holder, Thing) and not holder.is_made:
        if holder.name == "sys.modules":
            return machine.language.load(machine, text_of(key))
        if name is None and holder.name.partition(".")[0] in machine.language.powerful:
            return Thing(COMPUTED)
    if name is not None and (not machine.is_python or (isinstance(holder, Thing) and not holder.is_made)):
        return member(machine, holder, name)
    if isinstance(holder, Thing):
        return Thing(holder.name, [unknown_from(holder, key)], holder.on_call)
    if isinstance(key, int) and (text := known_text(holder)) and -len(text) <= key < len(text):
        return text[key]
    return unknown_from(holder, key)


def store(machine: Machine, holder: Value, name: str, value: Value) -> None:
    def store_in(one: Value) -> Value:
        if isinstance(one, Table):
            if holes.is_known(name):
                machine.put(one, name, value)
            else:
                one.rest = options_of(either([*one.rest, value, holes.derived(name)]))
        elif isinstance(one, Items):
            one.scrambled = True
            one.extend(items_of(value) if isinstance(value, Items) and machine.is_python else Items([]), sure=False)
            one.add(value, sure=False)
        elif isinstance(one, Thing) and one.name == "sys" and name == "argv":
            machine.constants["sys.argv"] = value
        else:
            if isinstance(one, Thing) and one.is_made:
                one.members[name] = value
                one.data[:] = [unknown_from(one, value)]
            if isinstance(value, Function):
                value.is_named = True
            elif isinstance(value, Thing) and not value.is_made and value.name.rpartition(".")[2] != name:
                calls.lose_sight_of(machine, [value])
        return None

    if isinstance(holder, Choice):
        for option in holder.options:
            machine.perhaps(lambda: store_in(option))  # noqa: B023
    else:
        store_in(holder)


def merge(machine: Machine, table: Table, source: Value) -> None:
    """Copy the entries of a mapping, or of a list of pairs."""
    for option in options_of(source):
        if isinstance(option, Table):
            table.rest += [] if option is table else option.rest
            for name in list(option.slots):
                old = table.find(name, machine.way) if isinstance(source, Choice) else []
                machine.put(table, name, either([*old, *option.find(name, machine.way)]))
        elif isinstance(option, Items):
            for pair in option.values:
                store(machine, table, text_of(item(machine, pair, 0)), item(machine, pair, 1))
        elif option is not None:
            table.rest.append(unknown_from(option))
