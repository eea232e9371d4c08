"""From the text of a path to the path itself, for one process."""

from __future__ import annotations

from autopolicy.effects import holes
from autopolicy.effects.process import Process
from autopolicy.facts import names, paths, windows_paths
from autopolicy.facts.budget import check_clock
from autopolicy.facts.interface import Kind
from autopolicy.syntax.errors import LimitError

MAX_EFFECTS = 200_000  # One command can have any number, but each of those begins with a path.
_OWN_CWD = "/proc/self/cwd"
_GUARDED_NAMES = (*names.CREDENTIAL_FOLDERS, *names.HOST_HOMES, ".env", ".git")  # for a folder that we cannot list


def resolve(process: Process, text: str, *, follow: bool = True) -> str:
    """An absolute path, unless it starts with a hole. A trailing slash follows a link whatever `follow` says."""
    check_clock()
    trace, folder = process.trace, process.cwd
    if len(trace.effects) > MAX_EFFECTS:
        raise LimitError(f"it has more than {MAX_EFFECTS:,} effects")
    if not text.isascii():
        text = trace.sources.reveal(text)
        if not holes.is_plain(text[:1]):
            return text
    if (
        trace.facts.windows
        or trace.in_windows_shell
        or ((":" in text or "\\" in text) and windows_paths.is_windows_spelling(text))
    ):
        text = _from_windows(process, text)
        if text.startswith("//"):
            return text.rstrip("/")
    if paths.is_absolute(text):
        workspace = trace.places.workspace
        if process.root is None and paths.is_within(text, workspace) and not trace.overlay.is_planted(workspace):
            folder, text = workspace, text[len(workspace) :]
        else:
            start = paths.root(text)
            folder, text = (process.root or start) if start == "/" else start, text[len(start) :]
    path = trace.overlay.resolve(folder, text, process.view, follow=follow)
    if path.startswith(_OWN_CWD):
        return trace.overlay.resolve(process.cwd, path[len(_OWN_CWD) :], process.view, follow=follow)
    return path


def _from_windows(process: Process, text: str) -> str:
    trace, facts = process.trace, process.trace.facts
    if process.root is not None and not windows_paths.is_windows_spelling(text):
        return text
    if facts.windows and text.startswith("/") and not text.startswith("//"):
        text = windows_paths.as_drive_path(text)
        if text.startswith("/") and not trace.in_windows_shell:  # Git Bash has a root of its own.
            is_temp = paths.is_within(text, "/tmp") and facts.temp_folders
            return facts.temp_folders[0] + text[len("/tmp") :] if is_temp else text
    text = windows_paths.normalise(text, process.cwd)
    if text.startswith("//./") and "/" in text[4:]:  # a volume by its id, which may be any drive
        return f"//./{holes.UNKNOWN}/{text[4:].partition('/')[2]}"
    if not facts.windows and paths.has_drive(text) and trace.overlay.disk_kind(mount := f"/mnt/{text[0].lower()}"):
        text = mount + text[2:]  # WSL
    return _with_long_names(process, text) if "~" in text else text


def _with_long_names(process: Process, text: str) -> str:
    overlay, start = process.trace.overlay, paths.root(text) if paths.is_absolute(text) else ""
    parts = text[len(start) :].split("/")
    for position, part in enumerate(parts):
        if "~" in part:
            process.trace.count_step()
            folder = overlay.resolve(start or process.cwd, "/".join(parts[:position]), process.view)
            siblings = overlay.children(folder, process.view) or _GUARDED_NAMES
            found = windows_paths.long_names(part, siblings, is_at_root=folder == paths.root(folder))
            parts[position] = holes.UNKNOWN if len(found) > 1 else next(iter(found), part)
    return start + "/".join(parts)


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
