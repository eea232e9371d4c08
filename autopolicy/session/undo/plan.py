"""From a call's effects to what its copy should hold.

What exists nowhere else must be copied, or the call cannot be undone. Its *companions* go in as far as there is room:
the committed files, empty folders and so on that the call takes along, without which the tree would not be as it was.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from autopolicy.effects import holes
from autopolicy.effects.model import Change, Checkout, Delete, Discard, Effect, Extent, History, Unknown, Write
from autopolicy.facts import paths
from autopolicy.facts.loss_kinds import Stake
from autopolicy.session.undo.contents import Claim


class Target(NamedTuple):
    path: str
    claim: Claim = "sure"
    reach: Literal["entry", "tree"] = "tree"
    top: str | None = None  # The folders from here down to `path` may go too.


class GitPlan(NamedTuple):
    tips: list[tuple[Sequence[str], Sequence[str]]]  # as for `Git.copy`
    stashes: list[str]
    checkouts: list[Checkout]
    moves: list[tuple[str, str]]  # refs with the commit that each is moved to
    lost: list[str]  # the paths that the checkouts destroy


class Plan:
    def __init__(self, losing: Sequence[Effect], effects: Sequence[Effect]) -> None:
        self.lost: list[Target] = []
        self.companions: list[Target] = []
        self.repositories: dict[str, GitPlan] = {}
        self.unknowns: list[str] = []  # why some of the loss cannot be copied
        for effect in losing:
            if isinstance(effect, Unknown):
                self.unknowns.append("the files that it may destroy are known only once it runs")
            elif isinstance(effect, Discard):
                self._discard(effect)
            elif isinstance(effect, Write | Delete):
                self._lose(effect)
        overwritten = {folder for target in self.lost for folder in (target.path, *paths.ancestors(target.path))}
        for effect in effects:
            if isinstance(effect, Write | Delete) and _is_here(effect.path) and not effect.origin.dormant:
                self._accompany(effect, overwritten)

    def _repository(self, root: str) -> GitPlan:
        return self.repositories.setdefault(root, GitPlan([], [], [], [], []))

    def _lose(self, effect: Write | Delete) -> None:
        loss = effect.loss
        if loss.has_unnamed:
            self.unknowns.append("what it destroys depends on its own earlier steps")
        elif not loss.paths:
            self.unknowns.append("its target cannot be read from here")
        if isinstance(effect, Write):
            if effect.checkout is not None:
                self._repository(effect.path).lost.extend(loss.paths)
            claim: Claim = "guess" if effect.recursive and effect.checkout is None else "sure"
            self.lost += (Target(path, claim, top=effect.path) for path in loss.paths)
        else:
            claim = "guess" if effect.extent in (Extent.SOME, Extent.CONTENTS) else "sure"
            reach: Literal["entry", "tree"] = "entry" if effect.extent is Extent.ENTRY else "tree"
            # A move destroys nothing yet, so it need not wait for the human if it is too large to copy.
            targets = self.lost if effect.moved_to is None else self.companions
            targets += (Target(path, claim, reach, effect.path) for path in loss.paths)

    def _discard(self, effect: Discard) -> None:
        if effect.what is History.RECOVERY_DATA:
            self.unknowns.append("no copy is kept of git's reflogs and unreachable objects")
            return
        plan = self._repository(effect.repository)
        is_known = bool(effect.tips) and all(id for _, id in effect.tips)
        if not is_known:  # Some are the call's own, made from the changes that are in the work tree now.
            self.unknowns.append(f"which {effect.what.value} it discards is known only once it runs")
            plan.checkouts.append(Checkout(effect.repository, None, None))
        if effect.what is History.STASH:
            plan.stashes.extend(id for _, id in effect.tips)
            return
        names = [name for name, _ in effect.tips]
        plan.tips.append(
            ([*names, *(ref for ref in effect.refs if ref != "refs/stash")], effect.holders or ["--remotes"])
        )
        if effect.holders and not effect.holders[0].startswith("-"):
            plan.moves.extend((name, effect.holders[0]) for name in names)

    def _accompany(self, effect: Write | Delete, overwritten: set[str]) -> None:
        stake = effect.loss.stake
        if isinstance(effect, Write):
            if effect.checkout is not None:
                self._repository(effect.path).checkouts.append(effect.checkout)
            elif effect.change is Change.REPLACE and stake in (Stake.MADE_HERE, Stake.COMMITTED):
                self.companions += [Target(effect.path, reach="entry")] * (not effect.recursive)
        elif effect.moved_to is not None:
            if effect.moved_to in overwritten:  # Restoring what was there would leave the moved file nowhere.
                self.companions.append(Target(effect.path))
        elif effect.extent is Extent.ENTRY and stake is not Stake.SCRATCH:
            self.companions.append(Target(effect.path, reach="entry"))
        elif effect.extent is not Extent.SOME and stake not in (Stake.ABSENT, Stake.SCRATCH):
            self.companions.append(Target(effect.path, "sure" if effect.extent is Extent.TREE else "guess"))


def _is_here(path: str) -> bool:
    return holes.is_known(path) and not paths.is_elsewhere(path)
