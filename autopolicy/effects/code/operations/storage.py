"""Reading, writing, moving and deleting files."""

from __future__ import annotations

from autopolicy.effects import files, globs, holes, locate, transfers
from autopolicy.effects.code import calls, members, texts
from autopolicy.effects.code.calls import Call
from autopolicy.effects.code.machine import Machine
from autopolicy.effects.code.values import (
    Items,
    Path,
    Thing,
    Value,
    items_of,
    joined,
    known_text,
    text_of,
    unknown_from,
)
from autopolicy.effects.model import Extent
from autopolicy.effects.trace import Stream
from autopolicy.facts import paths

_PATH_KEYWORDS = ("path", "file", "name", "filename", "fname", "path_or_buf", "filepath_or_buffer", "dotenv_path")
_WRITING = ("write", "writelines", "writestr", "end", "writeFile", "appendFile", "truncate", "print")
_READING = ("read", "readFile", "text", "getvalue")


def path_of(call: Call, position: int = 0, *names: str) -> str:
    text = call.text(position, *(names or _PATH_KEYWORDS))
    return holes.derived(text) if any(name.endswith("dir_fd") for name in call.keywords) else text


def on_receiver(call: Call) -> Call:
    """For a method that only a path object has."""
    return call.with_arguments(Path(text_of(call.receiver)), *call.arguments)


def is_stream(value: Value) -> bool:
    return isinstance(value, Thing) and value.name in ("<reader>", "<writer>")


def write_to(machine: Machine, stream: Value, text: str) -> None:
    calls.invoke(machine, members.member(machine, stream, "write"), [text])


def standard_output(machine: Machine, descriptor: str) -> Thing:
    def on_call(call: Call) -> Value:
        machine.print(unknown_from(*call.values), descriptor)
        return None

    return Thing("<writer>", [], on_call)


def reader(content: str, path: str | None = None) -> Thing:
    def on_call(call: Call) -> Value:
        if call.verb in _READING and not any(isinstance(value, int) for value in call.arguments):
            return content
        return holes.derived(content, text_of(calls.call_unknown(call.with_receiver(content))))

    return Thing("<reader>", [content], on_call, {"content": content, **({} if path is None else {"name": path})})


class _Writer:
    """An open file. Its text is held back until something else happens, or the script ends."""

    def __init__(self, machine: Machine, path: str, mode: str) -> None:
        self.machine, self.path, self.mode = machine, path, mode
        self.process, self.tag = machine.process(), machine.way[-1]
        self.pieces: list[str] = []
        self.stream: Stream | None = None
        self.is_open = False
        self.content = files.read(self.process, path) if "+" in mode and "w" not in mode else holes.OUTPUT
        machine.unflushed.append(self.flush)

    def on_call(self, call: Call) -> Value:
        if call.verb.startswith("read"):
            return self.content
        if call.verb in ("close", "flush", "seek", "tell", "fileno"):
            self.machine.flush(more=call.verb != "close")
            return holes.NUMBER
        is_exact = call.verb in _WRITING and call.verb != "writelines" and self.machine.way[-1] == self.tag
        self.pieces.append(call.text(0) if is_exact else unknown_from(*call.values))
        if self.flush not in self.machine.unflushed:
            self.machine.unflushed.append(self.flush)
        return holes.NUMBER

    def flush(self, more: bool) -> None:
        text, self.pieces = joined(self.pieces), []
        self.machine.note_dump(text)
        if self.is_open:
            if self.stream is not None:
                files.write_through(self.process, self.stream, text)
        elif "w" in self.mode:
            self.stream = files.write(self.process, self.path, text, more=more)
        else:
            self.stream = files.edit(self.process, self.path, text, append="r" not in self.mode)
        self.is_open = True


def open_path(machine: Machine, path: str, mode: str) -> Value:
    mode = mode.partition(":")[0] if holes.is_known(mode) else "w"
    if not any(letter in mode for letter in "wax+"):
        return reader(files.read(machine.process(), path), path)
    writer = _Writer(machine, path, mode)
    return Thing("<writer>", [writer.content], writer.on_call, {"name": path})


def open_file(call: Call) -> Value:
    target = call.get(0, *_PATH_KEYWORDS)
    if is_stream(target) or target is None:
        return target
    if isinstance(target, int):
        return reader(call.process.stdin) if target == 0 else standard_output(call.machine, str(target))
    default = "w" if call.verb == "createWriteStream" else "a" if call.verb.endswith("Handler") else "r"
    mode = call.option("flags") or call.get(1, "mode")
    is_mode = isinstance(mode, str) and (call.verb != "createWriteStream" or call.option("flags"))
    return open_path(
        call.machine, path_of(call), text_of(mode) if is_mode and call.verb != "createReadStream" else default
    )


