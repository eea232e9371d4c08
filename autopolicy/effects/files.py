"""Reading, writing and deleting files: the effects, and the changes that later steps see.

Every function takes a path as the program was given it, holes and all.
"""

from __future__ import annotations

from collections.abc import Callable

from autopolicy.effects import globs, holes, locate, network
from autopolicy.effects.model import Act, Change, Delete, Extent, Gap, Read, Unknown, Use, Write
from autopolicy.effects.overlay import NEW_FOLDER, NOTHING, Branch, Node
from autopolicy.effects.process import Process
from autopolicy.effects.trace import Stream
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind
from autopolicy.facts.loss import worst
from autopolicy.facts.loss_kinds import NOTHING_LOST, Loss, Stake
from autopolicy.facts.places import Zone
from autopolicy.syntax.errors import MAX_COMMAND_BYTES

_MAX_VERSIONS = 4
_SINKS = frozenset({"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/random", "/dev/urandom"})
_SOCKETS = ("/dev/tcp/", "/dev/udp/")
_SECRET = holes.hole(holes.SECRET | holes.LOCAL)


def _device(path: str) -> str:
    """The path as its own machine names it, if it is below /dev."""
    local = path[path.find("/") :] if paths.is_elsewhere(path) else path
    return local if local.startswith("/dev/") else ""


def open_stream(process: Process, path: str) -> Stream | None:
    """The stream behind a resolved path such as /dev/stdin, or that of a process substitution."""
    device = _device(path)
    stream = process.trace.pipes.get(device or path)
    return process.streams.get(device[8:]) if stream is None and device.startswith("/dev/fd/") else stream


def read(process: Process, text: str, use: Use = Use.CONTENT) -> str:
    """The file's content, as a rule a lazy hole."""
    return _one_of(process, _versions_at(process, locate.resolve(process, text), text, use))


def _one_of(process: Process, versions: list[str]) -> str:
    if len(versions) > 1:
        return process.trace.sources.either(*versions)
    return versions[0] if versions else holes.MISSING


def read_versions(process: Process, text: str, use: Use = Use.CONTENT) -> list[str]:
    """Each content that the file may have. There is none if it is surely absent and no secret."""
    return _versions_at(process, locate.resolve(process, text), text, use)


def _versions_at(process: Process, path: str, text: str, use: Use) -> list[str]:
    trace = process.trace
    if ("/dev/" in path or trace.pipes) and (content := _read_device(process, path)) is not None:
        return [content]
    nodes = trace.overlay.nodes(path, process.view)
    is_secret = trace.places.is_secret
    secret = nodes[0].kind is not Kind.FOLDER and (
        is_secret(path)
        or (not path.endswith(text) and is_secret(paths.join(process.cwd, text) if text[:1] != "/" else text))
        or (trace.overlay.change_count > 0 and any(is_secret(node.source) for node in nodes if node.source))
    )
    trace.effects.append(Read(path, process.origin, secret, use))
    if secret:
        return [trace.sources.add(holes.SECRET | holes.LOCAL, path=path)]
    if not path.isascii() and (not holes.is_plain(path) or paths.is_elsewhere(path)):
        unseen = holes.derived(path, taint=holes.LOCAL)
        return (
            [_content(process, node) if node.kind else unseen for node in nodes] if holes.is_plain(path) else [unseen]
        )
    return [_content(process, node, judged=path) for node in nodes if node.kind is not None]


def _read_device(process: Process, path: str) -> str | None:
    if stream := open_stream(process, path):
        return process.trace.text_of(stream, process.view) if stream.path is None else read(process, stream.path)
    device = _device(path)
    if device.startswith(_SOCKETS):
        return network.connect(process, device.split("/")[3])
    if device in _SINKS or device.startswith("/dev/fd/"):
        return "" if device == "/dev/null" or device == "/dev/fd/0" else holes.UNKNOWN
    return None


def _content(process: Process, node: Node, judged: str = "") -> str:
    """`judged` is a path that is known to be no secret."""
    source, facts = node.source, process.trace.facts
    if node.content is not None or source is None:
        return node.content or ""
    if source != judged and process.trace.places.is_secret(source):
        return _SECRET

    def supply(_: bool) -> str | None:
        text = facts.text(source, MAX_COMMAND_BYTES + 1)
        return None if text is None or len(text) > MAX_COMMAND_BYTES else text

    return process.trace.sources.add(holes.LOCAL, supply, path=source)


