"""What a call is about to touch, noted just before it runs, so that `claims` can tell afterwards what it did."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from typing import NamedTuple

from autopolicy.call import ReadFile, ToolCall
from autopolicy.decision import Decision, Verdict
from autopolicy.effects.holes import is_known, known_prefix
from autopolicy.effects.model import Act, Change, Deed, Delete, Discard, Effect, Gap, Read, Run, Unknown, Use, Write
from autopolicy.facts import paths
from autopolicy.facts.birth import file_clock_ns
from autopolicy.facts.interface import Facts, Identity, Kind
from autopolicy.facts.loss_kinds import Stake
from autopolicy.session.listings import Listing, listings_from

_MAX_TARGETS = 2_000
_WRITES_UNSEEN = (Deed.RUN_PROJECT, Deed.INSTALL_PROJECT, Deed.RUN_DOWNLOADED)
_UNSAVED = (Stake.SEEN, Stake.UNSAVED)
_UNRESOLVED_TARGETS = (Gap.WRITE_TARGET, Gap.DELETE_TARGET)
_PRINTS_WHOLE_FILES = ("cat", "nl", "bat", "type", "get-content")


class Footprint(NamedTuple):
    started_ns: int
    absent: dict[str, bool]  # declared targets that are not there yet, and whether each is written as a tree
    replaced: dict[str, Identity]
    edited: dict[str, Identity]
    read: dict[str, Identity]
    moves: list[tuple[str, str, Identity | None]]
    deleted: list[str]
    listings: list[Listing]
    may_hold_old_work: bool  # what it writes may be the only copy of something older
    copy: int | None = None  # the undo copy that was kept for it

    def dumps(self) -> str | None:
        return json.dumps(self) if any((*self[1:6], self.listings, self.copy)) else None

    @classmethod
    def loads(cls, text: str) -> Footprint:
        started_ns, absent, *states, moves, deleted, listings, may_hold_old_work, copy = json.loads(text)
        replaced, edited, read = ({path: Identity(*values) for path, values in each.items()} for each in states)
        moves = [(source, target, values and Identity(*values)) for source, target, values in moves]
        listings = [Listing(*each) for each in listings]
        return cls(started_ns, absent, replaced, edited, read, moves, deleted, listings, may_hold_old_work, copy)


def footprint_of(call: ToolCall, effects: Sequence[Effect], facts: Facts, workspace: str, *, asked: bool) -> Footprint:
    """While a prompt is open the human may change anything, so an `asked` call answers only for its new targets."""
    effects = [effect for effect in effects if not effect.origin.dormant]
    footprint = Footprint(file_clock_ns(), {}, {}, {}, {}, [], [], [], any(map(_displaces_old_work, effects)))
    unseen_writes_in: list[str] = []
    writes_unseen = False
    for effect in effects[:_MAX_TARGETS]:
        if isinstance(effect, Write):
            unseen_writes_in += _note_write(footprint, effect, facts)
        elif isinstance(effect, Delete):
            footprint.deleted.append(effect.path)
            if effect.moved_to is not None:
                footprint.moves.append((effect.path, effect.moved_to, facts.identity(effect.path)))
        elif isinstance(effect, Read):
            if shows_content(call, effect) and (identity := facts.identity(effect.path)):
                footprint.read[effect.path] = identity
        elif isinstance(effect, Unknown) or (isinstance(effect, Act) and effect.deed in _WRITES_UNSEEN):
            writes_unseen = True
    if asked:
        return footprint._replace(replaced={}, edited={})
    if writes_unseen:
        unseen_writes_in += _likely_folders(call, effects, facts, workspace)
    if unseen_writes_in and not footprint.may_hold_old_work:
        footprint.listings.extend(listings_from(facts, unseen_writes_in, footprint.started_ns))
    return footprint


def losing_effects(call: ToolCall, decision: Decision) -> list[Effect]:
    """Those that may destroy unsaved data on this machine, for which undo keeps a copy."""
    is_confined = call.sandboxed and call.escalation is None
    losing = [each for each in decision.effects if _loses(each, is_confined) and not each.origin.dormant]
    for finding in decision.findings:
        effect = finding.effect
        is_unresolved = isinstance(effect, Unknown) and effect.gap in _UNRESOLVED_TARGETS and effect.may_replace
        if effect is not None and is_unresolved and finding.verdict > Verdict.ALLOW:
            losing.append(effect)
    return losing


def _loses(effect: Effect, is_confined: bool) -> bool:
    if type(effect) is Write:
        is_stopped = is_confined and effect.loss.stake is Stake.OUTSIDE  # by the host's sandbox
        if effect.change is not Change.REPLACE or is_stopped:
            return False
    elif type(effect) is not Delete:
        return type(effect) is Discard and not paths.is_elsewhere(effect.repository)
    loss = effect.loss
    # A new file in `.git` counts as unsaved, though it takes nothing's place.
    return loss.stake is Stake.OUTSIDE or (loss.stake in _UNSAVED and bool(loss.paths or loss.has_unnamed))


def _note_write(footprint: Footprint, write: Write, facts: Facts) -> list[str]:
    """Gives the folder in which it makes entries that we cannot name, if it does."""
    path = write.path
    if not is_known(path):
        folder = known_prefix(path).rpartition("/")[0]
        return [folder] if folder else []
    if paths.is_elsewhere(path):
        return []
    kind, identity = facts.kind(path), facts.identity(path)
    if identity is None:
        footprint.absent[path] = write.recursive or footprint.absent.get(path, False)
        for folder in paths.ancestors(path):
            if folder in footprint.absent or facts.kind(folder) is not None:
                break
            footprint.absent[folder] = False
    elif kind is Kind.FILE:
        (footprint.replaced if write.change is Change.REPLACE else footprint.edited)[path] = identity
    elif kind is Kind.FOLDER and write.recursive and write.change is not Change.ATTRIBUTES:
        return [path]
    return []


def shows_content(call: ToolCall, read: Read) -> bool:
    """`wc` and `grep` read a file too, but leave the agent not knowing what it holds."""
    if read.use is not Use.CONTENT:
        return False
    argv = read.origin.argv
    return isinstance(call.action, ReadFile) or (bool(argv) and argv[0].lower() in _PRINTS_WHOLE_FILES)


def _displaces_old_work(effect: Effect) -> bool:
    """As `gzip notes.txt` does, and `git stash pop`."""
    if isinstance(effect, Delete):
        return effect.loss.stake >= Stake.SEEN if effect.moved_to is None else not is_known(effect.moved_to)
    return isinstance(effect, Discard) or (
        isinstance(effect, Run) and effect.argv[0] == "git" and "stash" in effect.argv
    )


def _likely_folders(call: ToolCall, effects: Sequence[Effect], facts: Facts, workspace: str) -> list[str]:
    """Programs mostly write where they run, beside their script, or at a path in their arguments."""
    cwd = paths.portable(os.path.normpath(os.path.join(workspace, call.cwd or "")))
    named = [effect.path for effect in effects[:64] if isinstance(effect, Read)]
    for effect in effects[:64]:
        if isinstance(effect, Run):
            words = (word.rpartition("=")[2] for word in effect.argv[1:16] if len(word) < 256)
            named += (paths.portable(os.path.normpath(os.path.join(cwd, word))) for word in words)
    inside = [path for path in dict.fromkeys(named) if paths.is_within(path, workspace) and path != workspace][:32]
    folders = dict.fromkeys([cwd, workspace, *(each for path in inside for each in (paths.parent(path), path))])
    return [path for path in folders if paths.is_within(path, workspace) and facts.kind(path) is Kind.FOLDER]
