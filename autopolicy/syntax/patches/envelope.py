"""The `*** Begin Patch` envelope that `apply_patch` takes."""

from __future__ import annotations

import re
from typing import NamedTuple

from autopolicy.syntax.patches.targets import Operation, Target

# Unicode's White_Space, which is what Rust trims. Python's `strip()` takes more.
_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_HEADER = re.compile(r"(?s)\*\*\* (Add File|Delete File|Update File|Move to|Environment ID): (.+)")
_LOOSE_HEADER = r"(?is)[\s\ufeff]*+\*{3}\s*+(add file|delete file|update file|move to|environment id)\s*+: ?(.+)"
_WRAPPERS = ("<<EOF", "<<'EOF'", '<<"EOF"')


class Envelope(NamedTuple):
    targets: tuple[Target, ...]
    well_formed: bool
    environment: str | None  # if it names one, the paths may not be on this machine


class _Entry(NamedTuple):
    header: str  # in lower case
    value: str
    lines: list[str]


def parse_envelope(text: str) -> Envelope:
    """Read a sound envelope as Codex does. In any other text, whatever looks like a header counts."""
    lines = [line.removesuffix("\r") for line in text.strip(_SPACE).split("\n")]
    entries = _strict_entries(lines)
    well_formed = entries is not None
    if entries is None:
        other_lines = text.splitlines()
        entries = _loose_entries(lines) + (_loose_entries(other_lines) if len(other_lines) != len(lines) else [])
    environment = next((entry.value.strip() for entry in entries if entry.header == "environment id"), None)
    return Envelope(tuple(_targets(entries)), well_formed, environment)


def _strict_entries(lines: list[str]) -> list[_Entry] | None:
    if lines[0] in _WRAPPERS and lines[-1].endswith("EOF"):
        lines = lines[1:-1]
    if len(lines) < 2 or (lines[0].strip(_SPACE), lines[-1].strip(_SPACE)) != ("*** Begin Patch", "*** End Patch"):
        return None
    entries: list[_Entry] = []
    current = ""
    for line in lines[1:-1]:
        in_update = current in ("update file", "move to")
        # In an update, a line that starts with a space is context. Anywhere else, an indented header is real.
        if match := _HEADER.fullmatch(line if in_update else line.lstrip(_SPACE)):
            header = match[1].lower()
            if header == "move to" and (current != "update file" or entries[-1].lines):
                return None
            current = header
            entries.append(_Entry(header, match[2], []))
        elif _is_chunk_line(line) if in_update else current == "add file" and line.startswith("+"):
            entries[-1].lines.append(line)
        else:
            return None
    return entries


def _is_chunk_line(line: str) -> bool:
    return line[:1] in " +-" or line.startswith("@@") or line.rstrip(_SPACE) == "*** End of File"


def _loose_entries(lines: list[str]) -> list[_Entry]:
    entries: list[_Entry] = []
    pattern = re.compile(_LOOSE_HEADER)
    for line in lines:
        if match := pattern.fullmatch(line):
            entries.append(_Entry(match[1].casefold(), match[2], []))
        elif entries:
            entries[-1].lines.append(line)
    return entries


def _targets(entries: list[_Entry]) -> list[Target]:
    targets: list[Target] = []
    updated: list[str] = []
    for header, value, lines in entries:
        paths = _spellings(value, keep_trailing=header == "move to")
        added, removed = _marked(lines, "+"), _marked(lines, "-")
        if header == "delete file":
            targets += [Target(Operation.DELETE, path) for path in paths]
        elif header == "update file":
            updated = paths
            targets += [Target(Operation.UPDATE, path, text=added, removed=removed) for path in paths]
        elif header == "move to" and updated:
            targets += [Target(Operation.MOVE, path, source, added) for source in updated for path in paths]
        elif header != "environment id":
            targets += [Target(Operation.ADD, path, text=added) for path in paths]
    return targets


def _spellings(value: str, *, keep_trailing: bool) -> list[str]:
    """Codex trims the right side only, and older versions leave a move's destination whole. Other hosts trim both."""
    spellings = (value.rstrip(_SPACE), value.strip(_SPACE + "\ufeff"), value if keep_trailing else "")
    return [path for path in dict.fromkeys(spellings) if path]


def _marked(lines: list[str], mark: str) -> str:
    return "".join([line[1:] + "\n" for line in lines if line.startswith(mark)])
