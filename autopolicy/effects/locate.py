"""From the text of a path to the path itself, for one process."""

from __future__ import annotations

from autopolicy.effects import holes
from autopolicy.effects.process import Process
from autopolicy.facts import paths, windows_paths
from autopolicy.facts.interface import Kind

_OWN_CWD = "/proc/self/cwd"


def resolve(process: Process, text: str, *, follow: bool = True) -> str:
    """An absolute path, unless it starts with a hole. A trailing slash follows a link whatever `follow` says."""
    trace, folder = process.trace, process.cwd
    if not text.isascii():
        text = trace.sources.reveal(text)
        if not holes.is_plain(text[:1]):
            return text
    if trace.facts.windows or ((":" in text or "\\" in text) and windows_paths.is_windows_spelling(text)):
        text = windows_paths.normalise(windows_paths.as_drive_path(text), folder)
        if text.startswith("//"):
            return text.rstrip("/")
    if paths.is_absolute(text):
        workspace = trace.places.workspace
        if process.root is None and text.startswith(workspace + "/") and not trace.overlay.is_planted(workspace):
            folder, text = workspace, text[len(workspace) :]
        else:
            start = paths.root(text)
            folder, text = (process.root or start) if start == "/" else start, text[len(start) :]
    path = trace.overlay.resolve(folder, text, process.view, follow=follow)
    if path.startswith(_OWN_CWD):
        return trace.overlay.resolve(process.cwd, path[len(_OWN_CWD) :], process.view, follow=follow)
    return path


def kinds(process: Process, path: str) -> set[Kind | None]:
    """All that the resolved `path` may be. None stands for nothing."""
    return process.trace.overlay.kinds(path, process.view)


def exists(process: Process, text: str) -> bool:
    """Whether something may be there."""
    return kinds(process, resolve(process, text)) != {None}


def is_folder(process: Process, text: str) -> bool:
    """Whether it may be a folder."""
    return Kind.FOLDER in kinds(process, resolve(process, text))


def find_upward(process: Process, *names: str) -> str | None:
    """The nearest file with one of these names, in the working folder or above it."""
    overlay = process.trace.overlay
    is_as_on_disk = not overlay.change_count and not overlay.mounts
    for folder in (process.cwd, *paths.ancestors(process.cwd)):
        for name in names:
            path = paths.join(folder, name)
            if (not is_as_on_disk or overlay.disk_kind(path)) and exists(process, path):
                return path
    return None


def walk(process: Process, folder: str, limit: int) -> list[str] | None:
    """All that may be below the resolved `folder`, without following links. None past `limit` entries."""
    overlay, found = process.trace.overlay, [folder]
    for path in found:
        if Kind.FOLDER in overlay.kinds(path, process.view):
            found += [paths.join(path, name) for name in overlay.children(path, process.view)]
            if len(found) > limit:
                return None
    return found[1:]
