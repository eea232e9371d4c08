"""Reading, searching and writing what is in files."""

from __future__ import annotations

from autopolicy.effects import files, globs, holes, locate
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.model import Extent
from autopolicy.effects.powershell import listing, values
from autopolicy.effects.powershell.cmdlets import items
from autopolicy.effects.powershell.cmdlets.table import Call
from autopolicy.effects.powershell.shell import lines_of
from autopolicy.effects.powershell.values import Below, Item, Value
from autopolicy.effects.programs import archives
from autopolicy.effects.programs.search import Query, would_print


def _read(call: Call, given: Value) -> str:
    texts = [
        listing.mark_as_read(call.process, item) + holes.OUTPUT
        for item in given
        if values.has_files((item,)) and values.is_open(item)
    ]
    for process, path in items.each_path(call, given, only_secrets=True):
        if isinstance(path, Below):
            texts.append(files.read_tree(process, path.folder))
        else:
            texts.append(
                values.joined(items.read_drive(call, path)) if listing.provider(path)[0] else files.read(process, path)
            )
    return "".join(texts)


def get(call: Call) -> Value:
    text = _read(call, items.targets(call))
    if call.named.keys() & {"TotalCount", "Tail"}:
        return values.some_of(lines_of(call.process, text))
    return (text,) if call.may_be_on("Raw") else lines_of(call.process, text)


def parse(call: Call) -> Value:
    given = call.get("LiteralPath", "Path") or (call.input if values.has_files(call.input) else ())
    return (values.derived(_read(call, given), *call.arguments, taint=holes.LOCAL),)


def search(call: Call) -> Value:
    """A secret that a wildcard or a listing takes in counts only if one of its lines would be printed."""
    named = call.get("LiteralPath", "Path")
    piped = tuple(item for item in call.input if values.has_files((item,)))
    texts = [item for item in call.input if item not in piped]
    for item in piped:  # A listing's names and other properties are only text.
        found = values.options((item,), only_secrets=True)
        named += values.some_of(tuple(one for one in found if isinstance(one, Item | Below)))
        texts.append(holes.OUTPUT)
    patterns = call.get("Pattern")
    prints_all = call.named.keys() & {"NotMatch", "Context"} or not holes.is_known("".join(patterns))
    query = Query(None if prints_all else patterns, "fixed" if "SimpleMatch" in call.named else "extended")
    for item in () if call.get("Quiet") == (values.TRUE,) else named:
        is_swept = values.is_open(item) or globs.has_magic(item.replace("\\", "/"))
        for process, path in items.each_path(call, (item,), only_secrets=True):
            if isinstance(path, Below):
                texts.append(files.read_tree(process, path.folder, lambda one: would_print(call.process, query, one)))
            elif not is_swept or would_print(process, query, locate.resolve(process, path)):
                texts.append(files.read(process, path))
    if call.get("Quiet") == (values.TRUE,):
        return (values.SOME_FLAG,)
    return (values.derived(*texts, taint=holes.LOCAL * bool(named)),)


def _write(call: Call, value: Value, content: str) -> None:
    given = items.targets(call) if call.name.endswith("-Content") else call.get("LiteralPath", "Path")
    is_edit = any(listing.was_read(call.process, item, content) for item in given)
    for process, path in items.each_path(call, given):
        if isinstance(path, Below):
            listing.delete(process, path, Extent.SOME)
        elif items.write_drive(call, path, value):
            continue
        elif call.name == "Add-Content" or call.get("Append") == (values.TRUE,) or is_edit:
            files.edit(process, path, content, append=not is_edit)
        elif call.get("NoClobber") != (values.TRUE,) or not locate.exists(process, path):
            files.write(process, path, content)


def write(call: Call) -> Value:
    value = call.get("Value") or (call.input if call.name != "Clear-Content" else ())
    content = values.concatenated(*value) if "NoNewline" in call.named else values.as_lines(value)
    _write(call, value, content if content.strip() else "")
    return value * call.may_be_on("PassThru")


def export(call: Call) -> Value:
    _write(call, call.input, values.derived(*call.input, taint=holes.LOCAL))
    return ()


def tee(call: Call) -> Value:
    if "Variable" in call.named:
        call.shell.assign(call.text("Variable"), call.input)
    else:
        _write(call, call.input, values.as_lines(call.input))
    return call.input


def compress(call: Call) -> Value:
    found = items.each_path(call, items.targets(call), only_secrets=False)
    content = archives.pack(call.process, [path.folder if isinstance(path, Below) else path for _, path in found])
    target = call.shell.path(call.text("DestinationPath"))
    if call.may_be_on("Force") or not locate.exists(call.process, target):
        files.write(call.process, target, content)
    else:
        files.edit(call.process, target, content)
    return ()


def expand(call: Call) -> Value:
    for process, path in items.each_path(call, items.targets(call)):
        stem = path.replace("\\", "/").rpartition("/")[2].rpartition(".")[0]
        folder = call.shell.path(call.text("DestinationPath")) or stem
        dispatch.run(process.piped(), ["unzip", "-o" if call.may_be_on("Force") else "-n", str(path), "-d", folder])
    return ()
