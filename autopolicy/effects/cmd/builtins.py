"""cmd's own commands, and how it finds a program."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from autopolicy.effects import files, holes, launch, locate, transfers, windows
from autopolicy.effects.cmd import interpreter
from autopolicy.effects.control import Scope, merge
from autopolicy.effects.model import Deed, Extent, Gap
from autopolicy.effects.process import Process, Status
from autopolicy.facts import names, paths
from autopolicy.facts.interface import Kind
from autopolicy.syntax import cmd

_NAME = re.compile(r'[\s@,;=]*+((?:"[^"]*+"?|[^\s",;=])*+)(.*)', re.DOTALL)
_SWITCHES = re.compile(r"(?i)(?:/(?:-?[a-z?]|a:?[-rhsaidl]+))+")
_FOLDERS, _SAVED = "folders", "saved "


class Call(NamedTuple):
    scope: Scope
    process: Process
    rest: str
    switches: frozenset[str]  # in lower case, without the slash
    operands: list[str]


def split_name(text: str) -> tuple[str, str]:
    """A builtin needs no space after it, as in `cd..`, `rd/s` and `echo.`."""
    found = _NAME.match(text)
    assert found is not None
    short = re.match(r"(?i)(echo)[.(:/\\]|(cd|chdir|dir|md|rd|del)(?=\.[.\\]|\\)|([a-z]+)(?=/)", found[1])
    if short and (name := short[short.lastindex or 0].lower()) in (*_BUILTINS, "goto", "exit", "call", "cmd"):
        return name, " " + found[1][short.end() :] + found[2]
    return found[1].replace('"', ""), found[2]


def run(scope: Scope, name: str, rest: str) -> list[Scope]:
    if re.fullmatch(r"[A-Za-z]:", name):
        name, rest = "cd", f" /d {name}"
    process, builtin = windows.own_process(scope), _BUILTINS.get(name.lower())
    if builtin is None:
        return _run_program(scope, process, name, rest)
    # A switch may touch the name before it, as in `rd build/s`. A path with forward slashes is still judged as one.
    words = [part for word in cmd.words(rest) for part in _parted(word)]
    switches = {part for word in words if _SWITCHES.fullmatch(word) for part in word.lower().split("/")}
    operands = [word for word in words if not _SWITCHES.fullmatch(word)]
    windows.begin(process, [name.lower(), *words])
    ends = None if "?" in switches else builtin(Call(scope, process, rest, frozenset(switches), operands))
    if ends is None:
        scope.attempt = process.attempt
    return ends or [scope]


def _parted(word: str) -> list[str]:
    found = re.fullmatch(r"(?i)([^/]+)((?:/[sqf])+)", word)
    return [found[1], found[2]] if found else [word]


def _run_program(scope: Scope, process: Process, name: str, rest: str) -> list[Scope]:
    """cmd looks in the working folder first."""
    suffixes = ("",) if name.lower().endswith((".bat", ".cmd")) else (".bat", ".cmd")
    batch = next((name + one for one in suffixes if holes.is_plain(name) and locate.exists(process, name + one)), None)
    if windows.is_activation(process, name):
        return [scope]
    entry = scope.trace.catalog.entry(launch.bare_name(process, batch or name))
    if batch and not (entry and entry.local) and "node_modules" not in batch:
        return _run_batch(scope, process, batch, cmd.words(rest))
    if launch.bare_name(process, name).lower() == "cmd":
        windows.open_or_start(process, name, rest)
    else:
        words = windows.split_command_line(rest)
        if entry is not None and entry.suspect:  # The ports of Unix tools expand wildcards themselves.
            words = [match for word in words for match in windows.expand_word(process, word)]
        windows.start(process, [name, *words])
    scope.status, scope.attempt = process.status, process.attempt
    return [scope]


def _run_batch(scope: Scope, process: Process, name: str, arguments: list[str]) -> list[Scope]:
    """It runs in this very cmd, so its folder and variables outlast it."""
    windows.begin(process, [launch.bare_name(process, name), *arguments])
    ends = []
    for code, path in launch.script_versions(process, name):
        runner = scope.fork()
        runner.origin = process.origin._replace(script=path)
        launch.descend(runner)
        ends += interpreter.run_text(runner, code, (path or name, *arguments))
    for end in ends:
        end.origin, end.depth = scope.origin, scope.depth
    return merge(ends) or [scope]


def _matches(call: Call, operands: list[str]) -> list[str]:
    return [path for operand in operands for path in windows.expand(call.process, operand, brackets=False)]


def _remove_folder(call: Call) -> None:
    for path in call.operands:
        files.delete(
            call.process,
            path.rstrip("\\/") if path[1:].strip(":\\/") else path,
            Extent.TREE if "s" in call.switches else Extent.ENTRY,
        )


def _delete(call: Call) -> None:
    """A folder stands for the files in it. With /s, the name is looked for at every depth."""
    process = call.process
    for operand in call.operands:
        path = operand.replace("\\", "/")
        resolved = locate.resolve(process, path)
        is_unseen_folder = not windows.is_near(process, resolved) and "." not in paths.name(path) and "*" not in path
        if locate.is_folder(process, path) or path.endswith("/") or (is_unseen_folder and "s" in call.switches):
            path = paths.join(path, "*")
        folder, name = posixpath.split(path)
        if "s" in call.switches and holes.is_plain(path):
            windows.delete_matches(process, folder + "/" * folder.endswith(":") or ".", [windows.name_pattern(name)])
        for match in _matches(call, [path]):
            if locate.kinds(process, locate.resolve(process, match, follow=False)) != {Kind.FOLDER}:
                files.delete(process, match)


def _transfer(call: Call, operation: Callable[[Process, str, str], None]) -> None:
    *sources, target = call.operands if len(call.operands) > 1 else [*call.operands, "."]
    sources = [part for source in sources for part in source.split("+") if part]
    for source in _matches(call, sources):
        for destination in transfers.destinations(call.process, source.replace("\\", "/"), target.replace("\\", "/")):
            operation(call.process, source, destination if "*" not in destination else holes.UNKNOWN)


def _copy(process: Process, source: str, destination: str) -> None:
    transfers.copy(process, source, destination, recursive=True)


def _rename(call: Call) -> None:
    for source in _matches(call, call.operands[:1]) if call.operands[1:] else ():
        path = locate.resolve(call.process, source, follow=False)
        name = call.operands[1].replace("*", posixpath.splitext(paths.name(path))[0], 1)
        target = paths.join(paths.parent(path), name)
        transfers.move(call.process, path, target, replaces=not locate.exists(call.process, target))


def _make_folder(call: Call) -> None:
    for path in call.operands:
        files.make_folder(call.process, path)


def _link(call: Call) -> None:
    if len(call.operands) == 2:
        name, target = call.operands[0], call.operands[1].replace("\\", "/")
        target = locate.resolve(call.process, target) if "j" in call.switches or paths.has_drive(target) else target
        transfers.link(call.process, target, name, symbolic="h" not in call.switches, replaces=False)


def _enter(call: Call) -> list[Scope] | None:
    """The name may hold spaces without quotes. Without /d, another drive's folder is set but not entered."""
    scope, target = call.scope, re.sub(r'(?i)^\s*/d\s*|"', "", call.rest).strip()
    if not target:
        call.process.print(scope.cwd + "\n")
        return None
    moved, is_push = scope.fork(), call.process.origin.argv[0] == "pushd"
    is_sure = windows.enter(moved, "".join(_matches(call, [target])[:1]))
    if is_push:
        moved.store(_FOLDERS, (*tuple(scope.variables.get(_FOLDERS) or ())[-8:], scope.cwd))
    moved.status, stayed = Status.SUCCEEDS, scope.fork()
    if "d" not in call.switches and not is_push and paths.root(moved.cwd) != paths.root(scope.cwd):
        return [moved, stayed]
    if is_sure:
        moved.branch = scope.branch
    stayed.status = Status.FAILS
    return [moved] if is_sure else [moved, stayed]


