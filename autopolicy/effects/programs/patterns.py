"""Whether a search pattern may match a text.

The agent writes the pattern, and Python's own engine could take for ever on it. So we only check that the text holds
the literal pieces that every match needs. The answer may be a needless yes, but never a wrong no.
"""

from __future__ import annotations

import re

_TOKEN = re.compile(r"\\[xupP]\{?\w*\}?|\\\d+|\\.|\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\{[\d,]*\}|\(\?[:i]\)?|.", re.DOTALL)
_BASIC_OPERATOR = re.compile(r"\\([|()?+{}])|([|()?+{}])|(\\.|\[\^?\]?(?:\[:\w+:\]|[^\]])*\])", re.DOTALL)
_MAX_LENGTH = 2_000


def may_match(pattern: str, syntax: str, text: str) -> bool:
    """`syntax` is basic, extended or fixed. Case is ignored."""
    folded = text.casefold()
    for line in pattern.split("\n"):
        if syntax == "fixed":
            if line.casefold() in folded:
                return True
            continue
        if len(line) > _MAX_LENGTH:
            return True
        tokens = _TOKEN.findall(_BASIC_OPERATOR.sub(_swap_meaning, line) if syntax == "basic" else line)[::-1]
        # Other groups that start with `(?` look around, or change how the rest is read.
        if re.search(r"\(\?(?![:]|i\))|\\Q", line) or tokens.count("(") > 50:
            return True
        if _any_alternative(tokens, folded) or tokens:
            return True
    return False


def _swap_meaning(found: re.Match[str]) -> str:
    return found[1] or found[3] or "\\" + found[2]


def _any_alternative(tokens: list[str], text: str) -> bool:
    """Consume `tokens` up to the end of the present group."""
    answers: list[bool] = []
    is_possible, literal = True, ""
    while tokens and tokens[-1] != ")":
        token = tokens.pop()
        is_group = token.startswith("(") and not token.endswith(")")
        group_matches = not is_group or _any_alternative(tokens, text)
        if is_group and tokens:
            tokens.pop()
        following = tokens[-1] if tokens else ""
        is_optional = following in ("*", "?") or (following.startswith("{") and len(following) > 1)
        is_literal = token not in ".^$*+?|" and (
            len(token) == 1
            or (len(token) == 2 and token[0] == "\\" and token[1] not in "<>`'" and not token[1].isalnum())
        )
        if is_literal and not is_group and not is_optional:
            literal += token[-1]
            continue
        is_possible = is_possible and literal.casefold() in text and (group_matches or is_optional)
        literal = ""
        if token == "|":
            answers.append(is_possible)
            is_possible = True
    return any(answers) or (is_possible and literal.casefold() in text)
