"""Entries of the file system: copying them, comparing them with a copy, and putting them back. No link is followed."""

from __future__ import annotations

import os
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import IO

from autopolicy.facts import paths
from autopolicy.session.undo.contents import Claim, Entry, UndoError
from autopolicy.session.undo.vault import Draft, Vault, digests

_SETTLED_NS = 2 * 10**9  # Some file systems stamp all the changes within two seconds alike.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT


def look_at(path: str, claim: Claim = "sure") -> Entry:
    """All but a file's content. A socket or a device holds no data, and counts as absent."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):  # No name holds a NUL or a lone surrogate.
        return Entry("absent", claim)
    entry = Entry("pipe", claim, stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid)
    if stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION:
        return entry._replace(kind="link", target=os.readlink(path))
    if stat.S_ISDIR(status.st_mode):
        return entry._replace(kind="folder")
    if not stat.S_ISREG(status.st_mode):
        return entry if stat.S_ISFIFO(status.st_mode) else Entry("absent", claim)
    is_settled = time.time_ns() - max(status.st_ctime_ns, status.st_mtime_ns) > _SETTLED_NS
    stamp = f"{status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}" if is_settled else ""
    return entry._replace(kind="file", size=status.st_size, modified_ns=status.st_mtime_ns, stamp=stamp)


def walk(top: str, claim: Claim, enters: Callable[[str], bool] = lambda _: True) -> Iterator[tuple[str, Entry]]:
    """What exists at and below `top`, leaving out the folders that `enters` refuses."""
    waiting = [top]
    while waiting:
        path = waiting.pop()
        entry = look_at(path, claim)
        if entry.kind == "absent" or (entry.kind == "folder" and not enters(path)):
            continue
        yield path, entry
        if entry.kind == "folder":
            waiting += (paths.join(path, name) for name in os.listdir(path))


def copied(path: str, entry: Entry, draft: Draft) -> Entry:
    if entry.kind != "file":
        return entry
    with _open(path) as file:
        size = os.fstat(file.fileno()).st_size
        chunks = tuple(draft.add(file, size))
        return entry._replace(size=file.tell(), chunks=chunks)


def _open(path: str) -> IO[bytes]:
    return open(os.open(path, _OPEN_FLAGS), "rb")


def differs(path: str, entry: Entry) -> bool:
    try:
        now = look_at(path)
        if (now.kind, now.mode, now.size, now.target) != (entry.kind, entry.mode, entry.size, entry.target):
            return True
        if now.kind != "file" or (now.stamp and now.stamp == entry.stamp):
            return False
        with _open(path) as file:
            return tuple(digest for digest, _ in digests(file, now.size)) != entry.chunks
    except OSError:
        return True


def obstacle(folder: str) -> str | None:
    """The highest of `folder` and those above it that is there and is no folder, such as a link."""
    for each in (*reversed(paths.ancestors(folder)), folder):
        kind = look_at(each).kind
        if kind != "folder":
            return None if kind == "absent" else each
    return None


def put_back(entries: Mapping[str, Entry], vault: Vault) -> dict[str, str]:
    """Replaces whatever is in the way. Gives the cause for each path that fails."""
    failures: dict[str, str] = {}
    checked: set[str] = set()
    for path in sorted(entries):  # A folder comes before what it holds.
        folder = paths.parent(path)
        try:
            if folder not in checked and (found := obstacle(folder)):
                if entries[path].kind == "absent":
                    continue
                raise UndoError(f"{found} is no longer a folder")
            checked.add(folder)
            _put(path, entries[path], vault)
        except (OSError, UndoError) as error:
            failures[path] = cause_of(error)
    for path in sorted(entries, reverse=True):  # Last, as a folder's own mode may keep us out of it.
        if entries[path].kind == "folder" and path not in failures:
            try:
                _set_attributes(path, entries[path])
            except OSError as error:
                failures[path] = cause_of(error)
    return failures


def cause_of(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)


def problem_of(error: OSError | UndoError) -> str:
    if isinstance(error, UndoError):
        return str(error)
    return f"{error.filename or 'it'} cannot be copied ({cause_of(error)})"


def _put(path: str, entry: Entry, vault: Vault) -> None:
    present = look_at(path).kind
    if entry.kind == "absent":
        _remove(path, present)
        return
    if present == "absent":
        os.makedirs(paths.parent(path), exist_ok=True)
    if entry.kind == "file":
        _put_file(path, entry, present, vault)
    elif entry.kind != "folder" or present != "folder":
        _remove(path, present)
        if entry.kind == "folder":
            os.mkdir(path, 0o700)
            return
        if entry.kind == "link":
            os.symlink(entry.target, path)
        elif sys.platform != "win32":
            os.mkfifo(path, 0o600)
        _set_attributes(path, entry)


def _put_file(path: str, entry: Entry, present: str, vault: Vault) -> None:
    """By a rename, which leaves no half file and writes through no link, hard or soft."""
    descriptor, draft = tempfile.mkstemp(dir=paths.parent(path), prefix=".undo-")
    try:
        with open(descriptor, "wb") as file:
            file.writelines(vault.read(entry.chunks))
        if present == "absent":  # In place of a newer file it needs a newer time, or builds would pass it over.
            os.utime(draft, ns=(time.time_ns(), entry.modified_ns))
        _set_attributes(draft, entry)
        if present == "folder":
            _remove(path, present)
        os.replace(draft, path)
    except BaseException:
        os.remove(draft)
        raise


def _remove(path: str, kind: str) -> None:
    if kind == "folder":
        import shutil

        shutil.rmtree(path)
    elif kind != "absent":
        os.remove(path)


def _set_attributes(path: str, entry: Entry) -> None:
    mode = entry.mode
    if sys.platform != "win32":
        status = os.lstat(path)
        if (status.st_uid, status.st_gid) != (entry.user, entry.group):
            mode &= ~(stat.S_ISUID | stat.S_ISGID)  # These would lend the rights of the wrong owner.
            with suppress(PermissionError):
                os.lchown(path, entry.user, entry.group)
                mode = entry.mode
    if entry.kind != "link":
        os.chmod(path, mode)
