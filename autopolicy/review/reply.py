"""The reviewer's answer, read strictly: anything but the one agreed object is a failed review."""

from __future__ import annotations

import json
import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from autopolicy.review.reviewer import ReviewerError

_MAX_REPLY = 16_000


class Reply(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)

    verdict: Literal["allow", "deny", "ask"]
    reason: str = Field(pattern=r"\S")


def read_reply(text: object) -> Reply:
    """Models often fence their JSON, so one fence around the whole reply is taken off. Prose around it is not."""
    if not isinstance(text, str) or len(text) > _MAX_REPLY:
        raise ReviewerError("its answer was not a short text")
    fenced = re.fullmatch(r"```(?:json)?(.*)```", text.strip(), re.DOTALL)
    try:
        return Reply.model_validate(json.loads(fenced[1] if fenced else text, object_pairs_hook=_without_repeats))
    except (ValueError, RecursionError):
        raise ReviewerError("its answer was not the JSON object that was asked for") from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a field is given twice")
    return fields
