"""The narrowest rule that would allow a finding. Where that rule would let an agent run code of its choice: none."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.decision import Finding, Verdict
from autopolicy.effects import holes
from autopolicy.effects.model import Act, Change, Connect, Deed, Delete, Effect, Gap, Read, Run, Unknown, Use, Write
from autopolicy.rules.policy.globs import escape
from autopolicy.rules.policy.paths import access_of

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
    if effect is None or finding.verdict is not Verdict.REVIEW or "-policy:" in finding.rule:
        return None
    subject = _subject(effect, effects)
    if not subject or any(len(text) > _LONGEST_PATTERN or not _is_plain(text) for text in subject.values()):
        return None
    lines = [f"{key} = {_quoted(text)}" for key, text in {**subject, "verdict": "allow"}.items()]
    return "\n".join(["[[rules]]", *lines])


def _subject(effect: Effect, effects: Sequence[Effect]) -> dict[str, str] | None:
    if isinstance(effect, Read | Write | Delete):
        if isinstance(effect, Write) and _CODE_PATH.search(effect.path):
            return None
        if isinstance(effect, Write) and (effect.recursive or effect.change is Change.ATTRIBUTES):
            return _command(effect, effects)  # A rule for a folder would allow any write below it.
        if isinstance(effect, Read) and effect.use is Use.STAGE:
            return _command(effect, effects)
        return {"path": escape(effect.path), "access": access_of(effect)}
    if isinstance(effect, Connect) and not effect.origin.argv:
        return {"host": escape(effect.host)} if effect.host else None
    if isinstance(effect, Unknown) and effect.gap is Gap.TOOL:
        name = effect.detail
        return {"tool": escape(name)} if re.fullmatch(r"\S+", name) and not _CODE_TOOL.search(name) else None
    return _command(effect, effects)


def _command(effect: Effect, effects: Sequence[Effect]) -> dict[str, str] | None:
    import shlex

    argv = effect.origin.argv
    if not argv or escape(argv[0]) != argv[0] or any(_runs_code(other, argv) for other in (effect, *effects)):
        return None
    return {"command": shlex.join(map(escape, argv))}


def _runs_code(effect: Effect, argv: tuple[str, ...]) -> bool:
    """A rule for `argv` would lift all that the program does, and all in a file that an agent can rewrite."""
    origin = effect.origin
    if origin.argv != argv:
        return origin.script is not None and origin.parent is not None and origin.parent.argv == argv
    if isinstance(effect, Run):
        return effect.path is not None
    if isinstance(effect, Unknown):
        # With no operand, an unknown program may be an interpreter that reads its standard input.
        reads_input = "-" in argv or all(word.startswith("-") for word in argv[1:])
        return effect.gap not in _ONLY_UNFAMILIAR or (reads_input and effect.gap is not Gap.OPTION)
    return isinstance(effect, Act) and effect.deed in _RUNS_CODE


def _is_plain(text: str) -> bool:
    return holes.is_known(text) and text.isprintable()


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
