"""The narrowest rule that would allow a finding. Where that rule would let an agent run code of its choice: none."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.decision import Finding, Verdict
from autopolicy.effects import holes
from autopolicy.effects.model import Act, Connect, Deed, Delete, Effect, Gap, Read, Unknown, Use, Write
from autopolicy.rules.policy.globs import escape
from autopolicy.rules.policy.paths import access_of
from autopolicy.rules.policy.rule import runs_of

_LONGEST_PATTERN = 200
_RUNS_CODE = (
    Deed.RUN_DOWNLOADED,
    Deed.RUN_LATER,
    Deed.INJECT_CODE,
    Deed.TYPE_INTO_TERMINAL,
    Deed.REMOTE_SHELL,
    Deed.ELEVATE,
)
_ONLY_UNFAMILIAR = (Gap.PROGRAM, Gap.RISKY_PROGRAM, Gap.OPTION)
_CODE_TOOL = re.compile(r"exec|eval|run|shell|bash|command|script|code|terminal|repl|python|spawn", re.IGNORECASE)
# A file that is hidden, or lies where programs and their settings do, may well be run later.
_CODE_PATH = re.compile(r"/\.|/(s?bin|etc|lib\w*|site-packages|Library|AppData)/|\.(sh|ps1|bat|cmd|pth)$")


def suggest(finding: Finding, effects: Sequence[Effect] = ()) -> str | None:
    """A `[[rules]]` table, ready to append to a policy file. `effects` are those of the finding's whole call."""
    effect = finding.effect
    if effect is None or finding.hard or finding.verdict not in (Verdict.REVIEW, Verdict.ASK):
        return None
    if is_from_policy(finding):
        return None
    subject = _subject(effect, effects)
    if not subject or any(len(text) > _LONGEST_PATTERN or not _is_plain(text) for text in subject.values()):
        return None
    lines = [f"{key} = {_quoted(text)}" for key, text in {**subject, "verdict": "allow"}.items()]
    return "\n".join(["[[rules]]", *lines])


def is_from_policy(finding: Finding) -> bool:
    return finding.rule.partition(":")[0].endswith("-policy") and ":" in finding.rule


def _subject(effect: Effect, effects: Sequence[Effect]) -> dict[str, str] | None:
    if isinstance(effect, Read | Write | Delete):
        if isinstance(effect, Write) and _CODE_PATH.search(effect.path):
            return None
        if isinstance(effect, Read) and effect.use is Use.STAGE:
            return _command(effect, effects)
        return {"path": escape(effect.path), "access": access_of(effect)}
    if isinstance(effect, Connect) and not effect.origin.argv:
        return {"host": escape(effect.host)} if effect.host else None
    if isinstance(effect, Unknown) and effect.gap is Gap.TOOL:
        name = effect.detail
        return {"tool": escape(name)} if re.fullmatch(r"\S+", name) and not _CODE_TOOL.search(name) else None
    if isinstance(effect, Unknown) and effect.gap not in _ONLY_UNFAMILIAR:
        return None
    if isinstance(effect, Act) and effect.deed in _RUNS_CODE:
        return None
    return _command(effect, effects)


def _command(effect: Effect, effects: Sequence[Effect]) -> dict[str, str] | None:
    import shlex

    argv = effect.origin.argv
    if not argv or escape(argv[0]) != argv[0] or any(run.path for run in runs_of(effect.origin, effects)):
        return None
    # The rule would lift all that this program does, not just the finding at hand.
    for other in effects:
        if other.origin.argv == argv and (
            (isinstance(other, Act) and other.deed in _RUNS_CODE)
            or (isinstance(other, Unknown) and other.gap is Gap.CODE)
        ):
            return None
        if other.origin.script and other.origin.parent and other.origin.parent.argv == argv:
            return None
    return {"command": shlex.join(map(escape, argv))}


def _is_plain(text: str) -> bool:
    return holes.is_known(text) and text.isprintable()


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
