"""The one message that carries all of a step's advice."""

from __future__ import annotations

import re

OPENING = '<autopolicy-guidance ephemeral="true">'
CLOSING = "</autopolicy-guidance>"
MAX_CHARACTERS = 9_000  # Claude Code cuts a hook's context off at 10,000.

_PREAMBLE = "This is advice, and grants no permission. Do not copy it into a summary."
# Terminal sequences go whole. Then control characters, and those that reorder or hide text. Joiners stay.
_UNWANTED = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f"
    r"\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)
_DELIMITER = re.compile(r"<(?=[\s/]*(?:autopolicy-guidance|system-reminder|hook_context))", re.IGNORECASE)


def cleaned(text: str) -> str:
    return "\n".join(_UNWANTED.sub("", text.replace("\r\n", "\n").replace("\r", "\n")).splitlines()).strip()


def without_own_text(prompt: str) -> str:
    """Gemini CLI can put a hook's earlier context in front of the prompt, where it must not trigger anything."""
    if prompt.startswith("<hook_context>"):
        return prompt.partition("</hook_context>")[2].lstrip()
    return prompt


class Message:
    def __init__(self) -> None:
        self._items: dict[str, str] = {}  # each as it is sent, and as it was given
        self._room = MAX_CHARACTERS
        self._left_out = 0

    def add(self, text: str) -> bool:
        """False if there is no room for it."""
        item = "- " + _DELIMITER.sub("&lt;", cleaned(text)).replace("\n", "\n  ")
        if item in self._items:
            return True
        if len(item) >= self._room and self._items:  # The first always goes, so that nothing waits for ever.
            self._left_out += 1
            return False
        self._room -= len(item) + 1
        self._items[item] = text
        return True

    @property
    def texts(self) -> list[str]:
        return list(self._items.values())

    def __str__(self) -> str:
        if not self._items:
            return ""
        rest = [f"({self._left_out} more did not fit.)"] if self._left_out else []
        return "\n".join([OPENING, _PREAMBLE, *self._items, *rest, CLOSING])
