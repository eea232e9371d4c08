"""Spotting a PowerShell result that was decoded wrongly."""

from __future__ import annotations

import re

_SEARCHED = 50_000
_NON_ASCII = re.compile(r"[^\x00-\x7f]{3,}")
# As UTF-8: Chinese characters, kana and full-width punctuation; or Hangul.
_EAST_ASIAN_UTF8 = re.compile(
    rb"(?:[\xe3-\xe9][\x80-\xbf]{2}|\xef[\xbc-\xbf][\x80-\xbf]){2,}|(?:[\xea-\xed][\x80-\xbf]{2}){2,}"
)
# Not `Really????`, a glob such as `????-??`, or the unreadable entries of `ls -l`.
_QUESTION_MARKS = re.compile(r"(?<![A-Za-z?*-])\?{4,}(?![?*-])")

_READ_AGAIN = (
    "Read files with `Get-Content -Encoding UTF8`, and set `[Console]::OutputEncoding = [Text.UTF8Encoding]::new()` "
    "before running a program. `autopolicy encoding detect FILE` names a file's encoding. "
    "Do not write the garbled text back to a file."
)


def hint_for(output: str) -> str:
    """Empty for a result that looks sound."""
    text = output[:_SEARCHED]
    if _is_utf8_read_as_gbk(text):
        return f"That result looks like UTF-8 that was read as GBK. {_READ_AGAIN}"
    if (lost := text.count("\ufffd")) >= 4 and (lost * 100 >= len(text) or "\ufffd" * 4 in text):
        return f"That result is full of U+FFFD, so its bytes were not in the encoding assumed. {_READ_AGAIN}"
    if _QUESTION_MARKS.search(text):
        return f"That result has text that was turned to `?` by an encoding that cannot hold it. {_READ_AGAIN}"
    return ""


def _is_utf8_read_as_gbk(text: str) -> bool:
    """Undoes the mistake. Real Chinese can hit on a few valid bytes by chance, but not on most of a stretch."""
    for stretch in _NON_ASCII.findall(text):
        # Windows reads the byte 0x80 as the euro sign. GB 18030 has the private-use characters that it also gives.
        data = b"\x80".join(part.encode("gb18030", "ignore") for part in stretch.replace("\ufffd", "").split("€"))
        if data and sum(map(len, _EAST_ASIAN_UTF8.findall(data))) * 4 >= len(data) * 3:
            return True
    return False
