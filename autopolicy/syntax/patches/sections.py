"""Cutting a diff into one section for each file, with its names still as written."""

from __future__ import annotations

import re

_HEADER = re.compile(
    r"(?s)(diff --git|---|\+\+\+|\*\*\*|rename (?:from|to|old|new)|copy (?:from|to)|index"
    r"|(?:old|new|new file|deleted file) mode|Index:)(?:(?<=:) ?|[ \t])(.*)"
)
_HUNK = re.compile(r"@@ -(\d{1,18})(?:,(\d{1,18}))? ?\+(\d{1,18})(?:,(\d{1,18}))? ?@")
# GNU patch also takes context diffs, normal diffs and ed scripts.
_OTHER_HUNK = re.compile(r"\*{8}|[\d,]*+(?:[acdi][\d,]*+|s/\.//)[ \t\r]*+$")
_ED_COMMAND = re.compile(r"[\d,]*+(?:[acdi]|s/\.//)[ \t\r]*+$")
_CONTEXT_RANGE = re.compile(r"(\*\*\*|---) (\d[\d,]*+) (?:\*{4}|-{4})")
_QUOTED_BY_MAIL = re.compile(r"(?:- )+(?=--- )")
_SYNONYMS = {"rename old": "rename from", "rename new": "rename to"}
_STARTS_SECTION = ("---", "+++", "***", "Index:")


class Section:
    __slots__ = ("added", "empty_after", "empty_before", "exact", "for_ed", "headers", "hunks", "removed")

    def __init__(self) -> None:
        self.headers: dict[str, list[str]] = {}
        self.hunks = 0
        self.added: list[str] = []
        self.removed: list[str] = []
        self.exact = True  # `added` and `removed` are all that changes
        self.for_ed = False
        self.empty_before = False
        self.empty_after = False

    @property
    def is_git(self) -> bool:
        return "diff --git" in self.headers

    def values(self, *headers: str) -> list[str]:
        return [value for header in headers for value in self.headers.get(header, ())]


def split_sections(text: str, *, gnu: bool, trust_counts: bool = True) -> list[Section]:
    """The lines of a hunk whose counts are right are content. Any other line that looks like a header is one."""
    lines = text.removeprefix("\ufeff").removesuffix("\n").split("\n")
    sections = [Section()]
    index = scanned = 0
    while index < len(lines):
        written, section = lines[index], sections[-1]
        line = written.lstrip(" \tX") if gnu else written
        index += 1
        if line.startswith("@@ -"):
            section.hunks += 1
            is_sound = False
            if index > scanned:  # No line is read as content twice, which keeps this linear.
                scanned, is_sound = _read_hunk(section, line, lines, index, len(written) - len(line))
            if is_sound and trust_counts:
                index = scanned
            else:
                section.exact = False
        elif gnu and (bounds := _CONTEXT_RANGE.match(line)):
            section.empty_before |= bounds.groups() == ("***", "0")
            section.empty_after |= bounds.groups() == ("---", "0")
        elif (gnu and _OTHER_HUNK.match(line)) or line.startswith(("GIT binary patch", "Binary files ")):
            section.hunks += 1
            section.exact = False
            section.for_ed |= gnu and _ED_COMMAND.match(line) is not None
        elif match := _HEADER.match(line, quoting.end() if gnu and (quoting := _QUOTED_BY_MAIL.match(line)) else 0):
            _add_header(sections, _SYNONYMS.get(match[1], match[1]), match[2])
    return [section for section in sections if section.is_git or section.hunks]


def _add_header(sections: list[Section], header: str, value: str) -> None:
    if header == "diff --git" or (sections[-1].hunks and header in _STARTS_SECTION):
        sections.append(Section())
    sections[-1].headers.setdefault(header, []).append(value)


def _read_hunk(section: Section, header: str, lines: list[str], start: int, indent: int) -> tuple[int, bool]:
    """Record a hunk's changes. Return the index after it, and whether its counts are right."""
    match = _HUNK.match(header)
    if not match:
        return start, False
    old, new = int(match[2] or 1), int(match[4] or 1)
    section.empty_before = section.hunks == 1 and int(match[1]) == old == 0
    index, mark = start, ""
    while index < len(lines):
        line = lines[index][indent:]
        if lines[index][:indent].strip(" \tX"):
            break
        if line.startswith("\\"):
            _drop_newline(section.added if mark == "+" else section.removed if mark == "-" else [])
        elif (old > 0 or new > 0) and (line[:1] in " +-" or line == "\r"):
            mark = line[:1]
            old, new = old - (mark != "+"), new - (mark != "-")
            if mark in ("+", "-"):
                (section.added if mark == "+" else section.removed).append(line[1:] + "\n")
        else:
            break
        index += 1
    return index, old == new == 0


def _drop_newline(lines: list[str]) -> None:
    if lines:
        lines[-1] = lines[-1].removesuffix("\n")
