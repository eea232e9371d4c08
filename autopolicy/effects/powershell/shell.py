"""PowerShell's state on one way through a script, and its variables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Self

from autopolicy.effects import control, files, holes, windows
from autopolicy.effects.model import Gap
from autopolicy.effects.powershell import values
from autopolicy.effects.powershell.values import FALSE, SOME_FLAG, SOME_NUMBER, TRUE, Block, Some, Value
from autopolicy.effects.process import Process, Status
from autopolicy.facts import paths
from autopolicy.syntax.powershell import Node

GLOBAL, READ_ONLY = "global:", "read-only:"
# Kept among the variables, under names that a script would not use. They outlast a function, as globals do.
FOLDER_STACK, DOTNET_FOLDER, CHANGES, DEFAULT_ENCODING = " folders", " dotnet", " changes", " encoding"
MAY_TRAP = "may trap"

_FIXED: dict[str, Value] = {
    "true": (TRUE,),
    "false": (FALSE,),
    "null": (),
    "pid": (SOME_NUMBER,),
    "?": (SOME_FLAG,),
    "pshome": ("C:\\Program Files\\PowerShell\\7",),
    **dict.fromkeys(("host", "error", "executioncontext", "psversiontable", "psedition", "shellid"), values.UNKNOWN),
    **dict.fromkeys(("iswindows", "islinux", "ismacos", "iscoreclr"), (SOME_FLAG,)),
}
_SCOPES = ("local", "private", "variable", "using", "script", "global")
_MAX_WATCHED = 64


class Shared:
    """What is the same on every way through one script."""

    def __init__(self, process: Process) -> None:
        self.home = process.getenv("HOME") or process.trace.facts.home
        self.uncalled: dict[Node, tuple[Block, Shell]] = {}
        self.called: set[Node] = set()
        self.attempts: list[list[Shell]] = []  # for each `try` that we are in, the states in which it may be left


class Shell(control.Scope):
    __slots__ = ("calls", "emitted", "has_own_spans", "shared")

    def __init__(self, process: Process) -> None:
        super().__init__(process)
        self.shared = Shared(process)
        self.emitted: Value | None = None  # None while it goes to the process's own output
        self.calls: tuple[Node, ...] = ()
        self.has_own_spans = process.origin.end == 0
        self.variables = {DOTNET_FOLDER: (process.cwd,)}

    def copy(self) -> Self:
        twin = super().copy()
        twin.shared, twin.emitted, twin.calls = self.shared, self.emitted, self.calls
        twin.has_own_spans = self.has_own_spans
        return twin

    def state(self) -> tuple[object, ...]:
        return (*super().state(), self.emitted)

    def blur(self, other: Self) -> None:
        super().blur(other)
        if self.emitted is not None and other.emitted is not None:
            self.emitted = values.either([self.emitted, other.emitted])

    def become(self, ends: Sequence[Shell]) -> None:
        """Stand for all of `ends`. Unlike `blur`, this keeps each value that a variable may have."""
        first, variables = ends[0].copy(), dict(ends[0].variables)
        for name in {name for end in ends[1:] for name in _differing(ends[0], end)}:
            self.trace.count_step()
            variables[name] = values.either([end.held(name) or () for end in ends])
        for other in ends[1:]:
            first.variables = other.variables
            first.blur(other)
            first.variables, first.attempt = variables, None
            first.branch = control.common_branch([first.branch, other.branch])
            first.status = first.status if first.status is other.status else Status.EITHER
            first.jump = first.jump if first.jump == other.jump else None
        self.cwd, self.env, self.variables, self.emitted = first.cwd, first.env, first.variables, first.emitted
        self.branch, self.attempt, self.status, self.jump = first.branch, first.attempt, first.status, first.jump

    def point_at(self, node: Node) -> None:
        if self.has_own_spans and node.end:
            windows.point_at(self, node.start, node.end)

    def emit(self, value: Value) -> None:
        if self.emitted is not None:
            self.emitted = values.bounded(self.emitted + value)
        elif value:
            self.print(values.as_lines(value))

    def may_throw(self) -> None:
        for states in self.shared.attempts:
            self.trace.count_step()
            if not states or states[-1].state()[:3] != self.state()[:3]:
                states.append(self.fork())
            if len(states) > _MAX_WATCHED:
                states[:] = gather(states)

    def held(self, key: str) -> Value | None:
        value = self.variables.get(key)
        return (value,) if isinstance(value, str) else value

    def load(self, name: str) -> Value:
        drive, key = _split(name)
        if drive == "env":
            return (windows.getenv(self, key),)
        if drive == "file":
            return lines_of(self, files.read(self, key))
        if key in _FIXED:
            return _FIXED[key]
        held = self.held(GLOBAL + key) if drive == "global" else None
        held = self.held(key) if held is None else held
        if isinstance(held, values.Array) and held.added:
            self.trace.count_step(len(held.added) >> 4)
            return held.as_changed()
        return self._automatic(key) if held is None else held

    def _automatic(self, key: str) -> Value:
        script = self.origin.script or ""
        match key:
            case "home":
                return (self.shared.home,)
            case "pwd":
                return (values.Item(self.cwd),)
            case "psscriptroot":
                return (script and paths.parent(script),)
            case "pscommandpath":
                return (script,)
            case "myinvocation":
                command = values.Table(holes.UNKNOWN, {"path": (script,), "definition": (script,)})
                return (values.Table(holes.UNKNOWN, {"mycommand": (command,)}),)
            case "profile":
                return (f"{self.shared.home}/Documents/PowerShell/Microsoft.PowerShell_profile.ps1",)
            case "lastexitcode":
                return (SOME_NUMBER,)
            case "input":
                return lines_of(self, self.stdin)
        return (holes.hole(holes.UNSET),)

    def assign(self, name: str, value: Value) -> None:
        drive, key = _split(name)
        if drive == "env":
            windows.setenv(self, key, str(values.joined(value)))
        elif drive == "file":
            files.write(self, key, values.as_lines(value))
        elif key == "psdefaultparametervalues":
            entries = [table.entries for table in value if isinstance(table, values.Table)]
            for parameter, default in (entries[0] if entries else {holes.UNKNOWN: ()}).items():
                self.set_default(parameter, default)
        elif key == "whatifpreference" and values.truth(value) is not False:
            self.unknown(Gap.CODE, "which later commands $WhatIfPreference switches off")
        elif key != "home" and key not in _FIXED:  # These are read-only: the assignment fails, and the script goes on.
            if drive == "global":
                self.store(GLOBAL + key, value)
            is_shadowed = drive == "global" and len(self.calls) > 1 and key in self.variables
            may_stay = is_shadowed or READ_ONLY + key in self.variables
            self.store(key, values.either([value, self.load(key)]) if may_stay else value)

    def set_default(self, parameter: str, value: Value) -> None:
        name = parameter.rpartition(":")[2].lower()
        if name == "encoding":
            self.store(DEFAULT_ENCODING, value)
        elif name not in ("erroraction", "usebasicparsing", "verbose", "timeoutsec"):
            self.unknown(Gap.CODE, "what $PSDefaultParameterValues adds to later commands")

    def path(self, text: str) -> str:
        """A path as a cmdlet reads it."""
        text = text.rpartition("::")[2] if "filesystem::" in text.lower() else str(text)
        if text[:5].lower() == "temp:":
            return f"{windows.getenv(self, 'TEMP')}/{text[5:]}"
        return self.shared.home + text[1:] if text[:2] in ("~", "~/", "~\\") else text


def _differing(one: Shell, other: Shell) -> list[str]:
    ours, theirs = one.variables, other.variables
    one.trace.count_step(len(ours) >> 5)
    return [name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name)]


def _split(name: str) -> tuple[str, str]:
    """Where a variable lives, and its key there."""
    drive, colon, rest = name.partition(":")
    drive = drive.lower()
    if not colon:
        return "", "_" if drive == "psitem" else drive
    if drive == "env":
        return drive, rest.lstrip("\\/")
    if drive in _SCOPES:
        return "global" * (drive in ("global", "script")), rest.lower()
    if drive in ("function", "alias"):
        return "", f"{drive}:{rest.lower().rpartition(':')[2]}"
    return "file", name


def lines_of(process: Process, text: str) -> Value:
    """A file's or a program's text, as PowerShell hands it on."""
    if holes.is_known(text):
        return values.bounded(tuple(text.splitlines()))
    sources = process.trace.sources
    if holes.is_plain(text):
        return tuple(text.splitlines())
    return (Some(text, lambda secrets: sources.reveal(text, roughly=True, only_secrets=secrets).splitlines()),)


def gather(ends: list[Shell]) -> list[Shell]:
    """One shell for each folder and jump."""
    groups: dict[object, list[Shell]] = {}
    for end in ends:
        groups.setdefault((end.cwd, end.jump), []).append(end)
    for group in groups.values():
        if len(group) > 1:
            group[0].become(group)
    return control.merge([group[0] for group in groups.values()])


def capture(shell: Shell, body: Callable[[Shell], list[Shell]]) -> list[tuple[Shell, Value]]:
    """Each way in which `body` ends, with what it has put out."""
    outer, shell.emitted = shell.emitted, ()
    results = [(end, end.emitted or ()) for end in body(shell)]
    for end, _ in results:
        end.emitted = outer
    return results


def collect(shell: Shell, body: Callable[[Shell], list[Shell]]) -> Value:
    """What `body` puts out, inside an expression, where only one shell can go on."""
    results = capture(shell, body)
    results = [one for one in results if not one[0].jump or one[0].jump[0] not in ("exit", "throw")] or results
    if len(results) > 1 or results[0][0] is not shell:
        shell.become([end for end, _ in results])
    return values.either([value for _, value in results])
