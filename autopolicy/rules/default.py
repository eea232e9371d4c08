"""The default policy: which rule, if any, each effect meets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias, assert_never

from autopolicy.call import ToolCall
from autopolicy.decision import Finding
from autopolicy.effects import holes
from autopolicy.effects.model import (
    Act,
    Change,
    Connect,
    Deed,
    Delete,
    Discard,
    Effect,
    Extent,
    Gap,
    Read,
    Request,
    Run,
    Unknown,
    Use,
    Write,
)
from autopolicy.facts import paths
from autopolicy.facts.loss_kinds import Loss, Stake
from autopolicy.facts.places import Places, Zone
from autopolicy.lazy_pattern import lazy_pattern
from autopolicy.rules import protected
from autopolicy.rules.reference import finding

Match: TypeAlias = tuple[str, str] | None  # a rule's id, and what its reason names

MAX_FINDINGS = 50_000  # Each is redacted, shown and perhaps copied for undo, after the clock has stopped.
_ROUTINE_DEEDS = (Deed.RUN_PROJECT, Deed.INSTALL_PROJECT, Deed.QUERY)
_LOOPBACK = lazy_pattern(r"(?:[\w-]+\.)*localhost|127(?:\.\d{1,3}){3}|0\.0\.0\.0|::1")
# Cloud metadata services hand out credentials to a plain GET. A bare number can spell their address too.
_METADATA = lazy_pattern(
    r"169\.254\..*|metadata(?:\.google\.internal|\.goog)?|100\.100\.100\.200|fd00:ec2::.*|0x.*|\d+|::ffff:.*"
)
_SECRET_RULES = {Use.CONTENT: "read-secret", Use.AUTHENTICATE: "authenticate", Use.STAGE: "stage-secret"}
_GAP_RULES = {
    Gap.SYNTAX: "unclear-syntax",
    Gap.LIMIT: "past-limit",
    Gap.FAULT: "internal-error",
    Gap.GIT: "git-fault",
    Gap.PROGRAM: "unknown-program",
    Gap.RISKY_PROGRAM: "unknown-program",
    Gap.OPTION: "unknown-option",
    Gap.CODE: "unseen-code",
    Gap.COMPUTED_PROGRAM: "computed-program",
    Gap.DELETE_TARGET: "unresolved-deletion",
    Gap.WRITE_TARGET: "unresolved-write",
    Gap.TOOL: "third-party-tool",
    Gap.PATCH_TOOL: "third-party-patch",
}


class DefaultPolicy:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._protected: protected.Protected | None = None

    def findings(self, call: ToolCall, effects: Sequence[Effect]) -> list[Finding]:
        found, matches, moved_parts = [], 0, None
        is_confined = call.sandboxed and call.escalation is None
        for effect in effects:
            if type(effect) is Run or (type(effect) is Read and not effect.secret):  # most effects
                continue
            below_home = None
            if type(effect) is Write or type(effect) is Delete:
                if moved_parts is None:
                    environment = self._places.facts.environment if call.env is None else call.env
                    moved_parts = self._guarded.moved_parts(environment)
                below_home = self._guarded.below_home(effect.path, moved_parts)
            if match := self._match(effect, below_home, is_confined):
                one = finding(match[0], effect, match[1])
                if one.hard or not effect.origin.dormant:
                    found.append(one)
                if (matches := matches + 1) > MAX_FINDINGS:
                    return [*found, finding("past-limit", None, f"it has over {MAX_FINDINGS:,} steps that need a look")]
        if call.escalation is not None:
            found.append(finding("leave-sandbox" if call.subagent is None else "subagent-leaves-sandbox", None))
        return found

    def _match(self, effect: Effect, below_home: str | None, is_confined: bool) -> Match:
        match effect:
            case Read():
                return _SECRET_RULES[effect.use], effect.path
            case Act():
                return None if effect.deed in _ROUTINE_DEEDS else (effect.deed.value, effect.target or "This command")
            case Write():
                return self._write(effect, below_home, is_confined)
            case Delete():
                return self._delete(effect, below_home)
            case Discard():
                tips = ", ".join(name for name, _ in effect.tips)
                return "discard-history", effect.what.value + f" ({tips})" * bool(tips)
            case Connect():
                return _connect(effect)
            case Unknown():
                if effect.vetted or (is_confined and effect.gap is Gap.PROGRAM):
                    return None
                is_option = effect.gap is Gap.OPTION and effect.origin.argv
                detail = f"{effect.origin.argv[0]} {effect.detail}" if is_option else effect.detail
                return _GAP_RULES[effect.gap], detail
            case Run():
                return None
            case _:
                assert_never(effect)

    @property
    def _guarded(self) -> protected.Protected:
        if self._protected is None:
            self._protected = protected.Protected(self._places)
        return self._protected

    def _forbidden(self, path: str, below_home: str | None) -> Match:
        key = self._places.key(path).lower()
        if self._guarded.is_guard_file(path, below_home):
            return "change-guard", path
        if protected.is_credential_store(below_home) or protected.is_account_file(key):
            return "change-credentials", path
        return ("destroy-disk", path) if protected.is_disk(key) else None

    def _write(self, effect: Write, below_home: str | None, is_confined: bool) -> Match:
        path, zone = effect.path, self._places.zone(effect.path)
        is_content = effect.change in (Change.REPLACE, Change.EDIT)
        if effect.recursive and effect.change is Change.ATTRIBUTES and self._guarded.is_vital_tree(path, below_home):
            return "destroy-vital", path
        if (match := self._forbidden(path, below_home)) and (is_content or match[0] == "change-guard"):
            return match
        if not holes.is_plain(path):
            return None  # Its Unknown effect is judged.
        if zone is Zone.SYSTEM:
            return "change-system-file", path
        if effect.change is not Change.MAKE_FOLDER and self._guarded.runs_later(
            path + "/" * effect.recursive, below_home
        ):
            return "run-later", path
        if zone is Zone.ELSEWHERE:
            return "change-elsewhere", path
        if zone is Zone.OUTSIDE:
            is_ours = effect.loss.stake is Stake.MADE_HERE or protected.is_agent_note(below_home)
            return None if is_ours or is_confined else ("write-outside", path)
        return ("replace-unsaved", _lost(path, effect.loss)) if effect.loss.stake >= Stake.UNSAVED else None

    def _delete(self, effect: Delete, below_home: str | None) -> Match:
        places, path = self._places, effect.path
        zone, key = places.zone(path), places.key(path)
        if effect.extent in (Extent.TREE, Extent.CONTENTS):
            if self._guarded.is_vital_tree(path, below_home):
                return "destroy-vital", path
            if places.holds_workspace(path):
                return "delete-workspace", path
            if self._guarded.holds_guard_files(path):
                return "change-guard", path
            if key in places.temp_folders:
                return "delete-outside", path
        # Without a project's host settings, the user's own still apply.
        if (match := self._forbidden(path, below_home)) and not self._guarded.is_project_host_file(path):
            return match
        if zone is Zone.WORKSPACE and paths.name(key).lower() == ".git" and paths.parent(key) in places.roots:
            return "delete-workspace", path
        if zone is Zone.SYSTEM:
            return "change-system-file", path
        if zone is Zone.ELSEWHERE:
            return "change-elsewhere", path
        if effect.loss.stake < Stake.UNSAVED or protected.is_agent_note(below_home):
            return None
        if effect.loss.stake is Stake.OUTSIDE:
            return "delete-outside", path
        return "delete-unsaved" if effect.moved_to is None else "move-unsaved", _lost(path, effect.loss)


def _lost(path: str, loss: Loss) -> str:
    inside = [paths.relative(one, path) if paths.is_within(one, path) else one for one in loss.paths if one != path]
    if not inside:
        return path
    return f"{path} ({', '.join(inside[:3])}{f' and {len(inside) - 3} more' * (len(inside) > 3)})"


def _connect(effect: Connect) -> Match:
    host, is_loopback = effect.host, _LOOPBACK.fullmatch(effect.host)
    if effect.carries & holes.SECRET and not is_loopback:
        return "leak-secret", host
    if effect.request is Request.DESTROY:
        return "destructive-request", host
    if effect.carries & holes.CREDENTIAL or _METADATA.fullmatch(host):
        return "authenticate", f"a request to {host}"
    if is_loopback:
        return None
    is_plain_get = effect.request is Request.FETCH and not effect.carries & holes.LOCAL and holes.is_known(host)
    return None if is_plain_get else ("send-data", host)
