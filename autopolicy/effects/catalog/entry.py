"""One program or subcommand of the catalog, checked and ready for the argv reader."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

from autopolicy.effects.model import Deed

FILE_ROLES = frozenset(
    "read read-tree upload credential write append edit write-tree download make-folder attributes delete "
    "delete-tree output program output-tree tidy".split()
)
REST_ROLES = frozenset(
    {"command", "shell-words", "script-and-arguments", "handled"}
)  # They take all that follows, options too.
DEEDS = {deed.value: deed for deed in Deed}
ROLES = (
    FILE_ROLES
    | REST_ROLES
    | {
        "text",
        "folder",
        "url",
        "host",
        "password",
        "variable",
        "git-setting",
        "run",
        "shell",
        "script",
        "unknown",
        *DEEDS,
    }
)

_CHOICES = {
    "style": ("gnu", "exact", "single-dash"),
    "other_options": ("unknown", "harmless"),
    "other_commands": ("unknown", "verbs", "operands", "changes"),
    "prints": ("derived", "input", "lines", "names", "nothing", "decoded", "downloaded", "secret", "environment"),
    "local": ("", "tool", "launcher"),
}
_BEHAVIOUR_KEYS = frozenset({"operands", "does", "prints", "handler"})
_KEYS = _BEHAVIOUR_KEYS | {
    *_CHOICES,
    "nouns",
    "switches",
    "options",
    "attached",
    "when",
    "commands",
    "suspect",
    "examples",
}


class Behaviour(NamedTuple):
    operands: tuple[str, ...] = ("text",)
    repeated: int | None = 0  # the index of the role that takes any number of operands
    does: tuple[Deed, ...] = ()
    prints: str = "derived"
    handler: str = ""


class Entry(NamedTuple):
    behaviour: Behaviour
    options: Mapping[str, str | None]  # a name, to its value's role; None for a switch
    attached: frozenset[str]  # options whose value is optional, and so never the next argument
    when: tuple[tuple[tuple[str, ...], Mapping[str, Any]], ...]
    commands: Mapping[str, Behaviour]
    style: str
    open_options: bool
    other_commands: str
    local: str
    suspect: bool
    nouns: tuple[str, ...]  # first words that are no verbs in this program, such as `run` in gcloud
    has_subcommands: bool = False  # The catalog sets it, as they may have tables of their own.


def names_in(header: str) -> list[str]:
    """`npm install|i` names `npm install` and `npm i`."""
    if "|" not in header:
        return [header]
    return [" ".join(words) for words in product(*(word.split("|") for word in header.split()))]


def check_entry(header: str, table: Mapping[str, object]) -> None:
    """Raise ValueError, naming the key and the fix, if a user's table is not a sound entry."""
    if not header.split() or not all(name.split() == name.split(" ") for name in names_in(header)):
        raise ValueError('the name must be words with single spaces between them, such as "tool build|b"')
    entry = compile_entry(table)
    handlers = [behaviour.handler for behaviour in (entry.behaviour, *entry.commands.values())]
    if any(handlers) or any("handler" in overrides for _, overrides in entry.when):
        raise ValueError("handler: only the built-in catalog has handlers; remove this key")


def compile_entry(table: Mapping[str, Any]) -> Entry:
    _check_keys(table, _KEYS)
    options: dict[str, str | None] = dict.fromkeys(_words(table.get("switches", ()), "switches"))
    attached = _roles_by_option(table, "attached")
    options |= _roles_by_option(table, "options") | attached
    behaviour = Behaviour(**_behaviour_fields(table))
    when = []
    for names, overrides in _table(table, "when").items():
        _check_keys(_table(table["when"], names), _BEHAVIOUR_KEYS)
        when.append((tuple(names.split()), _behaviour_fields(overrides)))
        options |= {
            name: None for name in names.split() if name.startswith("-") and name.partition("=")[0] not in options
        }
    if misspelled := [name for name in options if not name.startswith(("-", "+"))]:
        raise ValueError(f"{misspelled[0]}: an option's name starts with a dash")
    commands: dict[str, Behaviour] = {}
    for names, meaning in _table(table, "commands").items():
        fields = {"does": meaning} if isinstance(meaning, str | list) else _table(table["commands"], names)
        _check_keys(fields, _BEHAVIOUR_KEYS)
        commands |= dict.fromkeys(names.split(), Behaviour(**_behaviour_fields(fields)))
    return Entry(
        behaviour,
        options,
        frozenset(attached),
        tuple(when),
        commands,
        _choice(table, "style"),
        _choice(table, "other_options") == "harmless",
        _choice(table, "other_commands") if "other_commands" in table else "",
        _choice(table, "local"),
        table.get("suspect") is True,
        tuple(_words(table.get("nouns", ()), "nouns")),
    )


def _behaviour_fields(table: Mapping[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if "operands" in table:
        roles = _words(table["operands"], "operands")
        starred = [index for index, role in enumerate(roles) if role.endswith("...")]
        fields["repeated"] = 0 if isinstance(table["operands"], str) and len(roles) == 1 else next(iter(starred), None)
        fields["operands"] = tuple(_role(role.removesuffix("..."), "operands") for role in roles)
    if "does" in table:
        deeds = [word for word in _words(table["does"], "does") if word != "nothing"]
        if wrong := [word for word in deeds if word not in DEEDS]:
            raise ValueError(f"does: {wrong[0]!r} is not one of nothing, {', '.join(DEEDS)}")
        fields["does"] = tuple(DEEDS[word] for word in deeds)
    if "prints" in table:
        fields["prints"] = _choice(table, "prints")
    if "handler" in table:
        fields["handler"] = table["handler"]
    return fields


def _roles_by_option(table: Mapping[str, Any], key: str) -> dict[str, str]:
    return {name: _role(role, key) for names, role in _table(table, key).items() for name in names.split()}


def _role(role: object, key: str) -> str:
    if not isinstance(role, str) or role not in ROLES:
        raise ValueError(f"{key}: {role!r} is not a role; use one of {', '.join(sorted(ROLES))}")
    return role


def _words(value: object, key: str) -> list[str]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise ValueError(f"{key}: write a string or a list of strings")
    return [word for item in items for word in item.split()]


def _table(table: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    value = table.get(key, {})
    if not isinstance(value, dict):
        raise ValueError(f'{key}: write a table, such as {{ "-o --output" = ... }}')
    return value


def _choice(table: Mapping[str, Any], key: str) -> str:
    value: str = table.get(key, _CHOICES[key][0])
    if value not in _CHOICES[key]:
        raise ValueError(f"{key}: {value!r} is not one of {', '.join(filter(None, _CHOICES[key]))}")
    return value


def _check_keys(table: Mapping[str, Any], allowed: frozenset[str]) -> None:
    if unknown := sorted(table.keys() - allowed):
        raise ValueError(f"{unknown[0]}: unknown key; use one of {', '.join(sorted(allowed))}")