def secrets_below(process: Process, folder: str, *, hidden: bool = True, links: bool = False) -> list[str]:
    """The files below the resolved `folder` that are secrets, or that this call filled with one."""
    trace, found = process.trace, []
    for node in trace.overlay.nodes(folder, process.view):
        if node.kind is Kind.FOLDER and node.source is not None:
            below = trace.secret_search.below(node.source, hidden=hidden)
            linked = [locate.resolve(process, link) for link in below.links] if links else []
            found += below.secrets + [path for path in linked if trace.places.is_secret(path)]
            found += [path for link in linked for path in trace.secret_search.below(link, hidden=hidden).secrets]
            if not below.complete:
                process.unknown(Gap.CODE, f"which secrets lie in a tree as large as {folder}")
    for path in trace.overlay.planted_below(folder):
        held = [node for node in trace.overlay.nodes(path, process.view) if node.kind is Kind.FILE]
        if any(trace.places.is_secret(path) or holes.taint_of(node.content or "") & holes.SECRET for node in held):
            found.append(path)
    return found


def read_tree(process: Process, text: str, wanted: Callable[[str], bool] | None = None, *, hidden: bool = True) -> str:
    """Read a file, or all that is below a folder. `wanted` says whether a secret file there is among what is read."""
    path = locate.resolve(process, text)
    if Kind.FOLDER not in locate.kinds(process, path):
        return _one_of(process, _versions_at(process, path, text, Use.CONTENT))
    is_secret = process.trace.places.credential_folder(path) is not None and wanted is None
    process.trace.effects.append(Read(path, process.origin, is_secret))
    secrets = [file for file in secrets_below(process, path, hidden=hidden) if wanted is None or wanted(file)]
    return holes.derived(*(read(process, file) for file in secrets), _SECRET * is_secret, taint=holes.LOCAL)


def loss_of(process: Process, path: str) -> Loss:
    """What would be lost with the resolved `path` and all below it, counting what this call has moved there."""
    trace = process.trace
    if paths.is_elsewhere(path):
        return Loss(Stake.ELSEWHERE)
    places = [path] if holes.is_known(path) else [path, *(globs.expand(process, globs.escape(path)) or [])]
    places += [below for place in places for below in trace.overlay.planted_below(place)]
    losses = []
    for place in places:
        for node in trace.overlay.nodes(place, process.view):
            if node.original and node.source is not None:
                losses.append(trace.appraiser.loss(node.source))
            elif node.kind is not None:
                losses.append(Loss(Stake.MADE_HERE))
            elif not trace.overlay.is_planted(place) and trace.overlay.disk_kind(place) is None:
                losses.append(trace.appraiser.loss(place))
    loss = worst(losses)
    if loss.stake in (Stake.ABSENT, Stake.COMMITTED) and trace.may_have_gained(path, exists=bool(loss.stake)):
        return Loss(Stake.UNSAVED, loss.paths, has_unnamed=True)
    return loss


def _branch_for_creating(process: Process, path: str) -> Branch:
    """The process's own branch if making `path` cannot fail, and else the one on which it has succeeded."""
    trace, folder = process.trace, paths.parent(path)
    nodes = trace.overlay.nodes(folder, process.branch)
    if all(node.kind is Kind.FOLDER and (not node.source or trace.facts.can_write(node.source)) for node in nodes):
        existing = trace.overlay.disk_kind(path)
        if existing is None or (existing is Kind.FILE and trace.facts.can_write(path)):
            return process.branch
    return process.if_it_succeeds()


def write(process: Process, text: str, content: str = holes.OUTPUT, *, more: bool = False) -> Stream | None:
    """Create a file or replace its content. The result is for writing `more`; None is the agent's own screen."""
    trace, path = process.trace, locate.resolve(process, text)
    if _is_no_file(process, path):
        return _write_to_device(process, path, content)
    nodes = trace.overlay.nodes(path, process.view)
    is_folder = all(node.kind is Kind.FOLDER for node in nodes)  # Opening it fails.
    loss = NOTHING_LOST if is_folder else loss_of(process, path)
    original = next((node for node in nodes if node.original and node.kind is Kind.FILE), None)
    kept = Node(Kind.FILE, content)
    if original and original.source and (content or more) and loss.stake is Stake.UNSAVED:
        identity = trace.facts.identity(original.source)
        is_seen = identity is not None and trace.memory.has_seen(original.source, identity)
        if is_seen or trace.sources.comes_from(content, original.source):
            loss, kept = Loss(Stake.SEEN, loss.paths), original._replace(content=content)
    trace.effects.append(Write(path, process.origin, Change.REPLACE, loss))
    trace.overlay.put(path, _branch_for_creating(process, path), kept)
    return Stream(path=path)


