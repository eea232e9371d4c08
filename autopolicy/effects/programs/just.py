"""just: the recipes of a justfile."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from autopolicy.effects import holes, launch, locate
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs import packages, project_tasks, tasks
from autopolicy.facts import paths

_ONLY_SHOWING = (
    "-l",
    "--list",
    "--summary",
    "-s",
    "--show",
    "-n",
    "--dry-run",
    "--dump",
    "--variables",
    "--fmt",
    "--groups",
)
_STRING = r"'[^'\n]*'|\"[^\"\n]*\""
_RECIPE = re.compile(rf"^@?([\w-]++)((?:{_STRING}|[^:\n])*+):(?!=)([^\n#]*).*((?:\n(?:[ \t].*|$))*)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^(?:export\s+|alias\s+)?([\w-]+)\s*:=\s*(.*)", re.MULTILINE)
_PARAMETER = re.compile(rf"([+*]?)\$?([\w-]+)(?:=({_STRING}|\S+))?")
_DEPENDENCY = re.compile(r"\(\s*+([\w-]++)([^)]*+)\)?|([\w-]+)")
_TERM = re.compile(rf"{_STRING}|`[^`]*`|[\w-]+(?:\([^)]*\))?|#.*|\S")
_OTHER_FILES = re.compile(r"^(?:import|mod)\??\s", re.MULTILINE)
_MAX_DEPTH = 16


class _Recipe(NamedTuple):
    parameters: list[tuple[str, str, str]]  # `+` or `*` if it takes the rest, its name, its default
    dependencies: str
    body: str


def just(process: Process, arguments: Arguments) -> None:
    process.act(Deed.RUN_PROJECT, packages.title(arguments))
    named = arguments.value("-f", "--justfile")
    path = locate.resolve(process, named) if named else locate.find_upward(process, "justfile", "Justfile", ".justfile")
    if path is None or arguments.has(*_ONLY_SHOWING) or tasks.is_repeating(process, path):
        return
    for text in tasks.texts_of(process, path):
        runner = tasks.in_file(process, path)
        if not arguments.has("-d", "--working-directory"):
            runner.cwd = paths.parent(path)
        _Justfile(runner, text).run(list(arguments.operands))


class _Justfile:
    def __init__(self, runner: Process, text: str) -> None:
        self._runner = runner
        self._expressions = dict(_ASSIGNMENT.findall(text))
        self._values: dict[str, str] = {}
        self._recipes = {
            name: _Recipe(_PARAMETER.findall(parameters), dependencies, textwrap.dedent(body).strip())
            for name, parameters, dependencies, body in _RECIPE.findall(text)
        }
        self._has_other_files = _OTHER_FILES.search(text) is not None

    def run(self, words: list[str]) -> None:
        while words and "=" in words[0]:
            name, _, self._values[name] = words.pop(0).partition("=")
        for name, expression in self._expressions.items():
            if "`" in expression or "shell(" in expression:  # These run whichever recipe is asked for.
                self._variable(name)
        words = words or list(self._recipes)[:1]
        while words:
            words = self._run_recipe(words[0], words[1:], 0)

    def _run_recipe(self, name: str, words: Sequence[str], depth: int) -> list[str]:
        """The words that are left for the next recipe."""
        recipe = self._recipes.get(name) or self._recipes.get(self._expressions.get(name, "").strip())
        self._runner.trace.count_step()
        if recipe is None or depth > _MAX_DEPTH:
            if self._has_other_files or recipe or not holes.is_known(name):
                self._runner.unknown(Gap.CODE, f"the recipe {name}")
            return []
        local: dict[str, str] = {}
        rest = list(words)
        for takes_rest, parameter, default in recipe.parameters:
            given, rest = (rest, []) if takes_rest else (rest[:1], rest[1:])
            local[parameter] = " ".join(given) if given else self._value(default, local)
        for called, inside, plain in _DEPENDENCY.findall(recipe.dependencies):
            self._run_recipe(called or plain, [self._value(term, local) for term in _TERM.findall(inside)], depth + 1)
        body = re.sub(r"\{\{(.{0,1000}?)\}\}", lambda found: self._value(found[1], local), recipe.body)
        if body.startswith("#!"):
            project_tasks.run_with_first_line(self._runner, body, words)
        else:
            for line in re.split(r"(?<!\\)\n", body):
                launch.run_code(self._runner, "bash", line.lstrip("@- \t"), words, holes_are_words=True)
        return rest

    def _variable(self, name: str) -> str:
        if name not in self._values:
            self._values[name] = holes.UNKNOWN  # what a variable that refers to itself gets
            if name in self._expressions:
                self._values[name] = self._value(self._expressions[name], {})
        return self._values[name]

    def _value(self, expression: str, local: Mapping[str, str]) -> str:
        terms = [self._term(term, local) for term in _TERM.findall(expression)]
        return holes.derived(*terms) if re.match(r"\s*if\b", expression) else "".join(terms)

    def _term(self, term: str, local: Mapping[str, str]) -> str:
        if term[0] in "'\"":
            return term[1:-1]
        if term[0] == "`" or term.startswith("shell("):
            runner = self._runner.piped()
            tasks.run(runner, term[1:-1] if term[0] == "`" else term[7:-2])
            return holes.derived(runner.output())
        if term in ("+", "/") or term[0] == "#":
            return "/" * (term == "/")
        known = {
            "justfile_directory()": self._runner.cwd,
            "just_executable()": "just",
            "home_directory()": self._runner.trace.facts.home,
        }
        return {**known, **local}[term] if term in known or term in local else self._variable(term)
