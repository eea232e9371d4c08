"""The names in a tar or zip archive."""

import lzma
import os
import tarfile
import zipfile
import zlib
from itertools import islice

MAX_MEMBERS = 20_000
# A compressed tar file has no index, so listing it unpacks it.
_MAX_UNPACKED_BYTES = 64 << 20
_BAD_ARCHIVE = (
    OSError,
    ValueError,
    EOFError,
    NotImplementedError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


def list_members(path: str) -> list[str] | None:
    """A folder's name ends in a slash. None if the file is no such archive, or too large to list in time."""
    try:
        if tarfile.is_tarfile(path):
            return _tar_members(path)
        if os.path.getsize(path) > _MAX_UNPACKED_BYTES:
            return None
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except _BAD_ARCHIVE:
        return None
    return names if len(names) <= MAX_MEMBERS else None


def _tar_members(path: str) -> list[str] | None:
    names = []
    with tarfile.open(path) as archive:
        for member in islice(archive, MAX_MEMBERS + 1):
            if member.offset_data + member.size > _MAX_UNPACKED_BYTES:
                return None
            names.append(member.name + "/" * member.isdir())
    return names if len(names) <= MAX_MEMBERS else None