def _leave(call: Call) -> None:
    if stack := call.scope.variables.get(_FOLDERS):
        call.scope.cwd = stack[-1]
        call.scope.store(_FOLDERS, stack[:-1] if isinstance(stack, tuple) else stack)


def _set(call: Call) -> None:
    text = re.sub(r"(?i)^\s*(?:/[ap]\s*)?", "", call.rest)
    name, equals, value = (text[1:].rpartition('"')[0] if text.startswith('"') else text).partition("=")
    kind = call.rest.lstrip()[:2].lower()
    if equals:
        value = holes.NUMBER if kind == "/a" else holes.derived(call.process.stdin) if kind == "/p" else value
        windows.setenv(call.scope, name.rstrip("+-*/ ") if kind == "/a" else name, value)
        return
    known = [
        key for key in (*call.scope.env, *call.scope.trace.environment) if key.upper().startswith(name.strip().upper())
    ]
    if not name.strip() or any(map(names.is_secret_variable, (name.strip(), *known))):
        call.process.print(windows.dump_environment(call.process, "set"))
    else:
        call.process.print(holes.OUTPUT)


def _set_local(call: Call) -> None:
    call.scope.store(_SAVED + "folder", call.scope.cwd)
    for name, value in call.scope.env.items():
        call.scope.store(_SAVED + name, value)


