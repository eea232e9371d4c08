"""Noticing that autopolicy was upgraded or removed under a running process."""

import os

import autopolicy


class Installation:
    def __init__(self) -> None:
        self._files = [autopolicy.__file__]
        for folder, subfolders, names in os.walk(os.path.dirname(autopolicy.__file__)):
            subfolders[:] = [name for name in subfolders if name != "__pycache__"]
            self._files += [os.path.join(folder, name) for name in names]
        self._stamps = list(map(_stamp, self._files))

    def was_reinstalled(self) -> bool:
        """Quick enough for every call. An installer writes every file anew, so one tells for all."""
        return _stamp(self._files[0]) != self._stamps[0]

    def has_changed(self) -> bool:
        """Also sees an edit in a checkout."""
        return list(map(_stamp, self._files)) != self._stamps


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