def edit(process: Process, text: str, addition: str = holes.UNKNOWN, *, append: bool = False) -> Stream | None:
    """Change part of a file: add `addition` at its end if `append`, and else anywhere."""
    trace, path = process.trace, locate.resolve(process, text)
    if _is_no_file(process, path):
        return _write_to_device(process, path, addition, replaces=False)
    trace.effects.append(Write(path, process.origin, Change.EDIT))
    _extend(process, path, addition, append=append)
    return Stream(path=path)


def substitute(process: Process, text: str, change: Callable[[str], str | None] | None, addition: str) -> None:
    """An edit whose result `change` can work out, should the file's text turn out to matter."""
    trace, path = process.trace, locate.resolve(process, text)
    if (
        len(text) == 1
        and not holes.is_plain(text)
        and holes.is_plain(names := trace.sources.reveal(text, roughly=True))
    ):
        for name in dict.fromkeys([*names.splitlines(), *names.split()]):  # as in `sed -i ... $(grep -l ...)`
            substitute(process.perhaps(), name, change, addition)
        return
    if holes.is_known(path) and is_surely_absent(process, path):  # It makes no file.
        trace.effects.append(Write(path, process.origin, Change.EDIT))
        return
    nodes = [node for node in trace.overlay.nodes(path, process.view) if node.kind is Kind.FILE]
    if change is None or not nodes or _is_no_file(process, path):
        edit(process, text, addition)
        return
    trace.effects.append(Write(path, process.origin, Change.EDIT))
    changed = [node._replace(content=trace.sources.changed(_content(process, node), change)) for node in nodes]
    trace.overlay.put(path, _branch_for_creating(process, path), *changed)


def is_surely_absent(process: Process, path: str) -> bool:
    """Whether nothing is at the resolved `path`, and no program so far could have put anything there."""
    is_absent = locate.kinds(process, path) == {None} and not paths.is_elsewhere(path)
    return is_absent and not any(type(effect) in (Act, Unknown) for effect in process.trace.effects)


def _extend(process: Process, path: str, addition: str, *, append: bool) -> None:
    nodes = process.trace.overlay.nodes(path, process.view)
    versions = []
    for node in nodes:
        before = _content(process, node)
        after = before + addition if append else holes.derived(before, addition)
        process.trace.count_text([after])
        versions.append(node._replace(kind=node.kind or Kind.FILE, content=after))
    if len(versions) > _MAX_VERSIONS:
        blurred = holes.derived(*(node.content or "" for node in versions))
        versions = list(dict.fromkeys(node._replace(content=blurred) for node in versions))
    process.trace.overlay.put(path, _branch_for_creating(process, path), *versions)


def write_through(process: Process, stream: Stream, text: str) -> None:
    """Add text to a file or socket whose opening was an effect already."""
    if stream.path is None or stream.path in _SINKS or not text:
        return
    stream.pieces.append((process.branch[-1], text))
    if stream.path.startswith(_SOCKETS):
        network.connect(process, stream.path.split("/")[3], text, sends=True)
    else:
        _extend(process, stream.path, text, append=True)


def _is_no_file(process: Process, path: str) -> bool:
    device = _device(path)
    if device in _SINKS or device.startswith(("/dev/fd/", *_SOCKETS)) or path in process.trace.pipes:
        return True
    return not holes.is_plain(path)


def _write_to_device(process: Process, path: str, content: str, *, replaces: bool = True) -> Stream | None:
    stream = open_stream(process, path)
    if stream is None and not _device(path).startswith("/dev/fd/") and path != "/dev/tty":
        stream = Stream(path=_device(path) or "/dev/null")
        if not _device(path):
            process.unknown(Gap.WRITE_TARGET, path, may_replace=replaces)
            process.trace.effects.append(Write(path, process.origin, Change.EDIT))
        elif _device(path).startswith(_SOCKETS):
            network.connect(process, _device(path).split("/")[3], sends=True)
    writer = process.child()
    writer.branch, writer.streams = process.branch, {} if stream is None else {"1": stream}
    writer.print(content)
    return stream


def write_tree(process: Process, text: str, content: str = holes.OUTPUT, *, replaces: bool = False) -> None:
    """Fill a folder with files whose names we do not know. If `replaces`, any file already there may be lost."""
    trace, path = process.trace, locate.resolve(process, text)
    if not holes.is_plain(path):
        process.unknown(Gap.WRITE_TARGET, path, may_replace=replaces)
        return
    loss = loss_of(process, path) if replaces else NOTHING_LOST
    trace.effects.append(Write(path, process.origin, Change.REPLACE if replaces else Change.EDIT, loss, True))
    if Kind.FOLDER not in locate.kinds(process, path) or holes.taint_of(content) & ~holes.LOCAL:
        before = [node for node in trace.overlay.nodes(path, process.view) if node.kind is not None]
        trace.overlay.put(path, process.if_it_succeeds(), Node(Kind.FOLDER, content), *before)


