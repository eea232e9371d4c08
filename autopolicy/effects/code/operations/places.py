"""Working out paths, and listing folders."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable

from autopolicy.effects import globs, holes, locate, network
from autopolicy.effects.code import collections, texts
from autopolicy.effects.code.calls import Call, undecided
from autopolicy.effects.code.values import Items, Operation, Path, Table, Thing, Value, joined, text_of, truth_of
from autopolicy.facts import paths

_MAX_LISTED = 2_000


def _like(call: Call, text: str) -> Value:
    return Path(text) if isinstance(call.receiver, Path) or call.name.startswith("pathlib") else text


def computed(work: Callable[[str], str]) -> Operation:
    return lambda call: _like(call, work(call.text(0, "path", "p")))


def join(call: Call) -> Value:
    parts = list(map(text_of, call.arguments))
    if call.machine.is_python:
        return _like(call, texts.join_path(*parts) or ".")
    return texts.normalised(joined(filter(None, parts), "/").replace("//", "/")) or "."


def absolute(call: Call) -> Value:
    text = texts.join_path(*map(text_of, call.arguments))
    if holes.is_plain(text[:1]):
        text = texts.join_path(call.machine.cwd, text)
    return _like(call, texts.normalised(text))


def real(call: Call) -> Value:
    return _like(call, call.machine.absolute(call.text(0, "path")))


def relative(call: Call) -> Value:
    path, start = (call.text(0), call.text(1, "start", default="."))[:: 1 if call.machine.is_python else -1]
    path, start = (texts.join_path(call.machine.cwd, one) for one in (path, start))
    is_known = holes.is_plain(path + start) and path.startswith("/") and start.startswith("/")
    return _like(call, posixpath.relpath(path, start) if is_known else holes.derived(path, start))


def expand_user(call: Call) -> Value:
    head, slash, rest = call.text(0, "path").partition("/")
    if head.startswith("~"):
        home = call.machine.home
        head = home if head == "~" else "/root" if head == "~root" else paths.join(paths.parent(home), head[1:])
    return _like(call, head + slash + rest)


def expand_variables(call: Call) -> Value:
    return re.sub(
        r"\$(\w+)|\$\{(\w+)\}", lambda found: text_of(call.machine.getenv(found[1] or found[2])), call.text(0, "path")
    )


def home(call: Call) -> Value:
    return _like(call, call.machine.home)


def cwd(call: Call) -> Value:
    return _like(call, call.machine.cwd)


def split(call: Call) -> Value:
    text = call.text(0)
    if call.verb == "split":
        return Items([texts.folder_of(text), texts.name_of(text)])
    return Items(posixpath.splitext(text))


def base_name(call: Call) -> Value:
    return texts.name_of(call.text(0, "p")).removesuffix(call.text(1))


def renamed(call: Call) -> Value:
    """`with_name`, `with_stem` and `with_suffix`."""
    text, new = call.text(0), call.text(1, "name", "stem", "suffix")
    stem, suffix = posixpath.splitext(texts.name_of(text))
    name = {"with_name": new, "with_stem": new + suffix}.get(call.verb, stem + new)
    return Path(texts.join_path(texts.folder_of(text), name))


def url(call: Call) -> Value:
    text, base = call.text(0), call.text(1)
    if base and "://" not in text:
        scheme, mark, rest = base.partition("://")
        host, _, path = rest.partition("/")
        text = scheme + mark + host + texts.normalised(texts.join_path("/", texts.folder_of("/" + path), text))
    if text.startswith("file:"):
        text = network.file_of(text)
    return Thing(
        "<url>",
        [text],
        None,
        {"__str__": text, "href": text, "pathname": text if text[:1] == "/" else holes.derived(text)},
    )


def file_of_url(call: Call) -> Value:
    return network.file_of(call.text(0))


def change_folder(call: Call) -> Value:
    machine, before = call.machine, call.machine.cwd
    machine.put(machine.state, "cwd", machine.absolute(call.text(0, "path")))
    return Thing("<folder>", [], lambda _: None, {"__cwd__": before})


def _unknown_below(folder: str) -> str:
    return texts.join_path(folder, holes.OUTPUT)


def _matches(call: Call, folder: str, pattern: str, *, hidden: bool) -> list[str]:
    """An unknown path stands for matches that are too many to follow."""
    whole = texts.join_path(globs.escape(folder), pattern)
    found = globs.expand(call.process, whole, hidden=hidden) if holes.is_plain(whole) else None
    if found is None or len(found) > _MAX_LISTED:
        return [_unknown_below(folder or holes.derived(pattern))]
    call.machine.count(len(found))
    return found


def glob(call: Call) -> Value:
    if isinstance(call.receiver, Path):
        pattern = "**/" * (call.verb == "rglob") + call.text(1, "pattern")
        return Items(map(Path, _matches(call, call.text(0), pattern, hidden=True)), sure=False)
    pattern = call.text(0, "pathname")
    if call.machine.is_python and not call.may_be_on("recursive"):
        pattern = pattern.replace("**", "*")
    if call.option("root_dir", "cwd") is not None or "{" in pattern:
        return Items([holes.OUTPUT], sure=False)
    return Items(_matches(call, "", pattern, hidden=call.may_be_on("include_hidden", "dot")), sure=False)


def list_folder(call: Call) -> Value:
    folder = call.text(0, "path", default=".")
    found = _matches(call, folder, "**/*" if truth_of(call.option("recursive")) else "*", hidden=True)
    if call.verb == "iterdir":
        return Items(map(Path, found), sure=False)
    names = [path[len(folder) :].lstrip("/") for path in found]
    if call.verb in ("scandir", "readDir", "readDirSync") or call.option("withFileTypes"):
        return Items([_entry(call, name, path) for name, path in zip(names, found, strict=True)], sure=False)
    return Items(names, sure=False)


def _entry(call: Call, name: str, path: str) -> Value:
    known: dict[str, Value] = {"name": name, "path": path, "__str__": path}
    return Thing("<entry>", [path], lambda later: is_kind(later.with_arguments(path)), known)


def status(call: Call) -> Value:
    return _entry(call, texts.name_of(call.text(0)), call.text(0))


def is_kind(call: Call) -> Value:
    """Whether a path is a folder or a file, where we know. It keeps a walk from taking one for the other."""
    wants_folder, path = "dir" in call.verb.lower(), call.machine.absolute(call.text(0))
    if not holes.is_known(path) or not (wants_folder or "file" in call.verb.lower()):
        return holes.NUMBER
    kinds = locate.kinds(call.process, path)
    # What is absent now may be made by a program whose output we do not know.
    if len(kinds) > 1 or None in kinds or paths.is_elsewhere(path):
        return holes.NUMBER
    return locate.is_folder(call.process, path) == wants_folder


def walk(call: Call) -> Value:
    top, process = call.text(0, "top"), call.process
    root = locate.resolve(process, top)
    below = locate.walk(process, root, _MAX_LISTED) if holes.is_known(root) else None
    if below is None:
        names = Items([holes.OUTPUT], sure=False)
        return Items([Items([_like(call, _unknown_below(top)), names, names])], sure=False)
    call.machine.count(len(below))
    folders: dict[str, tuple[list[Value], list[Value]]] = {root: ([], [])}
    for path in below:
        is_folder = locate.is_folder(process, path)
        folders.setdefault(paths.parent(path), ([], []))[not is_folder].append(paths.name(path))
    rows = [
        Items(
            [
                _like(call, texts.join_path(top, paths.relative(path, root))),
                *(Items(names, sure=False) for names in lists),
            ]
        )
        for path, lists in folders.items()
    ]
    return Items(rows, sure=False)


def name_matches(call: Call) -> Value:
    name, pattern = call.text(0), call.text(1)
    if call.verb == "filter":
        names = collections.copy_items(call)
        assert isinstance(names, Items)
        kept = [
            one for one in names.values if name_matches(Call(call.machine, "", None, [one, pattern], {})) is not False
        ]
        return Items(kept, sure=False)
    return bool(globs.matcher(pattern)(name)) if holes.is_known(name) and globs.is_exact(pattern) else holes.NUMBER


def user_record(call: Call) -> Value:
    record = Table("object")
    for name in ("homedir", "pw_dir"):
        record.put(name, undecided([call.machine.home]), (0,))
    return record
