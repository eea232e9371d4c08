"""What PowerShell and cmd share: the environment's names, wildcards, and starting a program."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from autopolicy.effects import environment, files, globs, holes, launch, locate
from autopolicy.effects.control import Scope
from autopolicy.effects.model import Deed, Extent, Origin, Run
from autopolicy.effects.process import Process
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind
from autopolicy.facts.places import Zone

NO_SUCH_FILE = "(no match)"  # With no item a loop's body does not run, but a hard deny in it still counts.

# What these hold on any Windows machine. `~` is the home folder.
_USUAL_VARIABLES = {
    "USERPROFILE": "~",
    "HOMEPATH": "~",
    "HOMEDRIVE": "",
    "APPDATA": "~/AppData/Roaming",
    "LOCALAPPDATA": "~/AppData/Local",
    "SYSTEMDRIVE": "C:",
    "SYSTEMROOT": "C:\\Windows",
    "WINDIR": "C:\\Windows",
    "COMSPEC": "C:\\Windows\\System32\\cmd.exe",
    "PROGRAMFILES": "C:\\Program Files",
    "PROGRAMW6432": "C:\\Program Files",
    "PROGRAMFILES(X86)": "C:\\Program Files (x86)",
    "PROGRAMDATA": "C:\\ProgramData",
    "ALLUSERSPROFILE": "C:\\ProgramData",
    "PUBLIC": "C:\\Users\\Public",
}
_ACTIVATION = re.compile(r"(?i)/(?:scripts|bin)/(?:de)?activate(?:\.ps1|\.bat)?$")
_SLASH_OPTION = re.compile(r"(?i)/(?:[a-z?+]\d*|nobreak|off(?:line)?)")
_PLAIN_PATH = re.compile(r"(?!-)[\w.:*~@()\[\] /\\-]+")
_NAMESAKES = ("fc", "find", "sort", "timeout", "tree", "more")  # Windows has other programs of these names.
_MAX_WALKED = 150_000


@contextmanager
def windows_shell(process: Process) -> Iterator[None]:
    was, process.trace.in_windows_shell = process.trace.in_windows_shell, True
    try:
        yield
    finally:
        process.trace.in_windows_shell = was


def _spelling(process: Process, name: str) -> str:
    """Windows ignores the case of a variable's name."""
    upper = name.upper()
    return next((known for known in (*process.env, *process.trace.environment) if known.upper() == upper), upper)


def getenv(process: Process, name: str) -> str:
    name, facts = _spelling(process, name), process.trace.facts
    if name in process.env:
        return process.env[name] or ""
    upper = name.upper()
    if upper in _USUAL_VARIABLES:
        return process.trace.environment.get(name) or _USUAL_VARIABLES[upper].replace("~", facts.home)
    if upper in ("TEMP", "TMP") and facts.temp_folders:
        return process.trace.environment.get(name) or facts.temp_folders[0]
    value = process.getenv(name)
    if value is None and upper == "USERNAME":
        return paths.name(facts.home)
    return holes.hole(holes.UNSET) if value is None else value


def setenv(process: Process, name: str, value: str) -> None:
    process.env = environment.with_variables(process, {_spelling(process, name): value or None})


def dump_environment(process: Process, label: str) -> str:
    process.act(Deed.DUMP_ENVIRONMENT, label)
    return holes.hole(holes.SECRET | holes.LOCAL)


def name_pattern(pattern: str) -> str:
    """The file system's own wildcards as a shell's. Brackets are plain, and a last `.*` or `?` can match nothing."""
    pattern = re.sub(r"\*?\.\*$|\*\.$|\?++(?=\.|$)", "*", pattern.replace("\\", "/"))
    return re.sub(r"[\[\]]", r"\\\g<0>", pattern)


def matches_name(patterns: Sequence[str], name: str) -> bool:
    return any(globs.matcher(pattern, True)(name) for pattern in patterns)


def expand(process: Process, text: str, *, brackets: bool = True) -> list[str]:
    """The paths that a wildcard names. If it matches nothing that we can see, it stands for itself."""
    pattern = text.replace("\\", "/") if brackets else name_pattern(text)
    pattern = re.sub(r"[()]", r"\\\g<0>", re.sub(r"\*+", "*", pattern))
    if not holes.is_plain(text) or text.startswith("\\\\") or not globs.has_magic(pattern):
        return [text]
    found = globs.expand(process, pattern, hidden=True, ignore_case=True)
    if found is None:
        return [holes.OUTPUT]
    process.trace.count_step(len(found) >> 3)
    return [*found, *[text] * locate.exists(process, text)] or [globs.unescape(pattern)]


