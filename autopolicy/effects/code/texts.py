"""Computing with text and with paths."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from autopolicy.effects import holes
from autopolicy.effects.code import calls, collections, members
from autopolicy.effects.code.machine import Machine
from autopolicy.effects.code.values import (
    Items,
    Path,
    Table,
    Value,
    items_of,
    joined,
    known_text,
    text_of,
    unknown_from,
)
from autopolicy.facts import paths
from autopolicy.syntax.errors import MAX_COMMAND_BYTES

if TYPE_CHECKING:
    from autopolicy.effects.code.calls import Call

_UNCHANGED = frozenset("encode decode toString read text valueOf".split())
# Each of Python's methods that we apply, with JavaScript's name for it.
_PYTHON_NAMES = {
    **{name: name for name in "strip lstrip rstrip lower upper replace removeprefix removesuffix".split()},
    **{name: name for name in "split rsplit splitlines partition rpartition startswith endswith".split()},
    "trim": "strip",
    "trimEnd": "rstrip",
    "trimStart": "lstrip",
    "toLowerCase": "lower",
    "toUpperCase": "upper",
    "replaceAll": "replace",
    "startsWith": "startswith",
    "endsWith": "endswith",
    "includes": "__contains__",
}
_QUESTIONS = frozenset("startswith endswith startsWith endsWith includes count find rfind index indexOf".split())
_PERCENT_FIELD = re.compile(r"%(?:\((\w+)\))?([-#0 +.\d]*)([a-zA-Z%])")
_BRACE_FIELD = re.compile(r"\{\{|\}\}|\{(\w*)([^{}]*)\}")


def call_method(call: Call) -> Value:
    text, name = text_of(call.receiver), call.name
    if name in _UNCHANGED and not any(
        isinstance(one, str) and re.search("64|hex|rot|escape", one) for one in call.values
    ):
        return text
    if name == "join" and call.machine.is_python:
        return collections.join(text, items_of(call.get(0)))
    if name == "format" and holes.is_known(text):
        return _brace_format(call, text)
    if name in ("slice", "substring"):
        return sliced(text, call.get(0), call.get(1), None)
    if name == "concat":
        return joined([text, *map(text_of, call.arguments)])
    arguments = [tuple(one.values) if isinstance(one, Items) and one.is_exact else one for one in call.arguments]
    if name in _PYTHON_NAMES and not call.keywords and all(map(_is_literal, arguments)):
        if name == "replace" and not call.machine.is_python:
            arguments = [*arguments[:2], 1]
        result = _applied(call.machine, text, _PYTHON_NAMES[name], arguments)
        if result is not None:
            return result
    return holes.NUMBER if name in _QUESTIONS else calls.call_unknown(call)


def _is_literal(value: object) -> bool:
    if isinstance(value, tuple):
        return not isinstance(value, Path) and all(map(_is_literal, value))
    return isinstance(value, int) or (isinstance(value, str) and holes.is_known(value))


def _applied(machine: Machine, text: str, name: str, arguments: list[Value | tuple[Value, ...]]) -> Value:
    def apply(known: str) -> object:
        if (
            name == "replace"
            and arguments[1:]
            and known.count(str(arguments[0])) * len(str(arguments[1])) > MAX_COMMAND_BYTES
        ):
            return None
        try:
            return getattr(known, name)(*arguments)
        except (TypeError, ValueError):
            return None

    machine.count(len(text) >> 10)
    if holes.is_plain(text) and (holes.is_known(text) or name not in ("startswith", "endswith", "__contains__")):
        result = apply(text)
        if isinstance(result, list | tuple):
            return machine.new_items(result) if len(result) < 1000 else None
        return result if isinstance(result, str | int) else None
    if name == "split" and holes.without_holes(text).strip():  # a command with unknown words
        return machine.new_items(words) if isinstance(words := apply(text), list) else None
    if name in ("strip", "rstrip", "lstrip", "replace") and len(text) == 1 and holes.taint_of(text) & holes.LAZY:
        return machine.base.trace.sources.changed(
            text, lambda known: new if isinstance(new := apply(known), str) else None
        )
    if name in ("strip", "rstrip", "lstrip") and isinstance(result := apply(text), str):
        return result
    return None


def _brace_format(call: Call, template: str) -> Value:
    positions = iter(range(len(template)))

    def fill(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0][0]
        key = found[1][:9] if found[1].isdigit() else found[1] or str(next(positions))
        value = call.get(int(key)) if key.isdecimal() else call.get(len(call.arguments), key)
        return _field(value, is_bare=not found[2])

    return _filled(_BRACE_FIELD, template, fill)


def percent_format(machine: Machine, template: str, values: Value) -> Value:
    if not holes.is_known(template):
        return unknown_from(template, values)

    def format_with(chosen: list[Value]) -> str:
        def fill(found: re.Match[str]) -> str:
            if found[3] == "%":
                return "%"
            if found[1] and isinstance(values, Table):
                return text_of(members.item(machine, values, found[1]))
            value = chosen.pop(0) if chosen else unknown_from(values)
            return holes.NUMBER if found[3] in "dfx" else _field(value, is_bare=found[0] == "%s")

        return _filled(_PERCENT_FIELD, template, fill)

    given = collections.listed(values) if isinstance(values, Items) else [values]
    return calls.spread(given, lambda chosen: format_with(list(chosen)))


def _field(value: Value, *, is_bare: bool) -> str:
    return (
        text_of(value)
        if is_bare
        else holes.NUMBER
        if isinstance(value, int) or value == holes.NUMBER
        else unknown_from(value)
    )


def _filled(pattern: re.Pattern[str], template: str, fill: Callable[[re.Match[str]], str]) -> str:
    parts, position = [], 0
    for found in pattern.finditer(template):
        parts += [template[position : found.start()], fill(found)]
        position = found.end()
    return joined([*parts, template[position:]])


def sliced(value: Value, start: Value, stop: Value, step: Value) -> Value:
    is_known = all(bound is None or isinstance(bound, int) for bound in (start, stop, step)) and step != 0
    span = slice(*(bound if isinstance(bound, int) else None for bound in (start, stop, step)))
    if isinstance(value, Items):
        if is_known and value.is_exact:
            return Items(value.values[span])
        part = Items(value.values, sure=False)
        part.scrambled = True
        return part
    if is_known and (text := known_text(value)) is not None:
        return text[span]
    return holes.NUMBER if text_of(value) == holes.NUMBER else unknown_from(value)


def shell_quoted(value: Value) -> str:
    words = value.values if isinstance(value, Items) else [value]
    return joined(("'" + text_of(word).replace("'", "'\\''") + "'" for word in words), " ")


def join_path(*parts: str) -> str:
    """As Python joins them: an absolute part starts afresh."""
    kept: list[str] = []
    for part in filter(None, parts):
        kept = [part] if paths.is_absolute(part) or paths.has_drive(part) else [*kept, part]
    return joined([part.removesuffix("/") for part in kept[:-1]] + kept[-1:], "/")


def normalised(text: str) -> str:
    return posixpath.normpath(text) if holes.is_plain(text) and text else text


def folder_of(text: str) -> str:
    return posixpath.dirname(text) if holes.is_plain(posixpath.basename(text)) else holes.derived(text)


def name_of(text: str) -> str:
    name = posixpath.basename(text)
    if holes.taint_of(name) & holes.FLOWING & ~holes.LOCAL:
        return holes.derived(name)
    # Whatever it is called, it has no slash.
    return name if holes.is_plain(name) else holes.NUMBER + holes.without_holes(holes.HOLE.split(name)[-1])


def part_of_path(path: Path, name: str) -> Value:
    """An attribute of a path object, or None."""
    text = path.text.rstrip("/") or path.text
    if name == "parent":
        return Path(folder_of(text) or ".")
    if name == "parents":
        found: list[Value] = []
        while holes.is_plain(text) and text not in ("/", "."):
            found.append(Path(text := folder_of(text) or "."))
        return Items(found) if holes.is_plain(text) else Items([*found, Path(text)], sure=False)
    if name == "parts":
        return Items(
            ["/"] * text.startswith("/") + [part for part in text.split("/") if part not in ("", ".")],
            sure=holes.is_known(text),
        )
    stem, suffix = posixpath.splitext(name_of(text))
    return {
        "name": stem + suffix,
        "stem": stem,
        "suffix": suffix or ("" if holes.is_known(stem) else holes.NUMBER),
    }.get(name)
