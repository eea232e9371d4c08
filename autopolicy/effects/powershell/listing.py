"""Lists of files, as `Get-ChildItem` makes them and as other cmdlets take them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from autopolicy.effects import files, globs, holes, locate, windows
from autopolicy.effects.model import Extent
from autopolicy.effects.powershell import values
from autopolicy.effects.powershell.shell import Shell
from autopolicy.effects.powershell.values import Below, Item, One, Some, Value
from autopolicy.effects.process import Process
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind

_DRIVE = re.compile(r"(?:[\w.]+\\)?([A-Za-z]\w+)::?[\\/]?(.*)", re.DOTALL)
_PROVIDERS = {"hklm": "registry", "hkcu": "registry", "hkcr": "registry", "hku": "registry", "environment": "env"}
_FILE_DRIVES = ("filesystem", "temp")


class Query(NamedTuple):
    filters: Sequence[str] = ()
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    kind: str = ""  # file, folder, or either
    is_deep: bool = False
    has_hidden: bool = False

    @property
    def narrows(self) -> bool:
        return bool(self.exclude) or not all(map(globs.matches_everything, (*self.filters, *self.include)))

    def accepts(self, process: Process, path: str) -> bool:
        name = paths.name(path)
        if any(patterns and not windows.matches_name(patterns, name) for patterns in (self.filters, self.include)):
            return False
        if windows.matches_name([pattern for pattern in self.exclude if globs.is_exact(pattern)], name):
            return False
        return not self.kind or locate.kinds(process, path) != {Kind.FOLDER if self.kind == "file" else Kind.FILE}


def provider(text: str) -> tuple[str, str]:
    """The drive of a path that is no file, such as `env`, and the rest. The drive is empty for a file."""
    found = _DRIVE.fullmatch(text) if ":" in text else None
    if found is None or found[1].lower() in _FILE_DRIVES:
        return "", text
    return _PROVIDERS.get(found[1].lower(), found[1].lower()), found[2]


def matching(shell: Shell, text: str, *, is_literal: bool = False) -> list[str]:
    if isinstance(text, Below):
        return [text]
    return [shell.path(text)] if is_literal or isinstance(text, Item) else windows.expand(shell, shell.path(text))


def items(shell: Shell, targets: Value, query: Query, *, is_literal: bool = False) -> Value:
    """The files that `targets` name."""
    view = shell.copy()

    def supply(only_secrets: bool) -> Iterator[str]:
        for target in values.options(targets, only_secrets=only_secrets):
            for text in matching(view, target, is_literal=is_literal):
                path = text if isinstance(text, Below) else Item(locate.resolve(view, text, follow=False))
                if not holes.is_plain(path) or query.accepts(view, path):
                    yield path

    is_single = len(targets) == 1 and not query.narrows and not isinstance(targets[0], Some)
    if is_single and (is_literal or not globs.has_magic(targets[0].replace("\\", "/"))):
        return values.mapped(lambda text: Item(locate.resolve(view, view.path(text), follow=False)), targets)
    return (Some(values.derived(*targets, taint=holes.LOCAL), supply, True),)


def children(shell: Shell, targets: Value, query: Query, *, is_literal: bool = False) -> Value:
    view = shell.copy()

    def supply(only_secrets: bool) -> Iterator[str]:
        for target in values.options(targets):
            view.trace.count_step()
            text = view.path(target)
            if isinstance(target, Below) or not holes.is_plain(text):
                yield target if isinstance(target, Below) else values.derived(text)
                continue
            folder, _, leaf = text.replace("\\", "/").rpartition("/")
            is_pattern = not is_literal and not isinstance(target, Item) and globs.has_magic(leaf)
            # With -Recurse, a last part that is no folder is looked for at every depth.
            if is_pattern or (query.is_deep and _is_name_only(view, text)):
                narrowed = query._replace(filters=[leaf]) if not globs.matches_everything(leaf) else query
                for top in matching(view, folder + "/" if folder or text[:1] in "\\/" else "."):
                    yield from _below(view, top, narrowed, only_secrets=only_secrets)
                if not query.is_deep or globs.matches_everything(leaf):
                    continue
            for top in matching(view, target, is_literal=is_literal):
                yield from _below(view, top, query, only_secrets=only_secrets)

    return (Some(values.derived(*targets, taint=holes.LOCAL), supply, True),)


def _is_name_only(shell: Shell, text: str) -> bool:
    path = locate.resolve(shell, text)
    return Kind.FOLDER not in locate.kinds(shell, path) and windows.is_near(shell, path)


def _below(shell: Shell, text: str, query: Query, *, only_secrets: bool) -> list[str]:
    top = locate.resolve(shell, text)
    kinds, unlisted = locate.kinds(shell, top), list[str]([Below(holes.OUTPUT, top, not query.narrows)])
    if Kind.FOLDER not in kinds:
        if kinds == {None}:
            return [] if windows.is_near(shell, top) else unlisted
        return [Item(top)] * query.accepts(shell, top)
    found: list[str] | None
    if not query.is_deep:
        names = shell.trace.overlay.children(top, shell.view)
        found = [paths.join(top, name) for name in names]
        shell.trace.sweeps[top] = set(names) - ({".git"} if not query.has_hidden else set())
    else:
        found = files.secrets_below(shell, top) if only_secrets else windows.walk(shell, top)
    if found is None:
        return unlisted
    visible = (path for path in found if query.has_hidden or "/.git/" not in path[len(top) :] + "/")
    return [Item(path) for path in visible if query.accepts(shell, path)]


def delete(process: Process, target: str, extent: Extent) -> None:
    if isinstance(target, Below):
        files.delete(process, target.folder, Extent.CONTENTS if target.is_all else Extent.SOME)
    else:
        files.delete(process, str(target), extent)


def temporary_file(shell: Shell) -> Item:
    path = f"{shell.trace.facts.temp_folders[0]}/tmp{holes.NUMBER}{shell.trace.steps}.tmp"
    files.write(shell, path, "")
    return Item(path)


def mark_as_read(process: Process, item: str) -> str:
    """A hole for the content of whichever file `item` is, without listing them."""
    return process.trace.sources.add(holes.LOCAL, path=_label(item)) if isinstance(item, One) else ""


def was_read(process: Process, item: str, content: str) -> bool:
    """Whether writing `content` to `item` only edits it, as in `% { (gc $_) -replace ... | Set-Content $_ }`."""
    return isinstance(item, One) and process.trace.sources.comes_from(content, _label(item))


def _label(item: One) -> str:
    return f"each file of list {id(item.source)}"
