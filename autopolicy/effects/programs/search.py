"""grep and ripgrep. A search of a folder is a secret's read only if it would print one of the secret's lines."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from autopolicy.effects import files, globs, holes, locate
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.process import Process
from autopolicy.effects.programs.patterns import may_match
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind

_MAX_SECRET_BYTES = 1 << 20
_MAX_LISTED = 5_000
_QUIET = (
    "-l",
    "--files-with-matches",
    "--files-without-match",
    "-c",
    "--count",
    "--count-matches",
    "-q",
    "--quiet",
    "--silent",
)
_GREP_QUIET = ("-L", *_QUIET)
_CHANGING_LINES = ("-n", "--line-number", "-o", "--only-matching", "-H", "-b", "--replace")
_TYPE_SUFFIXES = {
    "json": ["*.json"],
    "yaml": ["*.yml", "*.yaml"],
    "toml": ["*.toml"],
    "txt": ["*.txt"],
    "xml": ["*.xml"],
}
_CODE_TYPES = frozenset(
    "c cpp cs css cuda go html java js kotlin lua md markdown php py python ruby rust swift ts vue".split()
)


class Query(NamedTuple):
    patterns: Sequence[str] | None  # None if any line may be printed
    syntax: str  # basic, extended or fixed
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    hidden: bool = True
    ignored: bool = True


def would_print(process: Process, query: Query, path: str) -> bool:
    trace, name = process.trace, paths.name(path)
    if query.include and not any(
        globs.matcher(one, True)(name) for glob in query.include for one in _name_patterns(glob)
    ):
        return False
    below = paths.relative(path, process.cwd) if paths.is_within(path, process.cwd) else name
    if any(globs.is_exact(one) and globs.matcher(one)(part) for one in query.exclude for part in below.split("/")):
        return False
    text = None if trace.overlay.is_planted(path) else trace.facts.text(path, _MAX_SECRET_BYTES)
    is_whole = text is not None and len(text) < _MAX_SECRET_BYTES
    if is_whole and query.patterns and not any(may_match(one, query.syntax, text or "") for one in query.patterns):
        return False
    repository = None if query.ignored or query.include else trace.appraiser.repository(paths.parent(path))
    return repository is None or not repository.ignores(path)


def _name_patterns(glob: str) -> list[str]:
    """Patterns for the name alone, which together accept at least what the whole glob does."""
    if braces := re.fullmatch(r"([^{}]*)\{([^{}]*)\}([^{}]*)", glob):
        return [paths.name(braces[1] + choice + braces[3]) or "*" for choice in braces[2].split(",")]
    return ["*" if "{" in glob else paths.name(glob) or "*"]


def _search(process: Process, targets: Sequence[str], query: Query | None) -> str:
    """With no `query`, folders are not entered."""
    texts = []
    for target in targets:
        if target == "-":
            texts.append(process.stdin)
        elif query is not None:
            is_hidden_too = query.hidden or bool(query.include)  # A glob overrides ripgrep's filters.
            texts.append(
                files.read_tree(process, target, lambda path: would_print(process, query, path), hidden=is_hidden_too)
            )
        else:
            texts.append(files.read(process, target))
    return "".join(texts)


def _is_fed_a_tree(process: Process) -> bool:
    """`find | xargs grep` is a recursive search too."""
    above = process.origin.parent
    return above is not None and above.argv[:1] in (("xargs",), ("find",), ("fd",))


def _without_silent_secrets(process: Process, query: Query, targets: Sequence[str]) -> list[str]:
    named = Query(query.patterns, query.syntax)  # A file that is named passes every filter.

    def is_silent(path: str) -> bool:
        is_secret = process.trace.places.is_secret(path) and locate.kinds(process, path) == {Kind.FILE}
        return is_secret and not would_print(process, named, path)

    return [target for target in targets if not is_silent(locate.resolve(process, target))]


def _patterns_and_targets(process: Process, arguments: Arguments) -> tuple[list[str] | None, list[str]]:
    patterns, targets = arguments.values("-e", "--regexp"), arguments.operands
    for path in arguments.values("-f", "--file"):
        patterns.append(files.read(process, path))
    if not patterns:
        patterns, targets = targets[:1], targets[1:]
    prints_all = arguments.has(
        "-v", "--invert-match", "--passthru", "--passthrough", "-z", "--null-data", "-U", "--multiline"
    )
    return None if prints_all or not holes.is_known("".join(patterns)) else patterns, targets


def _output(process: Process, arguments: Arguments, text: str, targets: Sequence[str]) -> str:
    if "1" not in process.streams:
        return text
    if len(targets) > 1 or arguments.has(*_CHANGING_LINES):
        return holes.derived(text, taint=holes.LOCAL)
    return process.trace.sources.some_lines_of(text)


def _file_names(
    process: Process, query: Query, arguments: Arguments, targets: Sequence[str], *, recursive: bool
) -> str:
    """What `grep -l` prints: some of the files that it looks at."""
    if "1" not in process.streams or not arguments.has("-l", "--files-with-matches", "--files") or "-" in targets:
        return holes.OUTPUT

    def supply(only_secrets: bool) -> str | None:
        found = []
        for target in targets:
            top = locate.resolve(process, target)
            below: list[str] | None = [top]
            if recursive and locate.is_folder(process, top):
                below = files.secrets_below(process, top) if only_secrets else locate.walk(process, top, _MAX_LISTED)
            if below is None or not holes.is_known(top):
                return None
            visible = [path for path in below if query.hidden or "/." not in path[len(top) :]]
            found += [
                path for path in visible if not locate.is_folder(process, path) and would_print(process, listed, path)
            ]
        return "".join(path + "\n" for path in found)

    listed = query._replace(ignored=True)  # Asking git about each file would be slow.
    return process.trace.sources.add(holes.LOCAL, supply, rough=True)


def grep(process: Process, arguments: Arguments) -> str:
    patterns, targets = _patterns_and_targets(process, arguments)
    recursive = arguments.has("-r", "-R", "--recursive", "--dereference-recursive")
    recursive = recursive or "recurse" in arguments.values("-d", "--directories")
    targets = targets or ["." if recursive else "-"]
    if arguments.has(*_GREP_QUIET):
        return _file_names(process, _grep_query(arguments, patterns), arguments, targets, recursive=recursive)
    if _is_fed_a_tree(process):
        targets = _without_silent_secrets(process, _grep_query(arguments, patterns), targets)
    query = _grep_query(arguments, patterns) if recursive else None
    return _output(process, arguments, _search(process, targets, query), targets)


def _grep_query(arguments: Arguments, patterns: list[str] | None) -> Query:
    is_fixed = arguments.has("-F", "--fixed-strings") or arguments.name == "fgrep"
    is_extended = arguments.has("-E", "--extended-regexp", "-P", "--perl-regexp") or arguments.name == "egrep"
    syntax = "fixed" if is_fixed else "extended" if is_extended else "basic"
    return Query(patterns, syntax, arguments.values("--include"), arguments.values("--exclude", "--exclude-dir"))


def ripgrep(process: Process, arguments: Arguments) -> str:
    patterns, targets = (
        (None, arguments.operands) if arguments.has("--files") else _patterns_and_targets(process, arguments)
    )
    targets = targets or ["-" if "0" in process.streams else "."]
    all_globs = arguments.values("-g", "--glob", "--iglob")
    include = [one for one in all_globs if not one.startswith("!")]
    types = arguments.values("-t", "--type")
    if types and not include and all(one in _CODE_TYPES or one in _TYPE_SUFFIXES for one in types):
        include = [pattern for one in types for pattern in _TYPE_SUFFIXES.get(one, [f"*.{one}"])]
    unrestricted = sum(name in ("-u", "--unrestricted") for name, _ in arguments.options)
    query = Query(
        patterns,
        "fixed" if arguments.has("-F", "--fixed-strings") else "extended",
        include,
        [one[1:].removeprefix("**/").removesuffix("/**") for one in all_globs if one.startswith("!")],
        hidden=arguments.name != "rg" or unrestricted > 1 or arguments.has("--hidden", "-."),
        ignored=arguments.name != "rg"
        or unrestricted > 0
        or any(name.startswith("--no-ignore") for name, _ in arguments.options),
    )
    if arguments.has("--files", *_QUIET):
        return _file_names(process, query, arguments, targets, recursive=True)
    if _is_fed_a_tree(process):
        targets = _without_silent_secrets(process, query, targets)
    return _output(process, arguments, _search(process, targets, query), targets)


def search_as_a_tool(process: Process, pattern: str, path: str, include: str | None) -> None:
    """A host's own search tool. Hosts differ on hidden and ignored files, so we count both."""
    _search(process, [path], Query([pattern], "extended", [include] if include else []))