def _end_local(call: Call) -> list[Scope]:
    """It brings back the folder and the variables of the last `setlocal`."""
    scope, restored = call.scope, call.scope.fork()
    if folder := scope.variables.get(_SAVED + "folder"):
        restored.cwd = str(folder)
        restored.env = {name: str(scope.variables.get(_SAVED + name) or "") for name in scope.env}
    return [restored]


def _start(call: Call) -> None:
    """The first argument is a title if it is quoted."""
    process, rest, has_title = call.process.perhaps(), call.rest, False
    while found := re.match(r'(?i)\s*(?:/d\s*("[^"]*"|\S+)|/\w+(?=\s)|("[^"]*"))', rest):
        if found[2] and has_title:
            break
        has_title = has_title or bool(found[2])
        process.cwd = locate.resolve(process, found[1].strip('"')) if found[1] else process.cwd
        rest = rest[found.end() :]
    name, line = split_name(rest)
    if name.lower() in _BUILTINS or name.lower().endswith((".bat", ".cmd")):
        launch.run_code(process, "cmd", rest)
    elif name:
        windows.open_or_start(process, name, line)


def _type(call: Call) -> None:
    call.process.print("".join(files.read(call.process, path) for path in _matches(call, call.operands)))


def _echo(call: Call) -> None:
    if call.rest.strip().lower() not in ("on", "off"):
        call.process.print(call.rest[1:] + "\n")


def _changes_system(call: Call) -> None:
    """These only report, unless they are given a value."""
    if "=" in call.rest or (call.operands and call.process.origin.argv[0] in ("date", "time")):
        call.process.act(Deed.CHANGE_SYSTEM, call.process.origin.argv[0])
    call.process.print(holes.OUTPUT)


def _path(call: Call) -> None:
    if value := call.rest.strip(" ="):
        windows.setenv(call.scope, "PATH", value)


_BUILTINS: dict[str, Callable[[Call], list[Scope] | None]] = {
    **dict.fromkeys(("rd", "rmdir"), _remove_folder),
    **dict.fromkeys(("del", "erase"), _delete),
    **dict.fromkeys(("ren", "rename"), _rename),
    **dict.fromkeys(("md", "mkdir"), _make_folder),
    **dict.fromkeys(("cd", "chdir", "pushd"), _enter),
    **dict.fromkeys(("assoc", "ftype", "date", "time"), _changes_system),
    **dict.fromkeys(("dir", "ver", "vol"), lambda call: call.process.print(holes.OUTPUT)),
    **dict.fromkeys(("cls", "color", "pause", "prompt", "title", "verify", "break", "rem"), lambda _: None),
    "copy": lambda call: _transfer(call, _copy),
    "move": lambda call: _transfer(call, transfers.move),
    "shift": lambda call: call.process.unknown(Gap.CODE, "the arguments after `shift`"),
    "mklink": _link,
    "popd": _leave,
    "set": _set,
    "path": _path,
    "setlocal": _set_local,
    "endlocal": _end_local,
    "start": _start,
    "type": _type,
    "echo": _echo,
}
