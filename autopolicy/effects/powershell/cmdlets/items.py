"""Listing, making, moving and deleting files, and the items of other drives."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from functools import partial

from autopolicy.effects import files, globs, holes, locate, transfers, windows
from autopolicy.effects.model import Deed, Extent, Gap
from autopolicy.effects.powershell import listing, values
from autopolicy.effects.powershell.cmdlets.table import Call
from autopolicy.effects.powershell.values import Below, Item, Some, Table, Value
from autopolicy.effects.process import Process
from autopolicy.facts import names, paths
from autopolicy.facts.interface import Kind

_SESSION_DRIVES = ("env", "variable", "function", "alias")


def targets(call: Call) -> Value:
    return call.get("LiteralPath", "Path") or tuple(path for item in call.piped or () for path in _piped_path(item))


def _piped_path(item: str) -> Value:
    """An object is bound by its properties."""
    entries = item.entries if isinstance(item, Table) else {}
    return next((entries[name] for name in ("literalpath", "pspath", "path") if name in entries), (item,))


def query(call: Call) -> listing.Query:
    filters = [windows.name_pattern(item) for item in call.get("Filter")]
    kind = "file" if call.get("File") == (values.TRUE,) else "folder" if call.get("Directory") == (values.TRUE,) else ""
    include, exclude = ([one.replace("\\", "/") for one in call.get(name)] for name in ("Include", "Exclude"))
    is_deep = call.may_be_on("Recurse") or "Depth" in call.named
    return listing.Query(filters, include, exclude, kind, is_deep, call.may_be_on("Force") or "Hidden" in call.named)


def each_path(call: Call, value: Value, *, only_secrets: bool = False) -> Iterator[tuple[Process, str]]:
    """Each file that `value` may name, with the process that acts on it. Other drives' items are left as they are."""
    wanted = query(call)
    for item in value:
        for target in values.options((item,), only_secrets=only_secrets and values.has_files((item,))):
            call.shell.trace.count_step()
            process = call.process.perhaps() if values.is_open(item) else call.process
            if listing.provider(target)[0]:
                yield process, target
                continue
            for path in listing.matching(call.shell, target, is_literal="LiteralPath" in call.named):
                is_filtered = wanted.narrows and holes.is_plain(path) and not wanted.accepts(process, path)
                # Copy-Item applies its filters within a folder, and not to the folder itself.
                if path and (not is_filtered or (call.name == "Copy-Item" and locate.is_folder(process, path))):
                    yield process, path


def read_drive(call: Call, target: str) -> Value:
    drive, name = listing.provider(target)
    if drive not in _SESSION_DRIVES:
        return (holes.OUTPUT,)
    if name and holes.is_known(name) and not globs.has_magic(name):
        return call.shell.load(f"{drive}:{name}")
    if drive != "env":
        return (values.derived(*(item for value in call.shell.variables.values() for item in value or ())),)
    matches = [key for key in (*call.process.env, *call.shell.trace.environment) if windows.matches_name([name], key)]
    is_narrow = len(name.strip("*")) > 2 and holes.is_known(name) and not names.is_secret_variable(name.strip("*"))
    if is_narrow and not any(map(names.is_secret_variable, matches)):
        return (holes.OUTPUT,)
    return (windows.dump_environment(call.process, f"{call.name} {target}"),)


def write_drive(call: Call, target: str, value: Value) -> bool:
    """False if `target` is a file."""
    drive, name = listing.provider(target)
    if drive in _SESSION_DRIVES and holes.is_known(name):
        call.shell.assign(f"{drive}:{name}", value)
    elif drive in ("registry", "cert", "wsman"):
        runs_later = "currentversion/run" in name.lower().replace("\\", "/")
        call.process.act(Deed.RUN_LATER if runs_later else Deed.CHANGE_SYSTEM, f"{call.name} {target}")
    elif drive:
        call.process.unknown(Gap.WRITE_TARGET, target)
    return bool(drive)


