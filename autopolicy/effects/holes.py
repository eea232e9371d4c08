"""Text with unknown parts.

Every value that we follow (an argument, a variable, a pipe, a file's content) is a plain `str`. A part that we cannot
know is a *hole*: one character of Unicode's last private-use plane, whose code holds where the data came from (its
taint) and, optionally, a slot in the call's table of sources. Joining, splitting and re-parsing text therefore carry
the unknown parts and their taint along, in any language. If the agent writes such a character, it is unknown too.
"""

import re
from typing import Final

LOCAL: Final = 1  # data from this machine: a file's content or a program's output
SECRET: Final = 2  # a secret file's content, or an environment dump
CREDENTIAL: Final = 4  # one token or password, from a variable or a program
FOREIGN: Final = 8  # downloaded or decoded
UNSET: Final = 16  # a variable that may well be empty
PLAIN: Final = 32  # never empty, and with no slash, dot or space in it: a number, a random suffix
JOB: Final = 64  # the id of a process that this call started
LAZY: Final = 128  # text that its source can supply on demand

FLOWING: Final = LOCAL | SECRET | CREDENTIAL | FOREIGN
_FIRST: Final = 0x100000
_TAINT_BITS: Final = 8
_TAINT_MASK: Final = (1 << _TAINT_BITS) - 1
_WITHOUT_SHAPE: Final = ~_TAINT_MASK | FLOWING
MAX_SLOT: Final = 0xFFFF >> _TAINT_BITS

HOLE: Final = re.compile("[\U00100000-\U0010ffff]")


def hole(taint: int = 0, slot: int = 0) -> str:
    return chr(_FIRST | slot << _TAINT_BITS | taint)


UNKNOWN: Final = hole()
OUTPUT: Final = hole(LOCAL)
NUMBER: Final = hole(PLAIN)
MISSING: Final = hole(LOCAL | LAZY)  # read from a file that is not there: unknown as a value, but nothing as code


def is_known(text: str) -> bool:
    return text.isascii() or HOLE.search(text) is None


def taint_of(text: str) -> int:
    """The taints of all the holes in `text`, together."""
    if text.isascii():
        return 0
    if len(text) == 1:
        return ord(text) & _TAINT_MASK if ord(text) >= _FIRST else 0
    taint = 0
    for character in HOLE.findall(text):
        taint |= ord(character)
    return taint & _TAINT_MASK


def slot_of(character: str) -> int:
    return (ord(character) - _FIRST) >> _TAINT_BITS


def derived(*texts: str, taint: int = 0) -> str:
    """An unknown value computed from `texts`. It keeps their taint and their sources, but none of their shape."""
    sources: dict[str, None] = {}
    for text in texts:
        if not text.isascii():
            for character in HOLE.findall(text):
                sources[chr(ord(character) & _WITHOUT_SHAPE)] = None
    return chr(_FIRST | taint) + "".join(sources)


def is_plain(text: str) -> bool:
    """Whether `text` is known but for numbers and the like, which cannot change its shape."""
    return text.isascii() or all(ord(character) & PLAIN for character in HOLE.findall(text))


def as_credential(text: str) -> str:
    """`text` when it is used to log in: one token out of a secret file is then a credential, not a leak."""
    return HOLE.sub(lambda found: hole(CREDENTIAL) if ord(found[0]) & CREDENTIAL else found[0], text)


def known_prefix(text: str) -> str:
    return text if text.isascii() else HOLE.split(text, 1)[0]


def without_holes(text: str) -> str:
    return text if text.isascii() else HOLE.sub("", text)


def shown(text: str) -> str:
    """`text` as people read it, with an ellipsis for each unknown stretch."""
    return text if text.isascii() else re.sub(HOLE.pattern + "+", "…", text)
