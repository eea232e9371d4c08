"""Finding a file's encoding, and converting it to UTF-8 with nothing lost."""

from __future__ import annotations

import codecs
import itertools
import os
import re
import stat
from pathlib import Path
from typing import NamedTuple

from autopolicy.atomic import replace_file
from autopolicy.guidance import GuidanceError

MAX_BYTES = 256 << 20
_SAMPLE_BYTES = 200_000
# chardet scores related code pages alike, so what counts is its lead over the best one that gives another text.
_SURE_CONFIDENCE = 0.1
_SURE_LEAD = 1.03
_SURE_LEAD_FOR_A_SCRAP = 2.0
_SCRAP_BYTES = 16
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # It begins with UTF-16's.
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")
_DECLARATION = re.compile(
    r"""(?:<\?xml[^>]*\sencoding=["']|#.*coding[:=]\s*|<meta[^>]*charset=["']?|@charset\s+")(?!utf-?8)([\w.-]+)""",
    re.IGNORECASE,
)


class Detection(NamedTuple):
    encoding: str | None  # None for what is not text
    bom: bool = False
    confidence: float = 1.0
    doubt: str = ""  # why this is not sure enough to convert by


def read(path: Path) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise GuidanceError("It is not a regular file.")
    if status.st_size > MAX_BYTES:
        raise GuidanceError(f"It is larger than {MAX_BYTES >> 20} MiB.")
    return path.read_bytes()


def detect(data: bytes) -> Detection:
    for bom, name in _BOMS:
        if data.startswith(bom):
            return Detection(name, bom=True)
    if not (b"\0" in data or b"\x1b$" in data) and _decoded(data, "utf-8") is not None:  # ISO 2022 is 7-bit too.
        return Detection("ascii" if data.isascii() else "utf-8")
    return _guess(data)


def _guess(data: bytes) -> Detection:
    import chardet

    # A few words among pages of code would be drowned by it.
    telling = b"" if b"\0" in data else b"\n".join(line for line in data.splitlines() if not line.isascii())
    results = chardet.detect_all(
        (telling or data)[: _SAMPLE_BYTES * 2],
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME,
        max_bytes=_SAMPLE_BYTES,
        prefer_superset=True,
    )
    if results[0]["encoding"] is None:
        return Detection(None, confidence=results[0]["confidence"], doubt="it is not text")
    guesses = [(codecs.lookup(one["encoding"]).name, one["confidence"]) for one in results if one["encoding"]]
    (name, confidence), others = guesses[0], guesses[1:]
    found, text = Detection(name, confidence=confidence), _decoded(telling or data, name)
    if _is_partly_utf8(telling):
        return found._replace(doubt="part of it is UTF-8, and part is not")
    is_scrap = sum(map(len, _HIGH_BYTES.findall(telling[:_SAMPLE_BYTES]))) < _SCRAP_BYTES
    lead = _SURE_LEAD_FOR_A_SCRAP if is_scrap else _SURE_LEAD
    for other, rival in others:
        if rival * lead > confidence and _decoded(telling or data, other) not in (None, text):
            return found._replace(doubt=f"it could as well be {other}")
    return found if confidence >= _SURE_CONFIDENCE else found._replace(doubt="there is too little to go by")


def _is_partly_utf8(data: bytes) -> bool:
    """As when one program appends to another's file. Other encodings hit on valid UTF-8 too, but only in scraps."""
    runs = _HIGH_BYTES.findall(data)
    valid = [len(run) for run in runs if _decoded(run, "utf-8")]
    return bool(valid) and (max(valid) >= 12 or sum(valid) * 5 >= sum(map(len, runs)))


def _decoded(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeError:
        return None


def text_of(data: bytes, encoding: str) -> str:
    """The text with no BOM. Raises unless encoding it again gives back every byte."""
    marked = next((name for bom, name in _BOMS if data.startswith(bom)), "")
    encoding = codecs.lookup(encoding).name.removesuffix("-sig")
    if marked and not marked.startswith(encoding):
        raise GuidanceError(f"Its byte order mark says that it is {marked}, not {encoding}.")
    encoding = marked or encoding
    try:
        text = data.decode(encoding)
        survives = text.encode(encoding) == data
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise GuidanceError(f"Line {line} is not valid {encoding} (byte {error.start:,} of the file).") from None
    except UnicodeError:
        survives = False
    if not survives:
        raise GuidanceError(f"Its text does not survive the round trip through {encoding}.")
    if "\0" in text:
        raise GuidanceError("It holds NUL characters, so it is not text, or part of it is UTF-16.")
    return text.removeprefix("\ufeff")


def consequences(path: Path, text: str) -> list[str]:
    """Why a program may misread the file once it is UTF-8 with no BOM."""
    notes = []
    if declared := _DECLARATION.search(text[:1024]):
        notes.append(f"{path} still declares the encoding {declared[1]}. Change that to UTF-8.")
    if path.suffix.lower() in (".ps1", ".psm1", ".psd1") and not text.isascii():
        notes.append(f"Windows PowerShell 5.1 misreads a non-ASCII script with no BOM. Run {path} with PowerShell 7.")
    return notes


def rewrite(path: Path, old: bytes, new: bytes) -> Path:
    """Gives the backup, which replaces no earlier one. A link stays a link."""
    path = path.resolve()
    if path.read_bytes() != old:
        raise GuidanceError("Another program changed it just now.")
    if not os.access(path, os.W_OK):
        raise GuidanceError("It is read-only.")
    backup = _claim_backup(path)
    try:
        replace_file(backup, old)
        replace_file(path, new)
    except OSError:
        backup.unlink()
        raise
    return backup


def _claim_backup(path: Path) -> Path:
    numbers = itertools.count(1)
    backup = path.with_name(f"{path.name}.bak")
    while True:
        try:
            backup.touch(stat.S_IMODE(path.stat().st_mode), exist_ok=False)
        except FileExistsError:
            backup = path.with_name(f"{path.name}.{next(numbers)}.bak")
        else:
            return backup