def _by_drive(call: Call, given: Value) -> tuple[Value, Value]:
    """The paths of files, and what the others hold."""
    others = [item for item in given if listing.provider(item)[0]]
    return tuple(item for item in given if item not in others), tuple(x for o in others for x in read_drive(call, o))


def list_children(call: Call) -> Value:
    folders, others = _by_drive(call, targets(call) or (".",) * (call.piped is None))
    if not folders:
        return others
    listed = listing.children(call.shell, folders, query(call), is_literal="LiteralPath" in call.named)
    if call.may_be_on("Name"):
        start = locate.resolve(call.process, call.shell.path(folders[0]))
        return values.mapped(partial(_name_from, start), listed)
    return listed + others


def _name_from(folder: str, item: str) -> str:
    if not isinstance(item, Item):
        return holes.OUTPUT
    return paths.relative(item, folder) if paths.is_within(item, folder) else paths.name(item)


def get(call: Call) -> Value:
    given, others = _by_drive(call, targets(call))
    others = tuple(Table(values.derived(item), {"value": (item,)}) for item in others)
    return listing.items(call.shell, given, query(call), is_literal="LiteralPath" in call.named) * bool(given) + others


def remove(call: Call) -> Value:
    given, wanted = targets(call), query(call)
    if wanted.is_deep and wanted.narrows:  # The filters then apply at every depth.
        given += listing.children(call.shell, given, wanted)
    for process, path in each_path(call, given):
        if not isinstance(path, Below) and write_drive(call, path, ()):
            continue
        kinds = locate.kinds(process, locate.resolve(process, path, follow=False))
        # Without -Recurse it asks about a folder that is not empty, and the default answer is yes.
        is_tree = Kind.FOLDER in kinds or (wanted.is_deep and kinds != {Kind.FILE})
        if wanted.is_deep and Kind.LINK in kinds and process.trace.facts.windows:
            files.delete(process.perhaps(), path, Extent.CONTENTS)  # Windows PowerShell may go through a junction.
        listing.delete(process, path, Extent.TREE if is_tree else Extent.ENTRY)
        _remove_without_temp(process, path)
    return ()


def _remove_without_temp(process: Process, path: str) -> None:
    """Off Windows, `$env:TEMP` is as a rule not set, and a path below it starts at the root."""
    trace, temp = process.trace, windows.getenv(process, "TEMP")
    rest = path[len(temp) :]
    is_unset = not trace.facts.windows and process.getenv("TEMP") is None and path.startswith(temp + "\\")
    if is_unset and locate.exists(process, rest):
        files.delete(process.perhaps(), rest, Extent.TREE)


def _pairs(call: Call, other: str) -> Iterator[tuple[Process, str, str]]:
    """Each source, with the argument that belongs to it."""
    given = call.get("LiteralPath", "Path") or (call.current,)
    for item in given:
        one = values.one_of((item,)) if isinstance(item, Some) else item
        for source, target in values.combinations(one, other):
            if not write_drive(call, target, values.UNKNOWN):
                for process, path in each_path(call, (source,)):
                    yield process.perhaps() if values.is_open(one) else process, path, call.shell.path(target)


def copy(call: Call) -> Value:
    for process, source, target in _pairs(call, call.text("Destination") or "."):
        if listing.provider(source)[0]:
            continue
        if isinstance(source, Below):
            files.write_tree(process, target, files.read_tree(process, source.folder), replaces=True)
            continue
        for destination in transfers.destinations(process, source.replace("\\", "/"), target.replace("\\", "/")):
            if call.may_be_on("Recurse") or not locate.is_folder(process, source):
                transfers.copy(process, source, destination, recursive=True)
            else:
                files.make_folder(process, destination)
    return (holes.OUTPUT,) * call.may_be_on("PassThru")


def move(call: Call) -> Value:
    for process, source, target in _pairs(call, call.text("Destination") or "."):
        if isinstance(source, Below):
            listing.delete(process, source, Extent.TREE)
        elif not write_drive(call, source, ()):
            for destination in transfers.destinations(process, source.replace("\\", "/"), target.replace("\\", "/")):
                _move(process, source, destination, replaces=call.may_be_on("Force"))
    return (holes.OUTPUT,) * call.may_be_on("PassThru")


