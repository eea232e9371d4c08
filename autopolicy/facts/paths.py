"""Arithmetic on absolute paths in our one spelling, with no I/O.

A root is `/`, a drive (`C:/`), or another machine or container (`⟨ssh⟩/`). A UNC path starts with `//`.
"""

ELSEWHERE_MARK = "⟨"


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


def ancestors(path: str) -> list[str]:
    """From the parent up to the root."""
    found = []
    while (above := parent(path)) != path:
        found.append(path := above)
    return found


def is_within(path: str, folder: str) -> bool:
    """True for the folder itself too."""
    return path.startswith(folder) and (len(path) == len(folder) or path[len(folder)] == "/" or folder[-1] == "/")


def relative(path: str, folder: str) -> str:
    """`path` must be within `folder`. The folder itself gives an empty string."""
    return path[len(folder) :].lstrip("/")
