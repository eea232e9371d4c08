"""What argparse makes of a script's arguments."""

from __future__ import annotations

from autopolicy.effects import holes
from autopolicy.effects.code import calls, members
from autopolicy.effects.code.calls import Call
from autopolicy.effects.code.values import (
    Items,
    Path,
    Table,
    Thing,
    Value,
    is_callable,
    items_of,
    text_of,
    unknown_from,
)


def parser(_: Call) -> Value:
    declared: list[Call] = []

    def on_call(call: Call) -> Value:
        if call.verb.startswith("parse_"):
            found = _parse(call, declared)
            return Items([found, holes.UNKNOWN]) if "known" in call.verb else found
        if call.verb in ("add_argument", "add_subparsers", "set_defaults"):
            declared.append(call)
        return thing

    thing = Thing("<parser>", [], on_call)
    return thing


def _parse(call: Call, declared: list[Call]) -> Table:
    machine, namespace = call.machine, Table("object")
    given = items_of(call.get(0, "args") or members.library(machine, "sys.argv"))
    words = [text_of(word) for word in given.values[call.get(0, "args") is None :]]
    arguments = [one for one in declared if one.verb == "add_argument"]
    values = _match(words, arguments) if given.is_exact and len(arguments) == len(declared) else None
    for index, argument in enumerate(arguments):
        action, default = argument.option("action"), argument.option("default")
        if values is None or action not in (None, "store", "store_true", "store_false"):
            value = calls.undecided([default, unknown_from(*words)])
        elif action in ("store_true", "store_false"):
            value = (index in values) == (action == "store_true")
        elif index not in values:
            value = default
        else:
            value = values[index][0] if argument.option("nargs") in (None, "?") else Items(values[index])
        members.store(machine, namespace, _destination(argument), _converted(argument, value))
    for defaults in declared:
        for name, value in defaults.keywords.items() if defaults.verb == "set_defaults" else ():
            members.store(machine, namespace, name, calls.undecided([value, *namespace.find(name, machine.way)]))
    return namespace


def _match(words: list[str], arguments: list[Call]) -> dict[int, list[str]] | None:
    """Each argument's words, by its index. None unless they fit in the plainest way."""
    options = {text_of(name): index for index, one in enumerate(arguments) for name in one.arguments}
    positionals = [index for name, index in options.items() if not name.startswith("-")]
    found: dict[int, list[str]] = {}
    words = words[::-1]
    while words:
        word = words.pop()
        name, equals, value = word.partition("=")
        if not word.startswith("-") and positionals:
            found.setdefault(positionals[0], []).append(word)
            positionals = positionals[arguments[positionals[0]].option("nargs") in (None, "?") :]
        elif not word.startswith("-") or name not in options or arguments[options[name]].option("nargs") is not None:
            return None
        elif arguments[options[name]].option("action") in (None, "store", "append"):
            found[options[name]] = [value if equals or not words else words.pop()]
        else:
            found[options[name]] = []
    return None if any(index in found for index in positionals[:1]) and positionals[1:] else found


def _destination(argument: Call) -> str:
    names = sorted(map(text_of, argument.arguments), key=lambda name: not name.startswith("--"))
    return text_of(argument.option("dest") or next(iter(names), "").lstrip("-").replace("-", "_"))


def _converted(argument: Call, value: Value) -> Value:
    convert = argument.option("type")
    if isinstance(value, Items):
        return Items(_converted(argument, one) for one in value.values)
    if not is_callable(convert) or value is None or isinstance(value, int | Path):
        return value
    return calls.invoke(argument.machine, convert, [value])
