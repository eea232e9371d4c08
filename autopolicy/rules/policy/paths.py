"""A rule's path, matched against reads, writes and deletions. A match on a folder takes in all below it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from autopolicy.effects.holes import UNKNOWN, is_known
from autopolicy.effects.model import Delete, Effect, Extent, Read, Use, Write
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind
from autopolicy.rules.policy.globs import Glob, absolute, escape, resolved

if TYPE_CHECKING:
    from autopolicy.facts.places import Places

ACCESSES = ("read", "write", "delete")
_WALK_BOUND = 20_000  # entries; a larger folder may hold anything


class PathPattern:
    def __init__(self, text: str, access: Collection[str], workspace: str, home: str) -> None:
        self._access = access
        self._anywhere = "/" not in text.rstrip("/") and text.rstrip("/") not in ("", "~", ".", "..")
        self._text = absolute(f"**/{text}" if self._anywhere else text, escape(workspace), escape(home))
        self._plain_text = absolute(text, workspace, home)
        self._everywhere = f"/**/{text.rstrip('/')}"
        self._compiled: dict[bool, list[_Segments]] = {}

    def must_match(self, effect: Effect, places: Places) -> bool:
        if not isinstance(effect, Read | Write | Delete) or access_of(effect) not in self._access:
            return False
        if (isinstance(effect, Read) and effect.use is Use.STAGE) or not is_known(effect.path):
            return False
        if paths.is_elsewhere(effect.path):
            return False
        # No link in the pattern is followed here: whoever could make one could widen the rule.
        [segments] = self._segments(places, loosening=True)
        return segments.end in segments.after(places.key(effect.path))

    def may_match(self, effect: Effect, places: Places) -> bool:
        if isinstance(effect, Read):
            concerned, deep = "read" in self._access, True
        elif isinstance(effect, Write):
            concerned, deep = "write" in self._access, effect.recursive
        elif isinstance(effect, Delete):
            # What must not be written must not be deleted, and a moved file could be read under its new name.
            concerned = "write" in self._access or "delete" in self._access or effect.moved_to is not None
            deep = effect.extent is not Extent.ENTRY or effect.moved_to is not None
        else:
            return False
        if not concerned:
            return False
        key = places.key(effect.path)
        for segments in self._segments(places, loosening=False):
            states = segments.after(_below_root(key, places) if segments.is_floating else key)
            if segments.end in states or (deep and states and segments.found_below(effect.path, states, places)):
                return True
        return False

    def _segments(self, places: Places, *, loosening: bool) -> list[_Segments]:
        if loosening not in self._compiled:
            texts = [self._everywhere if self._anywhere and not loosening else self._text]
            if not loosening:  # Effects name real paths, so the pattern's own links are resolved too.
                texts.append(resolved(self._plain_text))
            self._compiled[loosening] = [_Segments(places.key(text)) for text in dict.fromkeys(texts)]
        return self._compiled[loosening]


def _below_root(key: str, places: Places) -> str:
    """A rule for `src` is not about all of a workspace that is kept in `~/src`."""
    return next((paths.relative(key, root) for root in places.roots if paths.is_within(key, root)), key)


def access_of(effect: Read | Write | Delete) -> str:
    return "read" if isinstance(effect, Read) else "write" if isinstance(effect, Write) else "delete"


class _Segments:
    """A pattern as an automaton over a path's names, so that no pattern takes more than linear time.

    A state counts the names of the pattern that are matched so far.
    """

    def __init__(self, text: str) -> None:
        names = _names(text)
        while names and names[-1] == "**":
            names.pop()
        self._globs: Sequence[Glob | None] = [None if name == "**" else Glob(name) for name in names]
        self.end = len(names)
        self.is_floating = names[:1] == ["**"]
        self._start = self._closed({0})
        self._prefix = Glob(text).prefix.rstrip("/")

    def after(self, path: str) -> set[int]:
        if not path.startswith(self._prefix) and not self._prefix.startswith(path) and is_known(path):
            return set()  # the usual case, told quickly
        states = self._start
        if not is_known(path[:1]):  # It may begin anywhere.
            states = set(range(self.end)) or states
        for name in _names(path):
            if not states or self.end in states:
                break
            states = self._step(states, name)
        return states

    def found_below(self, folder: str, states: set[int], places: Places) -> bool:
        pending = [(folder.rstrip("/"), states)]
        budget = _WALK_BOUND
        while pending:
            folder, states = pending.pop()
            children = places.facts.children(folder or "/") or {}
            budget -= len(children)
            if budget < 0:
                return True
            for name, kind in children.items():
                inside = self._step(states, places.key(name))
                if self.end in inside:
                    return True
                if inside and kind is Kind.FOLDER:
                    pending.append((f"{folder}/{name}", inside))
        return False

    def _step(self, states: set[int], name: str) -> set[int]:
        known = is_known(name)
        following = set()
        for state in states:
            glob = self._globs[state]
            if glob is None:
                following.add(state)
            elif glob.may_match(name):
                following.add(state + 1)
        if not known:  # A hole may hold slashes too, so its end may be the end of any later name.
            tail = UNKNOWN + name
            later = range(min(states), self.end)
            following.update(state + 1 for state in later if (glob := self._globs[state]) and glob.may_match(tail))
            following.update(later)
        return self._closed(following)

    def _closed(self, states: set[int]) -> set[int]:
        """`**` also stands for no folder at all."""
        for state in list(states):
            while state < self.end and self._globs[state] is None:
                state += 1
                states.add(state)
        return states


def _names(path: str) -> list[str]:
    return [name for name in path.split("/") if name]
