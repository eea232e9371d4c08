"""Finding an entry by name. Only the headers are scanned up front; a table is parsed when it is first needed."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from autopolicy.effects.catalog.entry import Entry, compile_entry, names_in
from autopolicy.lazy_pattern import lazy_pattern

_MAX_NAME = 255  # of a file
_VERSION_SUFFIX = lazy_pattern(r"-?\d[\d.]*t?$")
# Homebrew's GNU tools, LLVM's, and those of a cross toolchain.
_PREFIX = (
    r"^(?:g(?=(?:base64|basename|cat|ch(?:mod|own)|cp|cut|date|dd|dirname|du|echo|env|head|install|ln|ls|md5sum|mkdir"
    r"|mktemp|mv|printf|readlink|realpath|rm|rmdir|seq|sha\d+sum|shred|shuf|sleep|sort|split|stat|tac|tail|tee|touch|tr"
    r"|truncate|uniq|wc|xargs)$)|llvm-|\w+(?:-\w+){0,2}-(?:gnu|musl|eabi|elf|mingw32)\w*-)"
)


def family_files() -> list[str]:
    folder = os.path.dirname(__file__)
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(".toml")]


@cache
def _sections() -> dict[str, str]:
    """Each built-in name, to the text of its table."""
    sections = {}
    for path in family_files():
        with open(path, encoding="utf-8") as file:
            for section in ("\n" + file.read()).split("\n[")[1:]:
                header, _, body = section.partition("]\n")
                sections.update(dict.fromkeys(names_in(header.strip('"')), body))
    return sections


@cache
def _built_in(body: str) -> Entry:
    import tomllib

    # Examples come last in a table, and only the tests read them.
    return compile_entry(tomllib.loads(("\n" + body).partition("\nexamples.")[0]))


@cache
def _built_in_parents() -> frozenset[str]:
    return frozenset(name.rpartition(" ")[0] for name in _sections() if " " in name)


class Catalog:
    """The built-in entries, and a user's own for the names that those leave free."""

    def __init__(self, extra: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        self._extra = {
            name: compile_entry(table) for header, table in (extra or {}).items() for name in names_in(header)
        }
        self._extra_parents = {name.rpartition(" ")[0] for name in self._extra}
        for parent in self._extra_parents - {""}:
            self._extra.setdefault(parent, compile_entry({}))
        self._loaded: dict[str, Entry] = {}

    def entry(self, name: str) -> Entry | None:
        entry = self._loaded.get(name)
        if entry is None:
            body = _sections().get(name)
            entry = self._extra.get(name) if body is None else _built_in(body)
            if entry is not None:
                has_subcommands = bool(entry.commands or entry.other_commands or self.has_tables_below(name))
                entry = self._loaded[name] = entry._replace(has_subcommands=has_subcommands)
        return entry

    def program_name(self, name: str) -> str | None:
        """The name under which a program is listed: `python` for `python3.12`, `rm` for `grm`."""
        if " " in name:
            return None
        if name in self._loaded or name in _sections() or name in self._extra:
            return name
        if len(name) > _MAX_NAME or (name.isalpha() and name[0] != "g"):  # It has no version and no prefix.
            return None
        stem = _VERSION_SUFFIX.sub("", name)
        listed = next((other for other in (stem, name.partition(".")[0] + ".*") if other in _sections()), None)
        return listed or next((bare for one in (name, stem) if (bare := re.sub(_PREFIX, "", one)) in _sections()), None)

    def has_tables_below(self, name: str) -> bool:
        return name in _built_in_parents() or name in self._extra_parents

    def names(self) -> list[str]:
        return [*_sections(), *self._extra]
