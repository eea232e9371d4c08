"""Noticing that autopolicy was upgraded or removed under a running process."""

import os

import autopolicy


class Installation:
    def __init__(self) -> None:
        self._folders: list[str] = []
        self._files: list[str] = []
        for folder, subfolders, names in os.walk(os.path.dirname(autopolicy.__file__)):
            subfolders[:] = [name for name in subfolders if name != "__pycache__"]
            self._folders.append(folder)
            self._files += [os.path.join(folder, name) for name in names]
        self._folder_stamps, self._file_stamps = _stamps(self._folders), _stamps(self._files)

    def has_changed(self) -> bool:
        return _stamps(self._files) != self._file_stamps

    def was_replaced(self) -> bool:
        """Quick enough for every call. Installers and git replace a file, which shows in its folder."""
        stamps = _stamps(self._folders)
        if stamps == self._folder_stamps:
            return False
        if self.has_changed():
            return True
        self._folder_stamps = stamps  # It was only a new `__pycache__`.
        return False


def _stamps(paths: list[str]) -> list[tuple[int, int]] | None:
    try:
        return [(status.st_ino, status.st_mtime_ns) for status in map(os.stat, paths)]
    except OSError:
        return None
