"""Windows paths, told by their spelling on any machine."""

import re
from collections.abc import Iterable

from autopolicy.facts import paths
from autopolicy.lazy_pattern import lazy_pattern

_MOUNTED_DRIVE = re.compile(r"/(?:mnt/|cygdrive/)?([A-Za-z])(?:/|\Z)")
# The long-path and device prefixes, and this machine's own administrative shares.
_OWN_DRIVE = lazy_pattern(
    r"(?i)(?://[?.]|/\?\?)/([a-z]):(?=/)|//(?:[?.]/unc/)?(?:localhost|127\.0\.0\.1)/([a-z])\$(?=/|\Z)"
)
_LONG_UNC = lazy_pattern(r"(?i)//[?.]/unc/")
_DEVICES = {"nul": "/dev/null", "con": "/dev/tty", "conout$": "/dev/tty", "conin$": "/dev/tty"}
_SHORT_NAME = lazy_pattern(r"([^.~]{1,6})~\d{1,6}(?:\.([^.]{1,3}))?")
_HASHED_STEM = lazy_pattern(r"(.{1,2})[0-9a-f]{4}")
_USUAL_SHORT_NAMES = {
    "progra~1": "Program Files",
    "progra~2": "Program Files (x86)",
    "progra~3": "ProgramData",
    "docume~1": "Users",  # `Documents and Settings` is a junction to it
}
_SEARCH_PATH_SEPARATOR = lazy_pattern(r";|(?<!^[A-Za-z])(?<![;:][A-Za-z]):|:(?![\\/])")


def is_windows_spelling(text: str) -> bool:
    return text.startswith("\\\\") or (text[1:3] in (":\\", ":/") and paths.has_drive(text))


def normalise(text: str, cwd: str) -> str:
    """A path as Windows reads it, with forward slashes. It stays relative if it was."""
    text = text.replace("\\", "/")
    if own := _OWN_DRIVE.match(text):
        text = f"{own[1] or own[2]}:/{text[own.end() :]}"
    elif long := _LONG_UNC.match(text):
        text = "//" + text[long.end() :]
    elif text.startswith(("//?/", "//./")):
        return _DEVICES.get(text[4:].lower(), "//./" + text[4:])
    start, rest = _split_root(text, cwd)
    parts: list[str] = []
    for part in rest.split("/"):
        # Windows drops `..` before it follows links. Past a part that we cannot read, the caller decides.
        if part == ".." and parts and parts[-1] != ".." and parts[-1].isprintable():
            parts.pop()
        elif part not in ("", "."):
            parts.append(_without_decoration(part))
    if parts and (device := _DEVICES.get(parts[-1].lower())):
        return device
    return start + "/".join(parts) + "/" * (bool(parts) and rest.endswith("/")) or "." * bool(text)


def _split_root(text: str, cwd: str) -> tuple[str, str]:
    if paths.has_drive(text):
        drive = text[0].upper() + ":/"
        # `D:x` is relative to that drive's own working folder, which starts as its root.
        return "" if text[2:3] != "/" and cwd.startswith(drive) else drive, text[2:]
    if text.startswith("//") and text.strip("/"):
        return "//", text
    if text.startswith("/"):
        return cwd[:3] if paths.has_drive(cwd) and not text.startswith("/dev/") else "/", text
    return "", text


def _without_decoration(name: str) -> str:
    """Trailing dots and spaces are ignored, and a stream (`name:stream`) is a part of its file."""
    return name if name == ".." else name.partition(":")[0].rstrip(". ") or "."


def long_names(name: str, siblings: Iterable[str], *, is_at_root: bool) -> list[str]:
    """The entries that the 8.3 name `name` may stand for. Their numbers depend on history, so several can."""
    short = _SHORT_NAME.fullmatch(name.lower())
    if short is None:
        return []
    if is_at_root and short[0] in _USUAL_SHORT_NAMES:
        return [_USUAL_SHORT_NAMES[short[0]]]
    hashed, found = _HASHED_STEM.fullmatch(short[1]), []
    for sibling in siblings:
        if sibling.lower() == short[0]:
            return [sibling]
        plain = re.sub(r"[+,;=\[\]]", "_", sibling.lower().replace(" ", "")).lstrip(".")
        stem, _, suffix = plain.rpartition(".") if "." in plain else (plain, "", "")
        if suffix[:3] == (short[2] or "") and stem.replace(".", "").startswith(hashed[1] if hashed else short[1]):
            found.append(sibling)
    return found


def as_drive_path(path: str) -> str:
    """`/c/x` (Git Bash) and `/mnt/c/x` (WSL) as `C:/x`. Any other path is unchanged."""
    match = _MOUNTED_DRIVE.match(path)
    return f"{match[1].upper()}:/{path[match.end() :]}" if match else path


def split_search_path(value: str) -> list[str]:
    """The folders in a PATH of either system. Without a semicolon, `b:/usr/bin` is two of them."""
    return _SEARCH_PATH_SEPARATOR.split(value) if ";" in value or ":\\" in value else value.split(":")
