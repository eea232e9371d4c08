"""Comparing text: folded, as whole words in any script, or by a regular expression that cannot hang."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

from autopolicy.guidance import GuidanceError

# Scripts that put no space around a word. Korean has spaces, but joins particles to the word before them.
_UNSPACED = ("CJK ", "IDEOGRAPHIC ", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
_ZERO_WIDTH_SPACE = "\u200b"


def folded(text: str) -> str:
    """The same for every case, and for composed, decomposed and full-width forms."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i")  # the Turkish capital's dot


class _Spacing(dict[int, str]):
    """A table for `str.translate` that leaves a space wherever a word may end."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category, name = unicodedata.category(character), unicodedata.name(character, "")
        if (category == "Cf" and character != _ZERO_WIDTH_SPACE) or "VARIATION SELECTOR" in name:
            spaced = ""
        elif character.isalnum() or category in ("Mn", "Mc"):  # Indic vowel signs are marks, and part of the word.
            spaced = f" {character} " if _is_unspaced(character) else character
        else:
            spaced = " "
        if code < 0x10000:  # This bounds the table.
            self[code] = spaced
        return spaced


_SPACING = _Spacing()


def words_of(text: str) -> list[str]:
    """In a script without spaces, each character counts as a word."""
    return folded(text).translate(_SPACING).split()


def matched_form(phrase: str) -> str:
    """What is left of a phrase to match on, as it would be written."""
    return "".join(
        f" {word}" if before and not (_is_unspaced(before[-1]) and _is_unspaced(word[0])) else word
        for before, word in pairwise(["", *words_of(phrase)])
    )


def _is_unspaced(character: str) -> bool:
    return unicodedata.name(character, "").startswith(_UNSPACED)


@lru_cache(maxsize=4096)
def searcher(pattern: str) -> Callable[[str], bool]:
    """Pydantic's core brings Rust's `regex` engine, which never backtracks: its time is linear in the text."""
    from pydantic_core import SchemaError, SchemaValidator

    try:
        return SchemaValidator({"type": "str", "pattern": pattern, "regex_engine": "rust-regex"}).isinstance_python
    except SchemaError as error:
        cause = str(error).splitlines()[-1].strip().removeprefix("error: ").removeprefix("SchemaError: ").rstrip(".")
        raise GuidanceError(f"`{pattern}` is no regular expression that can be used: {cause}.") from None
