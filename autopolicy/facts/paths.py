"""Arithmetic on absolute paths in our one spelling, with no I/O.

A root is `/`, a drive (`C:/`), or another machine or container (`⟨ssh⟩/`). A UNC path starts with `//`.
"""

from collections.abc import Iterable
from functools import lru_cache

ELSEWHERE_MARK = "⟨"
_LONG_PATH = 512


def portable(native: str) -> str:
    """A path from the operating system's own functions, in our spelling."""
    return native[0].upper() + native[1:].replace("\\", "/") if has_drive(native) else native


def has_drive(path: str) -> bool:
    return path[1:2] == ":" and path[0].isascii() and path[0].isalpha()


def is_elsewhere(path: str) -> bool:
    return path.startswith(ELSEWHERE_MARK) and "⟩/" in path


def elsewhere_root(label: str) -> str:
    return f"{ELSEWHERE_MARK}{label}⟩/"


def is_absolute(path: str) -> bool:
    return path[:1] == "/" or (path[1:3] == ":/" and has_drive(path)) or (not path.isascii() and is_elsewhere(path))


def root(path: str) -> str:
    return path[: path.find("/") + 1]


def join(folder: str, relative: str) -> str:
    return folder + relative if folder.endswith("/") else f"{folder}/{relative}"


def name(path: str) -> str:
    return path.rpartition("/")[2]


def parent(path: str) -> str:
    """A root is its own parent."""
    head = path.rpartition("/")[0]
    return head if "/" in head else head + "/"


def ancestors(path: str) -> tuple[str, ...]:
    """From the parent up to the root."""
    above = parent(path)
    return () if above == path else (_lineage if len(above) < _LONG_PATH else _lineage.__wrapped__)(above)


@lru_cache(maxsize=256)  # A call's paths lie in few folders.
def _lineage(folder: str) -> tuple[str, ...]:
    found = [folder]
    while (above := parent(folder)) != folder:
        found.append(folder := above)
    return tuple(found)


def as_prefixes(folders: Iterable[str]) -> tuple[str, ...]:
    """For `is_within_any`."""
    return tuple(join(folder, "") for folder in folders)


def is_within_any(path: str, prefixes: tuple[str, ...]) -> bool:
    return (path + "/").startswith(prefixes)


def is_within(path: str, folder: str) -> bool:
    """True for the folder itself too."""
    return path.startswith(folder) and (len(path) == len(folder) or path[len(folder)] == "/" or folder[-1] == "/")


def relative(path: str, folder: str) -> str:
    """`path` must be within `folder`. The folder itself gives an empty string."""
    return path[len(folder) :].lstrip("/")