def open_descriptor(call: Call) -> Value:
    flags = call.get(1, "flags")
    return open_path(
        call.machine, path_of(call), "r" if isinstance(flags, Thing) and flags.name == "os.O_RDONLY" else "w"
    )


def open_lazily(call: Call) -> Value:
    """`Bun.file`, which touches nothing until a method is called."""
    path = path_of(call)

    def on_call(later: Call) -> Value:
        operation = {"delete": delete, "unlink": delete, "write": write, "writer": write}.get(later.verb, read)
        return (
            holes.NUMBER
            if later.verb in ("exists", "stat")
            else operation(later.with_arguments(path, *later.arguments))
        )

    is_secret = call.process.trace.places.is_secret(call.machine.absolute(path))
    return Thing("<file>", [holes.hole(holes.LOCAL | holes.SECRET * is_secret)], on_call, {"path": path})


def edit_in_place(call: Call) -> Value:
    """`fileinput`, which with `inplace` sends what is printed back to the file."""
    given = call.get(0, "files")
    names = items_of(given).values if isinstance(given, Items) else call.machine.arguments if given is None else [given]
    contents = [files.read(call.process, text_of(name)) for name in names]
    for name in names if call.may_be_on("inplace") or call.get(1) else ():
        files.edit(call.process, text_of(name))
    return reader(holes.derived(*contents or [call.process.stdin]))


def read(call: Call) -> Value:
    target = call.get(0, *_PATH_KEYWORDS)
    if isinstance(target, Thing) and is_stream(target):
        return target.members.get("content", holes.OUTPUT)
    return call.process.stdin if target == 0 else files.read(call.process, path_of(call))


def load(call: Call) -> Value:
    """A library parses a file, a stream or a URL."""
    if "://" in path_of(call):
        from autopolicy.effects.code.operations.requests import fetch  # It imports this module.

        return fetch(call)
    is_path = isinstance(call.get(0, *_PATH_KEYWORDS), str | Path)
    return Thing("<data>", [unknown_from(read(call) if is_path else None, *call.values)])


def load_variables(call: Call) -> Value:
    return holes.derived(files.read(call.process, path_of(call) or ".env"))


def write(call: Call) -> Value:
    target, content = call.get(0, *_PATH_KEYWORDS), call.text(1, "data")
    call.machine.note_dump(content)
    if is_stream(target) or isinstance(target, int):
        write_to(call.machine, open_file(call), content)
    elif call.verb.startswith("append") or call.option("append") or (known_text(call.option("flag")) or "w")[:1] == "a":
        files.edit(call.process, path_of(call), content, append=True)
    else:
        files.write(
            call.process,
            text_of(target.members.get("path", target)) if isinstance(target, Thing) else path_of(call),
            content,
        )
    return None


def save(call: Call) -> Value:
    """A library writes its object to the path that it is given, as `savefig` and `to_csv` do."""
    data = unknown_from(call.receiver, *call.values)
    targets = call.arguments[::-1] if call.name in ("torch.save", "joblib.dump") else call.arguments[:1]
    target = next(iter(targets), None) or call.option(*_PATH_KEYWORDS)
    if is_stream(target):
        write_to(call.machine, target, data)
    elif isinstance(target, Path) or (isinstance(target, str) and ("." in target or "/" in target)):
        files.write(call.process, text_of(target), holes.derived(data, taint=holes.LOCAL))
    return data


def touch(call: Call) -> Value:
    files.edit(call.process, path_of(call), "", append=True)
    return None


def truncate(call: Call) -> Value:
    files.write(call.process, path_of(call), "")
    return None


def make_folder(call: Call) -> Value:
    files.make_folder(call.process, path_of(call))
    return None


def set_attributes(call: Call) -> Value:
    files.set_attributes(call.process, path_of(call))
    return None


def delete(call: Call) -> Value:
    is_tree = not call.machine.is_python and call.verb.startswith(("rm", "remove")) and call.may_be_on("recursive")
    files.delete(call.process, path_of(call), Extent.TREE if is_tree else Extent.ENTRY)
    return None


def delete_tree(call: Call) -> Value:
    targets = call.get(0, *_PATH_KEYWORDS, "directory", "paths")
    for target in targets.values if isinstance(targets, Items) else [path_of(call, 0, *_PATH_KEYWORDS, "directory")]:
        calls.spread([target], lambda chosen: _delete_matches(call, text_of(chosen[0])))
    return None