def expand_word(process: Process, word: str) -> list[str]:
    """A program's argument, which stays as it is unless it matches files."""
    matches = expand(process, word, brackets=False) if "*" in word and not word.startswith("-") else [word]
    return [word] if "*" in matches[0] else matches


def is_near(process: Process, path: str) -> bool:
    return process.trace.places.zone(path) in (Zone.WORKSPACE, Zone.TEMP)


def walk(process: Process, folder: str) -> list[str] | None:
    """All below the resolved `folder`. None if it is large, or beyond the workspace and the temp folders."""
    found = locate.walk(process, folder, _MAX_WALKED) if is_near(process, folder) else None
    process.trace.count_step(len(found or ()) >> 3)
    return found


def delete_matches(process: Process, folder: str, patterns: Sequence[str]) -> None:
    """Delete the files with such names at any depth."""
    top = locate.resolve(process, folder)
    if any(map(globs.matches_everything, patterns)):
        files.delete(process, folder, Extent.CONTENTS)
    elif (below := walk(process, top)) is None:
        files.delete(process, folder, Extent.SOME)
    else:
        for path in below:
            if matches_name(patterns, paths.name(path)) and locate.kinds(process, path) != {Kind.FOLDER}:
                files.delete(process, path)


def enter(scope: Scope, target: str) -> bool:
    """Change folder, and say whether that surely works."""
    scope.cwd = locate.resolve(scope, target)
    facts, nodes = scope.trace.facts, scope.trace.overlay.nodes(scope.cwd, scope.view)
    return all(node.kind is Kind.FOLDER and (not node.source or facts.can_enter(node.source)) for node in nodes)


def is_activation(process: Process, text: str) -> bool:
    """A Python environment's own script, which only changes the prompt and PATH."""
    path = locate.resolve(process, text)
    is_written = any(node.content for node in process.trace.overlay.nodes(path, process.view))
    return _ACTIVATION.search(path) is not None and not is_written and process.trace.places.in_workspace(path)


def own_process(scope: Scope) -> Process:
    return Process(scope, scope.branch)


def begin(process: Process, argv: Sequence[str]) -> None:
    """`process` becomes a cmdlet or a builtin."""
    above, words = process.origin, tuple(map(str, argv))
    process.origin = Origin(above.start, above.end, words, above if above.argv else above.parent, *above[4:])
    process.trace.effects.append(Run(words, process.origin))


def point_at(scope: Scope, start: int, end: int) -> None:
    scope.origin = scope.origin._replace(start=start, end=end)


def start(process: Process, argv: Sequence[str]) -> None:
    """`process` becomes a program, whose name Windows takes in any case."""
    name, catalog = argv[0], process.trace.catalog
    if (bare := name.lower().removesuffix(".exe")) in _NAMESAKES and _has_windows_arguments(process, bare, argv[1:]):
        name = "windows:" + bare
    elif catalog.program_name(name) is None and catalog.program_name(name.lower()):
        name = name.lower()
    words = argv[1:]
    if launch.bare_name(process, name) == "git" and "grep" not in words:  # The git that we ask may not be Windows's.
        words = [word.replace("\\", "/") if _PLAIN_PATH.fullmatch(word) else word for word in words]
    launch.start(process, [name, *words])


def _has_windows_arguments(process: Process, name: str, words: Sequence[str]) -> bool:
    if any(word.startswith("-") for word in words):
        return False
    is_search = name == "find" and len(words) > 1 and not (words[0] and locate.exists(process, words[0]))
    return is_search or (any(map(_SLASH_OPTION.fullmatch, words)) and not (name == "timeout" and words[0].isdigit()))


def open_or_start(process: Process, program: str, line: str) -> None:
    """As `start` does: a document or an address opens in its own program. `line` is the rest of the command line."""
    name = launch.bare_name(process, program).lower()
    if name == "cmd":
        from autopolicy.effects.programs.windows_shells import run_cmd_line  # It imports this module.

        begin(process, ["cmd", line])
        run_cmd_line(process, line)
    elif "://" in program or "." in name.rstrip("0123456789.") or locate.is_folder(process, program):
        start(process, ["open", program.replace("\\", "/")])
    else:
        start(process, [program, *split_command_line(line)])


def split_command_line(line: str) -> list[str]:
    """As a Windows program does: a backslash is special only before a quote."""
    words = []
    for word in re.findall(r'(?:(?:\\\\)++|\\"|"(?:(?:\\\\)++|\\"|[^"])*+"?|[^\s"])++', line):
        words.append(re.sub(r'(?<!\\)(\\*+)"', lambda found: found[1][1::2] + '"' * (len(found[1]) % 2), word))
    return words
