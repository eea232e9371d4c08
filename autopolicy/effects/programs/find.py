"""find and fd: which files they would hand to their actions, by a walk of the real disk."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from autopolicy.effects import files, holes, launch, locate
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Change, Delete, Extent, Gap, Write
from autopolicy.effects.process import Process
from autopolicy.effects.programs import batches
from autopolicy.effects.programs.find_expression import Action, Expression, Visit
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind
from autopolicy.facts.places import Zone
from autopolicy.syntax.errors import ParseError

MAX_VISITS = 150_000

_LEADING_OPTION = re.compile(r"-(?:[HLPEXdsx]+|O\d)")
_NO_SUCH_FILE = "(no match)"  # With no match the command does not run, but a hard deny in it still counts.
_FD_EXECS = ("-x", "--exec", "-X", "--exec-batch")


class _Search(NamedTuple):
    process: Process
    starts: Sequence[str]
    expression: Expression

    def matches(self, action: Action, *, only_secrets: bool = False) -> list[tuple[str, bool]] | None:
        """The files that may reach `action`, each with whether it surely does. None if we cannot list them."""
        found = []
        for start in self.starts:
            visits = self._secret_visits(start) if only_secrets else self._visits(start)
            if visits is None:
                return None
            found += [
                (visit.spelled, surely) for visit in visits for reached, surely in visit.actions if reached is action
            ]
        return found

    def _visits(self, start: str) -> list[Visit] | None:
        process, expression = self.process, self.expression
        overlay, top = process.trace.overlay, locate.resolve(process, start, follow=expression.follows_links)
        if not holes.is_known(top) or paths.is_elsewhere(top):
            return None
        visits, pending = [], [(start, top, 0)]
        for spelled, path, depth in pending:
            visit = Visit(spelled, overlay.kinds(path, process.view))
            if Kind.LINK in visit.kinds and expression.follows_links:
                visit.kinds = visit.kinds | overlay.kinds(path := locate.resolve(process, path), process.view)
            if depth >= expression.min_depth and visit.kinds != {None}:
                expression.test(visit, None not in visit.kinds)
                visits.append(visit)
            if Kind.FOLDER in visit.kinds and depth < expression.max_depth and not visit.is_pruned:
                names = overlay.children(path, process.view)
                pending += [(paths.join(spelled, name), paths.join(path, name), depth + 1) for name in names]
            if len(pending) > MAX_VISITS:
                return None
        return visits

    def _secret_visits(self, start: str) -> list[Visit]:
        top = locate.resolve(self.process, start)
        secrets = [top] if self.process.trace.places.is_secret(top) else []
        secrets += files.secrets_below(self.process, top, links=self.expression.follows_links)
        visits = []
        for path in secrets:
            below = paths.relative(path, top) if paths.is_within(path, top) else ""
            folders = [Visit(paths.join(start, below[: cut.start()]), {Kind.FOLDER}) for cut in re.finditer("/", below)]
            visit = Visit(paths.join(start, below) if below else path, {Kind.FILE})
            for one in (*folders, visit):
                self.expression.test(one, True)
            if len(folders) < self.expression.max_depth and not any(folder.is_pruned for folder in folders):
                visits.append(visit)
        return visits

    def listing(self, action: Action, ending: str) -> str:
        """A lazy hole for the files that reach `action`."""

        def supply(only_secrets: bool) -> str | None:
            found = self.matches(action, only_secrets=only_secrets)
            return None if found is None else "".join(spelled + ending for spelled, _ in found)

        # Tests of time and size are not evaluated, so the list may hold too much.
        return self.process.trace.sources.add(holes.LOCAL, supply, rough=self.expression.is_inexact)


def find(process: Process, arguments: Arguments) -> str:
    leading = list(takewhile(_LEADING_OPTION.fullmatch, arguments.raw))
    words = [word for index, word in enumerate(arguments.raw[len(leading) :]) if index or word != "--"]
    starts = list(takewhile(lambda word: not word.startswith("-") and word not in ("(", "!"), words))
    try:
        expression = Expression(words[len(starts) :])
    except ParseError as error:
        process.unknown(Gap.CODE, str(error))
        if "-delete" not in words:
            return holes.OUTPUT
        expression = Expression(["-delete"])
    expression.follows_links |= any("L" in word or "H" in word for word in leading)
    return _perform(_Search(process, starts or ["."], expression))


def _perform(search: _Search) -> str:
    process, output = search.process, ""
    for action in search.expression.actions:
        if action.name in ("-print", "-print0") and "1" in process.streams:
            output += search.listing(action, "\n" if action.name == "-print" else "\0")
        elif action.name == "-delete":
            _delete(search, action)
        elif action.name.startswith("-f"):
            files.write(process, action.words[0])
        elif action.name.startswith(("-exec", "-ok")):
            _execute(search, action)
        else:
            output += holes.OUTPUT
    return output


def _is_near(process: Process, start: str) -> bool:
    return process.trace.places.zone(locate.resolve(process, start)) in (Zone.WORKSPACE, Zone.TEMP)


def _delete(search: _Search, action: Action) -> None:
    process, expression = search.process.perhaps(), search.expression
    for start in search.starts:
        if not expression.narrows and expression.max_depth > 1:
            files.delete(process, start, Extent.CONTENTS if expression.min_depth else Extent.TREE)
            continue
        found = search._replace(starts=[start]).matches(action) if _is_near(process, start) else None
        if found is None:
            files.delete(process, start, Extent.SOME)
        for spelled, _ in found or ():
            files.delete(process, spelled)


def _execute(search: _Search, action: Action) -> None:
    process, expression = search.process, search.expression
    command = action.words[:-1] if action.words[-1] in (";", "+") else action.words

    def run(runner: Process, items: list[str]) -> None:
        if action.words[-1] == "+" and items and not action.name.endswith("dir"):
            launch.spawn(runner, [*command[:-1], *items])
            return
        for item in items or [paths.join(search.starts[0], _NO_SUCH_FILE)]:
            one = runner.perhaps()
            if action.name.endswith("dir"):
                one.cwd = paths.parent(item := locate.resolve(runner, item, follow=False))
            launch.spawn(one, [_filled(word, item) for word in command])

    if not expression.narrows and not all(_is_near(process, start) for start in search.starts):
        # Whatever is done to every file there is done to the folder as a whole.
        first = len(process.trace.effects)
        run(process.perhaps(), list(search.starts))
        if _widen_to_trees(process, first, {locate.resolve(process, start) for start in search.starts}):
            return
    batches.for_items(process, search.listing(action, "\0"), lambda text: list(filter(None, text.split("\0"))), run)


def _widen_to_trees(process: Process, first: int, tops: set[str]) -> bool:
    """Whether any effect from position `first` on changes one of `tops`. Such an effect now covers all below it."""
    effects, is_changed = process.trace.effects, False
    for position, effect in enumerate(effects[first:], first):
        if isinstance(effect, Delete) and effect.path in tops:
            effects[position], is_changed = effect._replace(extent=Extent.TREE), True
        elif isinstance(effect, Write) and effect.path in tops:
            effects[position], is_changed = effect._replace(recursive=True), True
            if effect.change is Change.REPLACE:
                files.delete(process.perhaps(), effect.path, Extent.CONTENTS)
    return is_changed


def _filled(word: str, item: str) -> str:
    return re.sub(r"\{(\.|/|//|/\.)?\}", lambda found: batches.path_part(item, found[1] or ""), word)


def fd(process: Process, arguments: Arguments) -> str:
    """As `find`, with a superset of its matches: we apply neither ignore files nor most patterns."""
    cut = next((index for index, word in enumerate(arguments.raw) if word.partition("=")[0] in _FD_EXECS), None)
    own = arguments if cut is None else dispatch.read_as(process, "fd", arguments.raw[:cut])
    pattern, *starts = own.operands or ["."]
    extensions = [word for one in own.values("-e", "--extension") for word in ("-o", "-iname", "*." + one.lstrip("."))]
    words = ["-mindepth", "1", *(["(", *extensions[1:], ")"] if extensions else [])]
    if own.has("-g", "--glob") and "{" not in pattern and not own.has("-p", "--full-path"):
        words += ["-iname", pattern]
    elif re.fullmatch(r"[\w-]+", pattern) and not own.has("-p", "--full-path"):
        words += ["-iname", f"*{pattern}*"]
    if not own.has("-H", "--hidden", "-u", "--unrestricted"):
        words += ["(", "-name", ".?*", "-prune", "-false", "-o", "-true", ")"]
    words.append("-readable")  # a test that may go either way
    if cut is not None:
        command = [*arguments.raw[cut].split("=", 1)[1:], *arguments.raw[cut + 1 :]]
        words += ["-exec", *command, *["{}"] * (not any("{" in word for word in command)), ";"]
    try:
        return _perform(_Search(process, starts or ["."], Expression(words)))
    except ParseError as error:
        process.unknown(Gap.CODE, str(error))
        return holes.OUTPUT
