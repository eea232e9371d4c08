"""Matching arguments to parameters: by any start of a name, by alias, or by position."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from autopolicy.effects.powershell import values
from autopolicy.effects.powershell.values import Value

_PARAMETER = re.compile(r"-([A-Za-z_][\w-]*)(?::(.*))?", re.DOTALL)


class Argument(NamedTuple):
    name: str | None  # a parameter, without its dash
    value: Value | None  # None for a parameter with no colon
    is_bare: bool = False


class Signature(NamedTuple):
    names: Mapping[str, str]  # each name and alias in lower case, to the parameter's own name
    switches: frozenset[str]
    positions: tuple[str, ...]


def signature(specification: str) -> Signature:
    """From words such as `Path@ LiteralPath|LP Force!`, where `@` takes a position and `!` marks a switch."""
    names, switches, positions = dict[str, str](), set[str](), list[str]()
    for word in specification.split():
        name, *aliases = word.rstrip("@!").split("|")
        names |= {spelling.lower(): name for spelling in (name, *aliases)}
        switches |= {name} if word.endswith("!") else set()
        positions += [name] * word.endswith("@")
    return Signature(names, frozenset(switches), tuple(positions))


COMMON = signature(
    "Verbose|vb! Debug|db! ErrorAction|ea WarningAction|wa InformationAction|infa ProgressAction|proga "
    "ErrorVariable|ev WarningVariable|wv InformationVariable|iv OutVariable|ov OutBuffer|ob PipelineVariable|pv "
    "WhatIf|wi! Confirm|cf!"
)


class Bound(NamedTuple):
    named: dict[str, Value]
    rest: list[Value]  # positional arguments that no parameter took
    strange: list[str]  # names that fit no parameter, or several


def full_name(name: str, own: Signature) -> str | None:
    lowered = name.lower()
    if exact := own.names.get(lowered) or COMMON.names.get(lowered):
        return exact
    for names in (own.names, COMMON.names):  # A command's own parameter wins over a common one.
        if candidates := {full for spelling, full in names.items() if spelling.startswith(lowered)}:
            return candidates.pop() if len(candidates) == 1 else None
    return None


def bind(own: Signature, arguments: Sequence[Argument], *, keeps_strange: bool = False) -> Bound:
    """With `keeps_strange`, an unknown name is passed on as text, as it is to a function's `$args`."""
    bound, position, loose = Bound({}, [], []), 0, list[Value]()
    while position < len(arguments):
        name, value, is_bare = arguments[position]
        position += 1
        if name is None and is_bare and value == ("--",):
            loose += [words_of(argument) for argument in arguments[position:]]
            break
        if name is None:
            loose.append(value or ())
            continue
        full = full_name(name, own)
        if full is None or (keeps_strange and full.lower() not in own.names):
            bound.strange.append("-" + name)
            bound.rest.append((("-" + name,) if keeps_strange else ()) + (value or ()))
            if value is None and keeps_strange and position < len(arguments) and arguments[position].name is None:
                bound.rest.append(arguments[position].value or ())
                position += 1
            continue
        is_switch = full in own.switches or (full in COMMON.switches and full.lower() not in own.names)
        if value is None and not is_switch and position < len(arguments):
            value, position = words_of(arguments[position]), position + 1
        bound.named[full] = (values.TRUE,) if value is None else value
    taken = {"Path", "FilePath"} if "LiteralPath" in bound.named else set()
    free = [name for name in own.positions if name not in bound.named and name not in taken]
    bound.named.update(zip(free, loose, strict=False))
    bound.rest[:0] = loose[len(free) :]
    return bound


def words_of(argument: Argument) -> Value:
    """As a program gets it."""
    if argument.name is None:
        return argument.value or ()
    return ("-" + argument.name + ("" if argument.value is None else ":" + ",".join(argument.value)),)


def from_words(words: Iterable[str]) -> list[Argument]:
    """Arguments that come from a command line, as those of `pwsh -File` do."""
    arguments = []
    for word in words:
        if found := _PARAMETER.fullmatch(word):
            flags: dict[str, str] = {"$true": values.TRUE, "$false": values.FALSE}
            arguments.append(Argument(found[1], None if found[2] is None else (flags.get(found[2].lower(), found[2]),)))
        else:
            arguments.append(Argument(None, (word,)))
    return arguments
