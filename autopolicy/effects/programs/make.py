"""make: the recipes that its goals may run, as if nothing were up to date."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from autopolicy.effects import environment, holes, launch, locate
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs import builds, new_files, tasks
from autopolicy.effects.programs.make_variables import stem_of
from autopolicy.effects.programs.makefile import Makefile, Rule
from autopolicy.facts import paths

_NAMES = ("GNUmakefile", "makefile", "Makefile")
_GENERATORS_FILES = ("CMakeCache.txt", "config.status", ".qmake.stash")
_GENERATED = re.compile(r"(?i)#.*(?:generated (?:file|by|from|automatically))")
_ONLY_SHOWING = ("-n", "--just-print", "--dry-run", "--recon", "-q", "--question", "-t", "--touch")
_OVERRIDE = re.compile(r"([^\s:=+?]+)\s*[:+?]*=(.*)", re.DOTALL)
_USUAL_SHELL = re.compile(r"(?:(?:/usr)?/bin/env )?(?:/[\w/]*bin/)?(?:ba|z|da|k)?sh(?: [\w -]*)?")
_MAX_READINGS = 8
_MAX_RECIPES = 300
_MAX_CHAIN = 40


def make(process: Process, arguments: Arguments) -> None:
    overrides = {found[1]: found[2] for word in arguments.operands if (found := _OVERRIDE.fullmatch(word))}
    goals = [word for word in arguments.operands if not _OVERRIDE.fullmatch(word) and not _is_job_count(word)]
    process.act(Deed.RUN_PROJECT, " ".join(["make", *goals[:3]]))
    names = (
        arguments.values("-f", "--file", "--makefile") or [name for name in _NAMES if locate.exists(process, name)][:1]
    )
    sources = [(locate.resolve(process, "/dev/stdin" if name == "-" else name)) for name in names]
    if arguments.has("-v", "-h") or any(tasks.is_repeating(process, path) for path in sources):
        return
    for compiler in filter(None, map(overrides.get, ("CC", "CXX"))):  # Built-in rules may run these.
        launch.run_code(new_files.dormant(process), "bash", compiler)
    texts = {path: tasks.texts_of(process, path) for path in sources}
    if _is_generated(process, texts):
        process.env = {**process.env, **overrides}
        builds.build_or_install(process, arguments)
        return
    pending: list[dict[str, bool]] = [{}]
    for guesses in pending:
        if len(pending) > _MAX_READINGS and guesses is pending[_MAX_READINGS]:
            tasks.in_file(process, sources[0] if sources else "").unknown(Gap.CODE, "all the branches of this makefile")
            break
        fixed = len(guesses)
        makefile = Makefile(process.perhaps(), {**overrides, "MAKECMDGOALS": " ".join(goals)}, guesses)
        for text in arguments.values("-E", "--eval"):
            makefile.parse(text)
        for path, versions in texts.items():
            makefile.read(path, versions)
        _Build(makefile, only_shows=arguments.has(*_ONLY_SHOWING)).run(goals)
        made = list(guesses.items())
        pending += [{**dict(made[:place]), made[place][0]: False} for place in range(fixed, len(made))]


def _is_job_count(word: str) -> bool:
    return word.isdecimal() or (len(word) == 1 and not holes.is_known(word) and holes.is_plain(word))


def _is_generated(process: Process, texts: Mapping[str, Sequence[str]]) -> bool:
    """CMake and Autotools write makefiles that are vast, and hold only the steps of a build."""
    overlay = process.trace.overlay
    return any(
        not overlay.is_planted(path)
        and _GENERATED.search("".join(versions)[:400])
        and any(overlay.disk_kind(paths.join(paths.parent(path), name)) for name in _GENERATORS_FILES)
        for path, versions in texts.items()
    )


class _Build:
    def __init__(self, makefile: Makefile, *, only_shows: bool) -> None:
        self._makefile = makefile
        self._process = makefile.process
        self._only_shows = only_shows
        self._patterns = [name for name in makefile.rules if "%" in name]
        self._visited: set[str] = set()
        self._recipes_left = _MAX_RECIPES

    def run(self, goals: Sequence[str]) -> None:
        makefile = self._makefile
        ordinary = [name for name in makefile.rules if "%" not in name and (name[0] != "." or "/" in name)]
        exported = {name: makefile.variables.expand(f"$({name})") for name in sorted(makefile.exported)}
        self._process.env = environment.with_variables(self._process, exported)
        # make first brings its own makefiles up to date.
        own = (
            [name for name in ordinary if locate.resolve(self._process, name) in makefile.files]
            if "Makefile" in ordinary
            else []
        )
        for goal in (*own, *(goals or makefile.variables.expand("$(.DEFAULT_GOAL)").split() or ordinary[:1])):
            for name in [goal] if holes.is_known(goal) else ordinary:
                self._make(name, 0)

    def _make(self, target: str, depth: int) -> None:
        if target in self._visited or target == "|":
            return
        self._visited.add(target)
        self._process.trace.count_step()
        if depth > _MAX_CHAIN:
            self._process.unknown(Gap.CODE, "a chain of prerequisites this long")
            return
        variables = self._makefile.variables
        before = variables.values
        if assignments := self._makefile.target_variables.get(target):
            variables.values = dict(before)
            for assignment in assignments:
                variables.assign(*assignment)
        rules = self._rules_for(target, is_goal=depth == 0)
        needs = [name.replace("%", stem, 1) for rule, stem in rules for name in rule.prerequisites]
        if ".SECONDEXPANSION" in self._makefile.rules:
            needs = variables.expand(" ".join(needs), _automatic_variables(target, "", ())).split()
        for name in needs:
            self._make(name, depth + 1)
        for rule, stem in rules:
            if rule.recipe:
                self._run_recipe(rule, _automatic_variables(target, stem, needs))
        variables.values = before

    def _rules_for(self, target: str, *, is_goal: bool) -> list[tuple[Rule, str]]:
        """Each rule with its stem. Pattern rules count only for a target with no recipe of its own."""
        rules = self._makefile.rules
        own = [(rule, stem_of(rule.pattern, target) or "") for rule in rules.get(target, ())]
        if any(rule.recipe for rule, _ in own):
            return own
        stems = {pattern: stem for pattern in self._patterns if (stem := stem_of(pattern, target))}
        if not is_goal or own:
            stems.pop("%", None)
        matching = [
            (rule, stem) for pattern, stem in stems.items() for rule in rules[pattern] if self._can_apply(rule, stem)
        ]
        return matching + own or [(rule, "") for rule in rules.get(".DEFAULT", ()) if is_goal]

    def _can_apply(self, rule: Rule, stem: str) -> bool:
        needs = [name.replace("%", stem, 1) for name in rule.prerequisites if "%" in name]
        return all(
            name in self._makefile.rules
            or locate.exists(self._process, name)
            or any(pattern != "%" and stem_of(pattern, name) for pattern in self._patterns)
            for name in needs
        )

    def _run_recipe(self, rule: Rule, automatic: Mapping[str, str]) -> None:
        runner = tasks.in_file(self._process, rule.file) if rule.file else self._process
        self._recipes_left -= 1
        # Past the bound, the many files that one rule makes are passed over, but no named task is.
        if self._recipes_left < 0 and automatic["*"]:
            runner.unknown(Gap.CODE, f"more than {_MAX_RECIPES} recipes")
            return
        variables = self._makefile.variables
        expanded = "\n".join(variables.expand(line, automatic) for line in rule.recipe)
        lines = [
            line.lstrip("@+- \t")
            for line in re.split(r"(?<!\\)\n", expanded.replace("\\\n\t", "\\\n"))
            if not self._only_shows or re.match(r"[@\s-]*\+", line)
        ]
        shell = variables.expand("$(SHELL)").strip()
        shell = shell if shell and holes.is_known(shell) else "sh"
        for code in ["\n".join(lines)] if ".ONESHELL" in self._makefile.rules else filter(None, lines):
            if _USUAL_SHELL.fullmatch(shell):
                launch.run_code(runner, "bash", code, holes_are_words=True)
            else:
                launch.spawn(runner, [*shell.split(), "-c", code])


def _automatic_variables(target: str, stem: str, prerequisites: Sequence[str]) -> dict[str, str]:
    needs = " ".join(prerequisites).partition("|")[0].split()
    whole = {"@": target, "*": stem, "<": "".join(needs[:1]), **dict.fromkeys("^+?", " ".join(needs))}
    folders = {f"{mark}D": whole[mark].rpartition("/")[0] or "." for mark in "@*<"}
    return {**whole, **folders, **{f"{mark}F": paths.name(whole[mark]) for mark in "@*<"}}
