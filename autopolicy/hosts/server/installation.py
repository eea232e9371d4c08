"""Noticing that autopolicy was upgraded or removed under a running process."""

import os

import autopolicy


class Installation:
    def __init__(self) -> None:
        self._files: list[str] = []
        for folder, subfolders, names in os.walk(os.path.dirname(autopolicy.__file__)):
            subfolders[:] = [name for name in subfolders if name != "__pycache__"]
            self._files += [os.path.join(folder, name) for name in names]
        self._stamps = self._read_stamps()

    def has_changed(self) -> bool:
        return self._read_stamps() != self._stamps

    def _read_stamps(self) -> list[tuple[int, int]] | None:
        try:
            return [(status.st_ino, status.st_mtime_ns) for status in map(os.stat, self._files)]
        except OSError:
            return None
