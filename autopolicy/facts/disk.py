"""The facts of this machine."""

import os
import stat
import sys
from collections.abc import Mapping, Sequence

from autopolicy.facts import paths
from autopolicy.facts.budget import budget, check_clock
from autopolicy.facts.interface import Identity, Kind

_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT
_KINDS = {stat.S_IFREG: Kind.FILE, stat.S_IFDIR: Kind.FOLDER, stat.S_IFLNK: Kind.LINK}
_BAD_PATH = (OSError, ValueError)  # ValueError covers NULs and lone surrogates.
# A FIFO must not block us, and Windows must not translate what we read.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def real_path(path: str | os.PathLike[str]) -> str:
    return paths.portable(os.path.realpath(path))


def _temp_folders() -> list[str]:
    named = [os.environ.get(variable, "") for variable in ("TMPDIR", "TEMP", "TMP")]
    usual = [] if sys.platform == "win32" else ["/tmp", "/var/tmp", "/dev/shm"]
    folders = [real_path(folder) for folder in (*named, *usual) if os.path.isabs(folder)]
    # A variable may not turn a folder of documents into scratch space.
    marks = {"tmp", "temp", "t", "shm"}
    return [folder for folder in dict.fromkeys(folders) if marks.intersection(folder.lower().split("/"))]


class DiskFacts:
    is_still = False

    def __init__(self, home: str | None = None) -> None:
        self.home = real_path(home or os.path.expanduser("~"))
        self.temp_folders: Sequence[str] = _temp_folders()
        self.environment: Mapping[str, str] = os.environ
        self.windows = sys.platform == "win32"
        self.case_sensitive = sys.platform not in ("win32", "darwin")

    def kind(self, path: str) -> Kind | None:
        try:
            status = os.lstat(path)
        except _BAD_PATH:
            return None
        if self.windows and getattr(status, "st_reparse_tag", 0) == _JUNCTION:
            return Kind.LINK
        return _KINDS.get(stat.S_IFMT(status.st_mode)) or Kind.SPECIAL

    def identity(self, path: str) -> Identity | None:
        try:
            found = os.lstat(path)
        except _BAD_PATH:
            return None
        return Identity(found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_nlink)

    def link_target(self, path: str) -> str | None:
        try:
            return os.readlink(path)
        except _BAD_PATH:
            return None

    def children(self, path: str) -> Mapping[str, Kind] | None:
        check_clock()
        try:
            with os.scandir(path) as entries:
                return {
                    entry.name: Kind.FILE
                    if entry.is_file(follow_symlinks=False)
                    else self.kind(entry.path) or Kind.SPECIAL
                    for entry in entries
                }
        except _BAD_PATH:
            return None

    def text(self, path: str, limit: int) -> str | None:
        if self.kind(path) is not Kind.FILE:
            return None
        try:
            with open(os.open(path, _OPEN_FLAGS), "rb") as file:
                return file.read(limit).decode("utf-8-sig", "replace")
        except _BAD_PATH:
            return None

    def archive_members(self, path: str) -> Sequence[str] | None:
        from autopolicy.facts.archives import list_members  # Few calls need `tarfile`.

        return list_members(path) if self.kind(path) is Kind.FILE else None

    def can_write(self, path: str) -> bool:
        try:
            return os.access(path, os.W_OK)
        except _BAD_PATH:
            return False

    def can_enter(self, folder: str) -> bool:
        try:
            return os.access(folder, os.X_OK)
        except _BAD_PATH:
            return False

    def git(self, folder: str, *arguments: str) -> str | None:
        from autopolicy.facts.git_process import ask_git  # `subprocess` is slow to import, and few calls need it.

        check_clock()
        return None if budget.git_fault else ask_git(folder, arguments, self.home)