def _delete_matches(call: Call, text: str) -> Value:
    is_pattern = not call.name.startswith(("shutil", "fs.")) and holes.is_known(text) and globs.has_magic(text)
    matches = globs.expand(call.process, text) if is_pattern else [text]
    for match in [holes.derived(text)] if matches is None else matches or [text]:
        files.delete(call.process, match, Extent.CONTENTS if call.verb.startswith("empty") else Extent.TREE)
    return None


def _ends(call: Call) -> list[tuple[str, str]]:
    source, target = path_of(call, 0, "src", "old"), path_of(call, 1, "dst", "new", "target")
    if call.name in ("shutil.move", "shutil.copy", "shutil.copy2") or call.verb.endswith("_into"):
        return [(source, one) for one in transfers.destinations(call.process, source, target)]
    return [(source, target)]


def move(call: Call) -> Value:
    for source, target in _ends(call):
        transfers.move(call.process, source, target)
    return Path(path_of(call, 1, "dst", "target"))


def move_unknown(call: Call) -> Value:
    """Text and tables have `rename` and `replace` too, but only a path's takes just another path."""
    is_path = isinstance(call.get(0), Path) or (call.verb == "rename" and "/" in (known_text(call.get(0)) or ""))
    if len(call.values) == 1 and is_path:
        return move(on_receiver(call))
    return unknown_from(
        call.receiver, *call.values, *calls.lose_sight_of(call.machine, call.values, unknown_from(call.receiver))
    )


def copy(call: Call) -> Value:
    for source, target in _ends(call):
        transfers.copy(call.process, source, target, recursive=True)
    return Path(path_of(call, 1, "dst", "target"))


def link(call: Call) -> Value:
    target, name = _ends(call)[0][:: -1 if call.verb.endswith("_to") else 1]
    transfers.link(call.process, target, name, symbolic="sym" in call.verb, replaces=False)
    return None


def open_archive(call: Call) -> Value:
    inner = open_file(call.with_arguments(call.get(0, *_PATH_KEYWORDS, "fileobj"), call.get(1, "mode") or "r"))

    def on_call(later: Call) -> Value:
        if later.verb in ("extract", "extractall"):
            return extract(later)
        if later.verb in ("add", "write"):
            write_to(call.machine, inner, files.read_tree(later.process, path_of(later)))
        elif later.verb in ("writestr", "addfile"):
            write_to(call.machine, inner, unknown_from(*later.values))
        return unknown_from(inner)

    return Thing("<archive>", [unknown_from(inner)], on_call)


def extract(call: Call) -> Value:
    folder = call.text(call.verb != "extractall", "path", "extract_dir", default=".")
    files.write_tree(call.process, folder, unknown_from(call.receiver, *call.values), replaces=True)
    return None


def make_archive(call: Call) -> Value:
    content = files.read_tree(call.process, call.text(2, "root_dir", default="."))
    path = f"{call.text(0, 'base_name')}.{call.text(1, 'format').replace('gztar', 'tar.gz')}"
    files.write(call.process, path, content)
    return path


def temp_folder(machine: Machine) -> str:
    return machine.base.getenv("TMPDIR") or next(iter(machine.base.trace.facts.temp_folders), "/tmp")


def make_temporary(call: Call) -> Value:
    """The name is made up. It only has to be new, and in the right folder."""
    machine, process, serial = call.machine, call.process, f"XXXXXX{call.process.trace.overlay.change_count + 1}"
    if call.name.startswith("fs."):
        path = call.text(0) + serial
    else:
        first = 4 if call.verb.endswith("TemporaryFile") else 0
        name = call.text(first + 1, "prefix", default="tmp") + serial + call.text(first, "suffix")
        path = texts.join_path(call.text(first + 2, "dir") or temp_folder(machine), name)
    path = locate.resolve(process, path) if paths.is_absolute(path) or not holes.is_plain(path) else path
    if "dtemp" in call.verb or "Dir" in call.verb:
        files.make_folder(process, path, parents=False)
        named: dict[str, Value] = {"name": path, "__enter__": path}
        return Thing("<folder>", [], lambda _: None, named) if call.verb == "TemporaryDirectory" else path
    if call.verb == "mktemp":
        return path
    opened = open_path(machine, path, "w")
    return opened if call.verb.endswith("TemporaryFile") else Items([opened, path]) if call.verb == "mkstemp" else path
