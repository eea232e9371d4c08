"""Windows paths, told by their spelling on any machine."""

import re

from autopolicy.facts import paths

_MOUNTED_DRIVE = re.compile(r"/(?:mnt/|cygdrive/)?([A-Za-z])(?:/|\Z)")


def is_windows_spelling(text: str) -> bool:
    return text.startswith("\\\\") or (text[1:3] in (":\\", ":/") and paths.has_drive(text))


def normalise(text: str, cwd: str) -> str:
    """A path as Windows reads it, with forward slashes. It stays relative if it was."""
    return paths.portable(text).replace("\\", "/")


def as_drive_path(path: str) -> str:
    """`/c/x` (Git Bash) and `/mnt/c/x` (WSL) as `C:/x`. Any other path is unchanged."""
    match = _MOUNTED_DRIVE.match(path)
    return f"{match[1].upper()}:/{path[match.end() :]}" if match else path
