"""The default rules' verdicts and reasons, which `default.toml` holds. An allowed call never loads them."""

from __future__ import annotations

import os
from functools import cache
from typing import Any

from autopolicy.decision import Finding, Verdict
from autopolicy.effects.holes import shown
from autopolicy.effects.model import Effect

_MAX_DETAIL = 300


@cache
def default_rules() -> dict[str, dict[str, Any]]:
    import tomllib

    with open(os.path.join(os.path.dirname(__file__), "default.toml"), "rb") as file:
        return tomllib.load(file)


def finding(rule: str, effect: Effect | None, target: str = "") -> Finding:
    from autopolicy.review import redact  # Only a call that stops pays for this import.

    table = default_rules()[rule]
    verdict, target = table["verdict"], redact(shown(target))
    if len(target) > _MAX_DETAIL and effect is not None:
        target = target[:_MAX_DETAIL] + "…"
    reason = table["reason"].replace("{}", target)
    return Finding(Verdict[verdict.removeprefix("hard ").upper()], rule, reason, effect, verdict == "hard deny")