def _move(process: Process, source: str, destination: str, *, replaces: bool) -> None:
    """It does not replace a file unless forced, so it surely works only where there is none."""
    transfers.move(process, source, destination, replaces=replaces or not locate.exists(process, destination))


def rename(call: Call) -> Value:
    for process, source, name in _pairs(call, call.text("NewName")):
        if isinstance(source, Below):
            listing.delete(process, source, Extent.TREE)
        elif not write_drive(call, source, ()):
            folder = paths.parent(locate.resolve(process, source, follow=False))
            _move(process, source, paths.join(folder, paths.name(name.replace("\\", "/"))), replaces=False)
    return (holes.OUTPUT,) * call.may_be_on("PassThru")


def new(call: Call) -> Value:
    kind = "directory" if call.name == "mkdir" else call.text("ItemType").lower() or "file"
    value, made = call.get("Value") or call.piped or (), list[str]()
    for item in call.get("Path") or (".",):
        one = values.one_of((item,)) if isinstance(item, Some) else item
        whole = values.combine(_joined_path, one, *call.get("Name")[:1])
        for text in values.options((whole,)):
            if not write_drive(call, text, value):
                process = call.process.perhaps() if values.is_open(whole) else call.process
                _make(call, process, kind, call.shell.path(text), values.joined(value))
        made += listing.items(call.shell, (whole,), listing.Query(), is_literal=True)
    return tuple(made)


def _make(call: Call, process: Process, kind: str, path: str, value: str) -> None:
    is_forced = call.may_be_on("Force")
    if "directory".startswith(kind) or "container".startswith(kind):
        files.make_folder(process, path)
    elif "file".startswith(kind):
        if is_forced:
            files.make_folder(process, paths.parent(locate.resolve(process, path)))
        if is_forced or not locate.exists(process, path):  # With -Force, it empties a file that is there.
            files.write(process, path, str(value))
    elif holes.is_known(kind):
        target = call.shell.path(value).replace("\\", "/")
        target = locate.resolve(process, target) if kind.startswith("j") or paths.has_drive(target) else target
        transfers.link(process, target, path, symbolic=not kind.startswith("h"), replaces=is_forced)
    else:
        process.unknown(Gap.WRITE_TARGET, path)


def new_temporary(call: Call) -> Value:
    return (listing.temporary_file(call.shell),)


def set_item(call: Call) -> Value:
    for target in values.options(call.get("LiteralPath", "Path")):
        write_drive(call, target, call.get("Value") or call.piped or ())  # Files do not support it.
    return ()


def set_property(call: Call) -> Value:
    for process, path in each_path(call, targets(call)):
        if not write_drive(call, path, ()):
            files.set_attributes(process, path)
    return ()


def _joined_path(folder: str, *parts: str) -> str:
    """A child that starts with a slash is still a child."""
    for part in parts:
        folder = folder.rstrip("/\\") + "/" + part.lstrip("/\\")
    return str(folder)


def join(call: Call) -> Value:
    parts = [values.joined(call.get("ChildPath"), "/"), *call.get("AdditionalChildPath")]
    folders = [values.one_of((item,)) if isinstance(item, Some) else item for item in targets(call)]
    joined = tuple(values.combine(_joined_path, folder, *parts) for folder in folders)
    return values.some_of(joined) if any(isinstance(item, Some) for item in targets(call)) else joined


def split(call: Call) -> Value:
    def part(text: str) -> str:
        folder, leaf = posixpath.split(text.replace("\\", "/").rstrip("/"))
        if not holes.is_plain(leaf) or call.named.keys() & {"Qualifier", "NoQualifier", "IsAbsolute"}:
            return values.derived(text)
        stem, suffix = posixpath.splitext(leaf)
        parts = {"Leaf": leaf, "LeafBase": stem, "Extension": suffix}
        return next((parts[name] for name in parts if name in call.named), folder + "/" * folder.endswith(":"))

    return values.mapped(part, targets(call))
