"""Edits a host's JSON settings in place: every byte that is not ours stays, and `remove` undoes `set` exactly."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from autopolicy.hosts.wiring import jsonc
from autopolicy.hosts.wiring.plan import Change, WiringError
from autopolicy.hosts.wiring.text_file import TextFile

Keys: TypeAlias = Sequence[str | int]


class JsonFile:
    """A file that holds one object. If it is absent or blank, that is an empty one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = TextFile(path)
        self._empty = "{}" + self._file.newline
        self._text = self._file.text
        self.is_blank = jsonc.skip(self._text, 0) == len(self._text)
        if self.is_blank:
            ends_in_comment = self._text.rstrip(" \t")[-1:] not in "\r\n"
            self._text += self._file.newline * ends_in_comment + self._empty
        self._unedited = self._text
        try:
            self._root = jsonc.parse(self._text)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            raise WiringError(f"{path} is not valid JSON: {error.msg} ({place}). Fix it and try again.") from None
        except RecursionError:
            raise WiringError(f"{path} is nested too deeply.") from None
        self._container((), dict)
        self._step = self._indent_at(self._root.entries[0].start) if self._root.entries else "  "

    @property
    def text(self) -> str:
        return self._text

    def require_plain(self, host: str, *, bom: bool) -> None:
        """For a host that ignores the whole file, and our hook with it, unless it is plain JSON. `bom` permits one."""
        if cause := self.irregularity(bom=bom, comments=False):
            raise WiringError(f"{self.path} has {cause}, so {host} ignores the whole file. Remove that and try again.")

    def irregularity(self, *, bom: bool, comments: bool) -> str | None:
        """What the file has beyond plain JSON, other than the extras that are permitted."""
        if not comments:
            try:
                json.loads(self._text)
            except json.JSONDecodeError as error:
                return f"a comment or a trailing comma (line {error.lineno})"
        elif (comma := jsonc.trailing_comma(self._root)) is not None:
            line = self._text.count(self._file.newline, 0, comma) + 1
            return f"a trailing comma (line {line})"
        return "a byte order mark" if self._file.bom and not bom else None

    def get(self, keys: Keys) -> object:
        """None if nothing is there."""
        node = self._find(keys)
        return node.value if node else None

    def has(self, keys: Keys) -> bool:
        return self._find(keys) is not None

    def items(self, keys: Keys) -> list[object]:
        """The array at `keys`, which may be absent but nothing else."""
        return [entry.node.value for entry in self._container(keys, list).entries] if self._find(keys) else []

    def set(self, keys: Keys, value: object, *, first: bool = False) -> None:
        """Replaces a value, or adds a member (last, or else `first`) and the objects that lead to it."""
        if node := self._find(keys):
            if node.value != value:
                self._splice(node.start, node.end, self._render(value, self._indent_at(node.start), self._step))
        elif self._find(keys[:-1]):
            self._add(self._container(keys[:-1], dict), json.dumps(keys[-1], ensure_ascii=False) + ": ", value, first)
        else:
            self.set(keys[:-1], {keys[-1]: value})

    def append(self, keys: Keys, value: object) -> None:
        if self._find(keys):
            self._add(self._container(keys, list), "", value, first=False)
        else:
            self.set(keys, [value])

    def remove(self, keys: Keys) -> None:
        """Removes a member or an item, if it is there, and the containers that this leaves with nothing inside."""
        parent = self._find(keys[:-1])
        if parent is None or (index := _index(parent, keys[-1])) is None:
            return
        entry = parent.entries[index]
        start = entry.start
        if space := re.search(r"(?:\r\n|\n|\r)?[ \t]*\Z", self._text[max(0, start - 200) : start]):
            end = entry.node.end if entry.comma is None else entry.comma + 1
            line_goes_on = self._text[end:].lstrip(" \t")[:1] not in "\r\n"
            start -= 0 if line_goes_on and space[0].strip(" \t") else len(space[0])
        cuts = [(start, entry.node.end)]
        if entry.comma is not None:
            cuts.insert(0, (entry.comma, entry.comma + 1))
        elif index and (comma := parent.entries[index - 1].comma):
            cuts.append((comma, comma + 1))
        for cut_start, cut_end in cuts:
            self._text = self._text[:cut_start] + self._text[cut_end:]
        self._root = jsonc.parse(self._text)
        self._prune(keys[:-1])

    def change(self) -> Change:
        if self._text != self._unedited:
            emptied = self._text == self._empty and not self.path.is_symlink()
            self._file.text = "" if emptied else self._text
        return self._file.change()

    def _find(self, keys: Keys) -> jsonc.Node | None:
        node = self._root
        for key in keys:
            if (index := _index(node, key)) is None:
                return None
            node = node.entries[index].node
        return node

    def _container(self, keys: Keys, kind: type) -> jsonc.Node:
        node = self._find(keys)
        if node is None or not isinstance(node.value, kind):
            name = f'"{".".join(map(str, keys))}"' if keys else "the top level"
            raise WiringError(f"In {self.path}, {name} must be {'an object' if kind is dict else 'an array'}.")
        return node

    def _prune(self, keys: Keys) -> None:
        node = self._find(keys)
        if node and not self._text[node.start + 1 : node.end - 1].strip():
            self._splice(node.start + 1, node.end - 1, "")
            if keys:
                self.remove(keys)

    def _add(self, parent: jsonc.Node, label: str, value: object, first: bool) -> None:
        newline, outer = self._file.newline, self._indent_at(parent.start)
        inside = self._text[parent.start + 1 : parent.end - 1]
        if parent.entries and not re.search(r"[\r\n]", self._text[parent.start : parent.entries[0].start]):
            entry = " " + label + self._render(value, "", "")
        else:
            indent = self._indent_at(parent.entries[0].start) if parent.entries else outer + self._step
            entry = newline + indent + label + self._render(value, indent, self._step)
        if not inside.strip():
            self._splice(parent.start + 1, parent.end - 1, entry + newline + outer)
        elif first or not parent.entries:
            self._splice(parent.start + 1, parent.start + 1, entry + "," * bool(parent.entries))
        else:
            self._add_after(parent.entries[-1], parent.end - 1, entry)

    def _add_after(self, last: jsonc.Entry, closer: int, entry: str) -> None:
        """Goes after the comments that follow the last entry, so that they stay beside it."""
        end = len(self._text[:closer].rstrip(" \t\r\n"))
        tail = self._text[last.node.end : end]
        if "//" in tail and entry.startswith(" "):
            entry = self._file.newline + entry
        self._splice(last.node.end, end, f",{tail}{entry}" if last.comma is None else f"{tail}{entry},")

    def _render(self, value: object, indent: str, step: str) -> str:
        return json.dumps(value, indent=step or None, ensure_ascii=False).replace("\n", self._file.newline + indent)

    def _indent_at(self, position: int) -> str:
        line = self._text[max(self._text.rfind(end, 0, position) for end in "\r\n") + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _splice(self, start: int, end: int, text: str) -> None:
        self._text = self._text[:start] + text + self._text[end:]
        self._root = jsonc.parse(self._text)


def _index(parent: jsonc.Node, key: str | int) -> int | None:
    """Of two members with one name, the hosts' parsers take the last."""
    return next((index for index in reversed(range(len(parent.entries))) if parent.entries[index].key == key), None)