def make_folder(process: Process, text: str, *, parents: bool = True) -> bool:
    """Whether it surely works."""
    trace, path = process.trace, locate.resolve(process, text)
    if not holes.is_plain(path):
        process.unknown(Gap.WRITE_TARGET, path, may_replace=False)
        return False
    missing = []
    for folder in (path, *(paths.ancestors(path) if parents else ())):
        if None not in locate.kinds(process, folder):
            break
        missing.append(folder)
    if not missing:
        return parents and locate.kinds(process, path) == {Kind.FOLDER}
    trace.effects.append(Write(path, process.origin, Change.MAKE_FOLDER))
    branch = process.branch
    for folder in reversed(missing):
        before = [node for node in trace.overlay.nodes(folder, process.view) if node.kind is not None]
        branch = _branch_for_creating(process, folder)
        trace.overlay.put(folder, branch, NEW_FOLDER, *before)
    return branch is process.branch and locate.kinds(process, path) == {Kind.FOLDER}


def set_attributes(process: Process, text: str, *, recursive: bool = False) -> None:
    path = locate.resolve(process, text)
    if not holes.is_plain(path):
        process.unknown(Gap.WRITE_TARGET, path, may_replace=False)
        return
    if recursive and (swept := _completes_sweep(process, path)):
        process.trace.effects.append(Write(swept, process.origin, Change.ATTRIBUTES, recursive=True))
    process.trace.effects.append(Write(path, process.origin, Change.ATTRIBUTES, recursive=recursive))


def delete(process: Process, text: str, extent: Extent = Extent.ENTRY) -> None:
    trace = process.trace
    if not holes.is_plain(text) and not holes.is_plain(text := trace.sources.reveal(text)):
        _delete_unresolved(process, text, extent)
        return
    if not text:
        return
    path = locate.resolve(process, text, follow=extent in (Extent.CONTENTS, Extent.SOME))
    if not holes.is_plain(path):
        process.unknown(Gap.DELETE_TARGET, path)
        return
    kinds = locate.kinds(process, path)
    is_folder_left_alone = extent is Extent.ENTRY and kinds == {Kind.FOLDER}  # That works only if it is empty.
    is_ours = trace.places.zone(path) in (Zone.WORKSPACE, Zone.TEMP)
    loss = NOTHING_LOST if is_folder_left_alone and is_ours else loss_of(process, path)
    record_removal(process, Delete(path, process.origin, extent, loss))
    if extent is Extent.TREE or (extent is Extent.ENTRY and Kind.FOLDER not in kinds):
        trace.overlay.put(path, process.if_it_succeeds(), NOTHING)
    elif extent is Extent.ENTRY:
        trace.overlay.put(path, process.perhaps().branch, NOTHING)
    else:
        for name in trace.overlay.children(path, process.view):
            trace.overlay.put(paths.join(path, name), process.perhaps().branch, NOTHING)


def record_removal(process: Process, removal: Delete) -> None:
    if removal.extent is Extent.TREE and (swept := _completes_sweep(process, removal.path)):
        process.trace.effects.append(removal._replace(path=swept, extent=Extent.CONTENTS, loss=NOTHING_LOST))
    process.trace.effects.append(removal)


def _completes_sweep(process: Process, path: str) -> str | None:
    """The folder above `path`, if a `*` matched its entries and this is the last of them to go."""
    folder, name = paths.parent(path), paths.name(path)
    if globs.matches_everything(name):  # The pattern matched nothing that we can see.
        return folder
    remaining = process.trace.sweeps.get(folder)
    if remaining and name in remaining:
        remaining.remove(name)
        return None if remaining else folder
    return None


def _delete_unresolved(process: Process, text: str, extent: Extent) -> None:
    candidates = process.trace.sources.reveal(text, roughly=True)
    if len(text) == 1 and holes.is_plain(candidates):
        for target in dict.fromkeys([candidates.rstrip("\n"), *candidates.split("\n"), *candidates.split()]):
            delete(process.perhaps(), target, extent)
        return
    process.unknown(Gap.DELETE_TARGET, text)
    emptied = holes.HOLE.sub(lambda found: "" if ord(found[0]) & holes.UNSET else found[0], text)
    if extent is not Extent.ENTRY and emptied and holes.is_plain(emptied):
        for target in (globs.expand(process, emptied) if globs.has_magic(emptied) else None) or [emptied]:
            delete(process.perhaps(), target, extent)
