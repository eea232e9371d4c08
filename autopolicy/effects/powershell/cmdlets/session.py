"""Cmdlets that change the session: its folder, variables and aliases."""

from __future__ import annotations

from autopolicy.effects import globs, holes, windows
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.powershell import listing, values
from autopolicy.effects.powershell.cmdlets import items
from autopolicy.effects.powershell.cmdlets.table import Call
from autopolicy.effects.powershell.shell import FOLDER_STACK, READ_ONLY, Shell, gather
from autopolicy.effects.powershell.values import Item, Table, Value
from autopolicy.effects.process import Status

_MAX_FOLDERS = 4


def enter(call: Call) -> list[Shell]:
    shell, is_push = call.shell, call.name == "Push-Location"
    given = items.targets(call) or ("." if is_push else "~",)
    found = [path for _, path in items.each_path(call, given)]
    if any(listing.provider(path)[0] == "env" for path in found):
        call.process.unknown(Gap.CODE, "what later commands do in the drive Env:")
    if len(found) > _MAX_FOLDERS or any(path in ("-", "+") or listing.provider(path)[0] for path in found):
        found = [holes.UNKNOWN]
    ends, is_sure = [], bool(found)
    for path in found:
        moved = shell.fork()
        if is_push:
            stack = shell.held(FOLDER_STACK) or ()
            moved.store(FOLDER_STACK, values.UNKNOWN if "StackName" in call.named else (*stack[-8:], shell.cwd))
        is_sure &= windows.enter(moved, path)
        moved.store("pwd", None)
        moved.status = Status.SUCCEEDS
        moved.emit((Item(moved.cwd),) * call.may_be_on("PassThru"))
        ends.append(moved)
    if is_sure and len(ends) == 1:
        ends[0].branch = shell.branch
    elif not is_sure:
        stayed = shell.fork()
        action = call.get("ErrorAction") or shell.load("ErrorActionPreference")
        stayed.status, stayed.jump = Status.FAILS, ("throw", 1) if values.joined(action).lower() == "stop" else None
        ends.append(stayed)
    return ends


def leave(call: Call) -> list[Shell]:
    shell, stack = call.shell, call.shell.held(FOLDER_STACK) or ()
    if "StackName" in call.named or not all(map(holes.is_known, stack)):
        shell.cwd = holes.UNKNOWN
    elif stack:
        shell.cwd = stack[-1]
        shell.store(FOLDER_STACK, stack[:-1])
    return gather([shell])


def location(call: Call) -> Value:
    return (Item(call.shell.cwd),)


def date(call: Call) -> Value:
    """A time stamp in a file's name cannot lead to another folder, unless its format says so."""
    words = call.arguments
    is_stamp = any(word.lower().startswith(("-f", "-u")) for word in words) and not any(
        "/" in w or "\\" in w for w in words
    )
    return (holes.NUMBER if is_stamp and holes.is_known("".join(words)) else values.Stamp(values.derived(*words)),)


def random(call: Call) -> Value:
    if call.name == "New-Guid":
        return (values.GUID,)
    choices = tuple(item for item in call.arguments if not item.startswith("-") and not item.isdigit())
    return values.some_of(choices) or (values.SOME_NUMBER,)


def set_variable(call: Call) -> Value:
    shell, value = call.shell, call.get("Value") or call.piped or ()
    for name in call.get("Name"):
        if not holes.is_known(name) or globs.has_magic(name) or call.text("Scope").isdigit():
            call.process.unknown(Gap.CODE, f"which variable {call.name} changes")
        elif name.lower() == "home" and call.may_be_on("Force"):
            shell.store("home", values.either([value, shell.load("home")]))
        elif "Option" in call.named:  # A read-only variable would keep its value through later assignments.
            shell.assign(name, value)
            shell.store(READ_ONLY + name.lower(), value)
        else:
            shell.assign("global:" * (call.text("Scope").lower() in ("global", "script")) + name, value)
    return ()


def get_variable(call: Call) -> Value:
    value = items.read_drive(call, "variable:" + call.text("Name"))
    return (
        value
        if call.may_be_on("ValueOnly")
        else (Table(values.derived(*value), {"value": value, values.VARIABLE: ()}),)
    )


def set_alias(call: Call) -> Value:
    name = call.text("Name")
    if not holes.is_known(name):
        call.process.unknown(Gap.CODE, "which alias is set")
    call.shell.assign("alias:" + name, call.get("Value"))
    return ()


def find_command(call: Call) -> Value:
    """Whichever property of the result is run, it is that command."""
    name = call.text("Name")
    if len(call.get("Name")) != 1 or globs.has_magic(name):
        return (holes.OUTPUT,)
    return (Table(holes.OUTPUT, dict.fromkeys(("source", "path", "name", "definition", values.COMMAND), (name,))),)


def set_policy(call: Call) -> Value:
    if call.text("Scope").lower() != "process":
        call.process.act(Deed.CHANGE_SETTINGS, call.name)
    return ()
