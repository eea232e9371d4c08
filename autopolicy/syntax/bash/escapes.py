"""Backslash escapes, in the four dialects that bash has."""

import re
from typing import Literal, TypeAlias

Style: TypeAlias = Literal["ansi-c", "printf", "echo", "%b"]

_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_COMMON = r"[abeEfnrtv\\]|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}"
_ESCAPES: dict[Style, str] = {
    "ansi-c": rf"""(?s)\\({_COMMON}|['"?]|[0-7]{{1,3}}|x\{{[0-9a-fA-F]*\}}?|c\\\\|c.)""",
    "printf": rf"""\\({_COMMON}|['"?]|[0-7]{{1,3}})""",
    "echo": rf"(?s)\\({_COMMON}|0[0-7]{{0,3}}|c.*)",
    "%b": rf"(?s)\\({_COMMON}|0[0-7]{{0,3}}|[1-7][0-7]{{0,2}}|c.*)",
}


def decode_escapes(text: str, style: Style) -> str:
    r"""Decode as bash does in a UTF-8 locale: for `$'..'` ("ansi-c"), a printf format, `echo -e` or printf's `%b`.

    The result ends at a NUL in `$'..'`, and at `\c` for `echo -e` and `%b`.
    Bytes that are not UTF-8 become lone surrogates, as they do in Python's file names.
    """
    if "\\" not in text:
        return text
    decoded = re.sub(_ESCAPES[style], lambda match: _decode(match[1], style), text)
    if not decoded.isascii():
        decoded = re.sub("[\udc80-\udcff]+", _join_bytes, decoded)
    return decoded.partition("\0")[0] if style == "ansi-c" else decoded


def _decode(escape: str, style: Style) -> str:
    kind, rest = escape[0], escape[1:]
    if kind in _LETTERS:
        return _LETTERS[kind]
    if kind == "c":
        return _control(rest[0]) if style == "ansi-c" else ""
    if kind == "x":
        return _byte(int(rest.strip("{}")[-2:] or "0", 16))
    if kind in "uU":
        return _character(int(rest, 16))
    return _byte(int(escape, 8) & 0xFF)


def _byte(value: int) -> str:
    return chr(value if value < 0x80 else 0xDC00 + value)


def _character(code: int) -> str:
    if code >= 1 << 31:
        return ""
    return "\ufffd" if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF else chr(code)


def _control(character: str) -> str:
    first, *rest = character.encode(errors="replace")
    return ("\x7f" if character == "?" else chr(first & 0x1F)) + "".join(map(_byte, rest))


def _join_bytes(run: re.Match[str]) -> str:
    return run[0].encode(errors="surrogateescape").decode(errors="surrogateescape")
