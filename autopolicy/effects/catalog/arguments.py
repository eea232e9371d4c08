"""The one argv reader."""

from __future__ import annotations

from collections.abc import Sequence

from autopolicy.effects.catalog.entry import REST_ROLES, Entry

_OFF = ("false", "no", "none", "0")


class Arguments:
    """A program's arguments, sorted into options and operands. An abbreviated option has its full name here."""

    __slots__ = ("above", "after_dashes", "name", "operands", "options", "raw", "strange")

    def __init__(self, name: str, raw: Sequence[str], above: Arguments | None = None) -> None:
        self.name = name  # as the catalog lists it, subcommands included
        self.raw = raw
        self.above = above  # the arguments before this subcommand
        self.options: list[tuple[str, str | None]] = []
        self.operands: list[str] = []
        self.after_dashes: int | None = None  # the index of the first operand after `--`
        self.strange: list[str] = []  # options that the entry does not list

    def has(self, *names: str) -> bool:
        for name, _ in self.options:  # noqa: SIM110 (a generator takes three times as long, and this is asked often)
            if name in names:
                return True
        return False

    def is_on(self, *conditions: str) -> bool:
        """A condition is `--name`, which `--name=false` does not meet, or `--name=value`. The last mention counts."""
        for condition in conditions:
            wanted, equals, wanted_value = condition.partition("=")
            for name, value in reversed(self.options):
                if name == wanted or name == "--no-" + wanted[2:]:
                    if name == wanted and (value == wanted_value if equals else value not in _OFF):
                        return True
                    break
        return False

    def values(self, *names: str) -> list[str]:
        found = []
        for name, value in self.options:
            if name in names and value is not None:
                found.append(value)
        return found

    def value(self, *names: str) -> str | None:
        """The last one given."""
        values = self.values(*names)
        return values[-1] if values else None


def read_arguments(entry: Entry, arguments: Arguments, *, stop_at_operand: bool = False) -> Arguments:
    """Fill in `arguments` from its `raw` words. With `stop_at_operand`, the first operand ends the options."""
    operands, options, roles = arguments.operands, entry.options, entry.behaviour.operands
    last_option_before = 0 if stop_at_operand else len(roles) - 1 if roles and roles[-1] in REST_ROLES else None
    words = iter(arguments.raw)
    for word in words:
        if len(word) < 2 or (word[0] != "-" and (word[0] != "+" or word[:2] not in options)):
            operands.append(word)
            if len(operands) - 1 == last_option_before:
                operands += words
        elif word == "--":
            arguments.after_dashes = len(operands)
            operands += words
        elif options.get(word, "") is None:
            arguments.options.append((word, None))
        else:
            is_long = word[1] == "-" or entry.style == "single-dash" or word.partition("=")[0] in options
            if waiting := (_read_long if is_long else _read_bundle)(entry, arguments, word):
                arguments.options.append((waiting, next(words, "")))
    return arguments


def _read_long(entry: Entry, arguments: Arguments, word: str) -> str | None:
    """The option's name, if its value is the next word."""
    name, equals, value = word.partition("=")
    if len(name) == 2 and equals and entry.style == "gnu" and name[1] != "-":
        return _read_bundle(entry, arguments, word)  # The sign belongs to the value, as in `cut -d=`.
    if name not in entry.options:
        name = _full_name(entry, name)
    if name not in entry.options:
        arguments.strange.append(name)
    elif not equals and entry.options[name] is not None and name not in entry.attached:
        return name
    arguments.options.append((name, value if equals else None))
    return None


def _full_name(entry: Entry, name: str) -> str:
    if entry.style == "single-dash":
        return name[1:] if name[1:] in entry.options else "-" + name if "-" + name in entry.options else name
    if entry.style == "gnu" and len(name) > 2:
        candidates = [option for option in entry.options if option.startswith(name)]
        if len(candidates) == 1:
            return candidates[0]
    return name


def _read_bundle(entry: Entry, arguments: Arguments, word: str) -> str | None:
    for index in range(1, len(word)):
        name = word[0] + word[index]
        if name not in entry.options:
            if word[index].isdigit() and "-NUM" in entry.options:
                continue
            arguments.strange.append(name)
        elif entry.options[name] is not None:
            rest = word[index + 1 :]
            if not rest and name not in entry.attached:
                return name
            arguments.options.append((name, (rest.removeprefix("=") if entry.style == "exact" else rest) or None))
            return None
        arguments.options.append((name, None))
    return None
