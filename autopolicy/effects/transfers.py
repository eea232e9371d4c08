"""Copying, moving and linking files. `destination` is always the new path itself; see `destinations`."""

from __future__ import annotations

from autopolicy.effects import files, holes, locate
from autopolicy.effects.model import Change, Delete, Extent, Gap, Read, Write
from autopolicy.effects.overlay import NOTHING, Node
from autopolicy.effects.process import Process
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind
from autopolicy.facts.loss_kinds import NOTHING_LOST, Loss, Stake
from autopolicy.facts.places import Zone

MAX_MERGED_ENTRIES = 5_000


def destinations(process: Process, source: str, target: str, *, into_folder: bool = False) -> list[str]:
    """Where `cp SOURCE TARGET` may put it: inside `target` if that is a folder, and else at `target`."""
    kinds = locate.kinds(process, locate.resolve(process, target))
    name = paths.name(source.rstrip("/"))
    # Whatever an unknown source is called, it lands directly inside the folder.
    inside = paths.join(target, name if holes.is_known(name) else holes.HOLE.sub(holes.NUMBER, name))
    if into_folder or kinds == {Kind.FOLDER}:
        return [inside]
    return [inside, target] if Kind.FOLDER in kinds or target.endswith("/") else [target]


def copy(process: Process, source: str, destination: str, *, recursive: bool = False, replaces: bool = True) -> None:
    path = locate.resolve(process, source)
    if recursive and Kind.FOLDER in locate.kinds(process, path):
        files.read_tree(process, source)
        _place_tree(process, path, locate.resolve(process, destination), original=False, replaces=replaces)
        return
    content = files.read(process, source)
    if not replaces and locate.exists(process, destination):
        return
    files.write(process, destination, content)
    target = locate.resolve(process, destination)
    overlay = process.trace.overlay
    # A copy of a program is still that program.
    if overlay.disk_kind(path) is Kind.FILE and not overlay.is_planted(path) and holes.is_plain(target):
        nodes = overlay.nodes(target, process.view)
        if nodes == [Node(Kind.FILE, content)]:
            overlay.put(target, process.view, Node(Kind.FILE, content, path))


def move(process: Process, source: str, destination: str, *, replaces: bool = True) -> None:
    trace = process.trace
    path, target = locate.resolve(process, source, follow=False), locate.resolve(process, destination, follow=False)
    if not holes.is_plain(path) or not holes.is_plain(target):
        process.unknown(Gap.WRITE_TARGET, f"{path} to {target}", may_replace=replaces)
    if not holes.is_plain(path):
        files.write(process, destination, holes.derived(path, taint=holes.LOCAL))
        return
    if path == target or not source:
        return
    if trace.places.is_secret(path) and not trace.places.is_secret(target):
        trace.effects.append(Read(path, process.origin, True))  # Under its new name, nothing would guard it.
    loss = _loss_by_moving(process, path, target)
    files.record_removal(process, Delete(path, process.origin, Extent.TREE, loss, target))
    if holes.is_plain(target):
        mover = process if replaces else process.perhaps()
        _place_tree(mover, path, target, original=True, replaces=replaces)
        trace.overlay.put(path, mover.if_it_succeeds(), NOTHING)


def _loss_by_moving(process: Process, path: str, target: str) -> Loss:
    """A move loses nothing, unless it takes something from outside, or puts it where it would pass for rubbish."""
    trace = process.trace
    zone = trace.places.zone(path)
    if zone in (Zone.WORKSPACE, Zone.TEMP) and "/.git/" not in path and not trace.appraiser.is_disposable(target):
        return NOTHING_LOST
    return files.loss_of(process, path)


def _place_tree(process: Process, path: str, target: str, *, original: bool, replaces: bool) -> None:
    """Make `target` hold what `path` does, and report what that overwrites."""
    trace, overlay = process.trace, process.trace.overlay
    if not holes.is_plain(target):
        process.unknown(Gap.WRITE_TARGET, target, may_replace=replaces)
        return
    if Kind.FOLDER in locate.kinds(process, path):
        _report_merge(process, path, target, replaces=replaces)
    else:
        loss = files.loss_of(process, target) if replaces else NOTHING_LOST
        if loss.stake is Stake.UNSAVED and _is_rewrite_of(process, path, target):
            loss = Loss(Stake.SEEN, loss.paths)
        trace.effects.append(Write(target, process.origin, Change.REPLACE, loss))
    placed = []
    for old in (path, *overlay.planted_below(path)):
        new = target + old[len(path) :]
        nodes = [node._replace(original=node.original and original) for node in overlay.nodes(old, process.view)]
        # An absent source may yet be made by a program whose output we do not know.
        nodes = [node for node in nodes if node.kind is not None] or [Node(Kind.FILE, holes.MISSING)] * (old == path)
        stays = [node for node in overlay.nodes(new, process.view) if node.kind is Kind.FOLDER or not replaces]
        if old == path and _is_rewrite_of(process, path, target):
            nodes = [node._replace(source=target, original=True) for node in nodes]
        placed += [(new, nodes + stays)] * bool(nodes)
    for new, nodes in placed:
        overlay.put(new, process.if_it_succeeds(), *nodes)


def _is_rewrite_of(process: Process, path: str, target: str) -> bool:
    """As in `sed ... file > temp && mv temp file`."""
    nodes = process.trace.overlay.nodes(path, process.view)
    return all(process.trace.sources.comes_from(node.content or "", target) for node in nodes)


def _report_merge(process: Process, folder: str, target: str, *, replaces: bool) -> None:
    effects, origin = process.trace.effects, process.origin
    entries = locate.walk(process, folder, MAX_MERGED_ENTRIES)
    if entries is None:
        effects.append(Write(target, origin, Change.REPLACE, files.loss_of(process, target), True))
        return
    effects.append(Write(target, origin, Change.MAKE_FOLDER))
    for entry in entries:
        relative = paths.relative(entry, folder)
        if Kind.FOLDER in locate.kinds(process, entry) or "node_modules/" in relative:
            continue
        new = locate.resolve(process, paths.join(target, relative))
        if locate.kinds(process, new) != {None}:
            effects.append(
                Write(new, origin, Change.REPLACE, files.loss_of(process, new) if replaces else NOTHING_LOST)
            )
        elif "/" not in relative or "/." in new[len(paths.parent(target)) :]:  # where files with a meaning are
            effects.append(Write(new, origin))


def link(process: Process, target: str, name: str, *, symbolic: bool, replaces: bool) -> None:
    trace, path = process.trace, locate.resolve(process, name, follow=False)
    if not holes.is_plain(path):
        process.unknown(Gap.WRITE_TARGET, path, may_replace=replaces)
        return
    if not symbolic:
        # Later calls cannot tell that the two names are one file, so this is as good as reading and editing it.
        files.read(process, target)
        target = locate.resolve(process, target)
        loss = files.loss_of(process, target) if trace.appraiser.is_disposable(path) else NOTHING_LOST
        trace.effects.append(Write(target, process.origin, Change.EDIT, loss))
    is_taken = None not in locate.kinds(process, path)
    trace.effects.append(Write(path, process.origin, loss=files.loss_of(process, path) if replaces else NOTHING_LOST))
    if replaces or not is_taken:
        trace.overlay.put(path, process.if_it_succeeds(), Node(Kind.LINK, target or holes.UNKNOWN))
