"""Reading a makefile into variables and rules."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from autopolicy.effects import globs, holes, locate
from autopolicy.effects.model import Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs import tasks
from autopolicy.effects.programs.make_variables import Variables, split_outside_references

_MAX_FILES = 64
_LINE = re.compile(r"(?:[^\n\\]|\\.?)+", re.DOTALL)
_CONTINUATION = re.compile(r"(?:(?<!\s)\s*+)?\\\n\s*")
_COMMENT = re.compile(r"(?<!\\)#.*", re.DOTALL)
_ASSIGNMENT = re.compile(
    r"((?:(?:export|override|private)\s+)*)((?:[^\s:=#$]|\$[({][^=]*?[)}])+?)\s*(:{1,3}=|[?+!]?=)\s*(.*)", re.DOTALL
)
_DEFINE = re.compile(r"(?:(?:export|override)\s+)*define\s+([^\s:=+?]+)")
_CONDITION = re.compile(r"(else\s+)?(ifn?eq|ifn?def)\b\s*(.*)", re.DOTALL)


class Rule(NamedTuple):
    prerequisites: list[str]
    recipe: list[str]  # its lines, before expansion
    file: str
    pattern: str = ""  # of a static pattern rule


class Makefile:
    """`guesses` holds the outcome of each condition that cannot be worked out. New ones are added to it as true."""

    def __init__(self, process: Process, overrides: Mapping[str, str], guesses: dict[str, bool]) -> None:
        self.process = process
        self.variables = Variables(process, overrides, self.parse)
        self.rules: dict[str, list[Rule]] = {}
        self.target_variables: dict[str, list[tuple[str, str, str]]] = {}
        self.exported: set[str] = set(overrides)
        self.files: list[str] = []
        self._guesses = guesses
        self._file = ""

    def read(self, path: str, texts: list[str]) -> None:
        before, script = self._file, self.process.origin.script
        self._file, self.process.origin = path, self.process.origin._replace(script=path)
        self.files.append(path)
        self.variables.values["MAKEFILE_LIST"] = " ".join(self.files)
        for text in texts:
            if ".RECIPEPREFIX" in text or not holes.is_plain(text):
                self.process.unknown(Gap.CODE, f"the recipes in {path}")
            self.parse(text)
        self._file, self.process.origin = before, self.process.origin._replace(script=script or path)

    def parse(self, text: str) -> None:
        lines = iter(_LINE.findall(text))
        recipe: list[str] | None = None
        branches: list[bool | None] = []  # True while taken, False until taken, None once past
        for line in lines:
            is_active = all(branches)
            if line[0] == "\t" and recipe is not None:
                recipe += [line[1:]] * is_active
                continue
            statement = _CONTINUATION.sub(" ", _COMMENT.sub("", line)).strip()
            if not statement or self._follow_condition(statement, branches):
                continue
            if define := _DEFINE.match(statement):
                body = "\n".join(_until_endef(lines))
                if is_active:
                    self.variables.values[define[1]] = body
            elif is_active:
                recipe = self._statement(statement, line)

    def _follow_condition(self, statement: str, branches: list[bool | None]) -> bool:
        """False if the statement is no part of a conditional."""
        condition = _CONDITION.match(statement)
        if condition and not condition[1]:
            branches.append(self._holds(condition[2], condition[3]) if all(branches) else None)
        elif branches and (condition or statement == "else"):
            is_open = branches[-1] is False
            branches[-1] = (not condition or self._holds(condition[2], condition[3])) if is_open else None
        elif branches and statement == "endif":
            branches.pop()
        else:
            return False
        return True

    def _holds(self, keyword: str, text: str) -> bool:
        variables = self.variables
        if keyword.endswith("def"):
            sides = [variables.expand(f"$({text})") if not variables.raw(text) else variables.raw(text) or "", ""]
        else:
            parts = (
                split_outside_references(text[1:-1], ",", 1)
                if text[:1] == "("
                else re.findall(r"[\"'](.*?)[\"']", text)
            )
            sides = [variables.expand(part).strip() for part in parts]
        if len(sides) == 2 and holes.is_known("".join(sides)):
            is_equal = sides[0] == sides[1]
        else:
            is_equal = self._guesses.setdefault(text, True)
        return is_equal == (keyword in ("ifeq", "ifndef"))

    def _statement(self, statement: str, line: str) -> list[str] | None:
        """The recipe that the next lines add to, if this starts a rule."""
        keyword, _, rest = statement.replace("\t", " ").partition(" ")
        if assignment := _ASSIGNMENT.fullmatch(statement):
            name = self.variables.expand(assignment[2])
            if "override" in assignment[1]:
                self.variables.overrides.pop(name, None)
            if "export" in assignment[1]:
                self.exported.add(name)
            self.variables.assign(name, assignment[3], assignment[4].replace("\\#", "#"))
        elif keyword in ("include", "-include", "sinclude"):
            for pattern in self.variables.expand(rest).split():
                self._include(pattern, is_needed=keyword == "include")
        elif keyword == "export":
            self.exported.update(self.variables.expand(rest).split())
        elif len(halves := split_outside_references(statement, ":", 1)) == 2:
            return self._rule(halves[0].removesuffix("&"), halves[1].removeprefix(":"), line)
        elif (expanded := self.variables.expand(statement)) != statement and ":" in expanded:
            self.parse(expanded.replace("$", "$$"))
        return None

    def _include(self, pattern: str, *, is_needed: bool) -> None:
        names = globs.expand(self.process, pattern) if holes.is_known(pattern) else None
        if names is None or (is_needed and not names):
            self.variables.is_complete = False
        for path in (locate.resolve(self.process, name) for name in names or ()):
            if self.process.trace.places.is_secret(path):  # Loading `.env` shows it to no one.
                self.variables.is_complete = False
            elif len(self.files) >= _MAX_FILES:
                self.process.unknown(Gap.CODE, f"more than {_MAX_FILES} makefiles")
            elif path not in self.files and not path.endswith(".d"):  # A compiler's lists of headers hold no recipes.
                self.read(path, tasks.texts_of(self.process, path))

    def _rule(self, head: str, tail: str, line: str) -> list[str] | None:
        targets = self.variables.expand(head).split()
        if assignment := _ASSIGNMENT.fullmatch(tail.strip()):
            for target in targets:
                self.target_variables.setdefault(target, []).append((assignment[2], assignment[3], assignment[4]))
            return None
        needs, *inline = split_outside_references(tail, ";", 1)
        pattern, _, needs = self.variables.expand(needs).rpartition(":")
        recipe = split_outside_references(line, ";", 1)[1:] if inline else []
        for target in targets:
            self.rules.setdefault(target, []).append(Rule(needs.split(), recipe, self._file, pattern.strip()))
        return recipe


def _until_endef(lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        if line.split()[:1] == ["endef"]:
            return
        yield line
