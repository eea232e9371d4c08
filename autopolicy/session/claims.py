"""What a call that has run may call its own.

A wrong claim lets an agent delete someone's work unasked, while a missed one costs a review. So an entry is *made*
only if its name was free before the call and it was born during the call, and every doubt means no claim.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

from autopolicy.call import Code, Shell, ToolCall, WriteFile
from autopolicy.facts import paths
from autopolicy.facts.birth import born_ns, file_clock_ns
from autopolicy.facts.interface import Facts, Identity, Kind
from autopolicy.session.footprint import Footprint
from autopolicy.session.listings import changes_since, is_rebuildable, is_small
from autopolicy.session.memory import MAX_ENTRIES, Files, Known
from autopolicy.session.outcome import Ending
from autopolicy.session.sessions import had_company
from autopolicy.session.store import Store

_MAX_UNSEEN_NS = 10 * 60 * 10**9  # The longer a call runs, the likelier it is that a new file is a human's.


class Claims:
    """It reads the disk outside any transaction."""

    def __init__(self, footprint: Footprint, facts: Facts, store: Store, files: Files) -> None:
        self._footprint = footprint
        self._facts = facts
        self._store = store
        self._files = files
        self._moved_to = {target for _, target, _ in footprint.moves}

    def of(self, call: ToolCall, ending: Ending) -> list[Known]:
        """Of two entries for one path, the later holds."""
        action = call.action
        if ending is Ending.FAILED and not isinstance(action, Shell | Code):
            return []  # A file tool fails before it writes, often because someone else has changed the file.
        made = [] if self._footprint.may_hold_old_work else self._new_entries()
        read = self._read() if ending is Ending.RAN else ()
        entries = [*read, *self._rewritten(), *made, *self._moved()]
        if isinstance(action, WriteFile):
            return [entry for entry in entries if entry.folder or self._holds(entry, action.content)]
        return entries

    def _holds(self, file: Known, content: str) -> bool:
        """A host may add a byte-order mark, or change the line ends."""
        text = self._facts.text(file.path, 4 * len(content) + 4)
        return text is not None and text.splitlines() == content.removeprefix("\ufeff").splitlines()

    def _read(self) -> Iterator[Known]:
        for path, before in self._footprint.read.items():
            if self._facts.identity(path) == before and self._known_as(path, before) is None:
                yield Known(path, before, folder=False, made=False)

    def _rewritten(self) -> Iterator[Known]:
        footprint = self._footprint
        for path, before in {**footprint.edited, **footprint.replaced}.items():
            now = self._facts.identity(path)
            if now is None or now == before or self._facts.kind(path) is not Kind.FILE or self._was_moved_in(path):
                continue
            if now.inode != before.inode and not self._is_newborn(path, now):
                continue
            known = self._known_as(path, before)
            if known is not None or path in footprint.replaced:
                made = known is not None and known.made and now.links == 1 and not footprint.may_hold_old_work
                yield Known(path, now, folder=False, made=made)

    def _moved(self) -> Iterator[Known]:
        """What the session itself moves keeps its class."""
        for source, target, before in self._footprint.moves:
            known, now = before and self._known_as(source, before), self._facts.identity(target)
            if known is None or now is None:
                continue
            # A rename moves the change time, and nothing else.
            if known.is_still(now._replace(changed_ns=known.identity.changed_ns)):
                yield known._replace(path=target, identity=now)
                with self._store.transaction(write=False) as database:
                    entries = self._files.below(database, source)
                yield from (entry._replace(path=target + entry.path[len(source) :]) for entry in entries)

    def _new_entries(self) -> list[Known]:
        absent = self._footprint.absent
        roots = [path for path in absent if paths.parent(path) not in absent]
        return list(self._walk([*roots, *(path for path in self._appeared() if path not in absent)]))

    def _appeared(self) -> list[str]:
        """New names in the listed folders, unless they could as well be someone else's, or old work renamed."""
        footprint = self._footprint
        if file_clock_ns() - footprint.started_ns > _MAX_UNSEEN_NS:
            return []
        appeared, vanished = changes_since(self._facts, footprint.listings)
        if not appeared:
            return []
        deleted = set(footprint.deleted)
        with self._store.transaction(write=False) as database:
            if had_company(database, self._files.session, footprint.started_ns / 1e9):
                return []
            for path in vanished:
                if deleted.isdisjoint([path, *paths.ancestors(path)]):
                    known = self._files.find(database, path)
                    if known is None or not known.made:
                        return []
        return appeared

    def _walk(self, roots: Iterable[str]) -> Iterator[Known]:
        """`copied` marks a declared tree, in which an archive or `cp -a` may well set old modification times."""
        absent = self._footprint.absent
        queue = deque((path, False) for path in roots)
        for _ in range(MAX_ENTRIES):
            if not queue:
                return
            path, copied = queue.popleft()
            copied = copied or absent.get(path, False)
            kind, identity = self._facts.kind(path), self._facts.identity(path)
            if identity is None or self._was_moved_in(path) or not self._is_newborn(path, identity):
                continue
            if kind is Kind.FOLDER:
                yield Known(path, identity, folder=True, made=True)
                if is_small(identity) and not is_rebuildable(paths.name(path)) and len(queue) < MAX_ENTRIES:
                    queue += ((paths.join(path, name), copied) for name in self._facts.children(path) or ())
            elif identity.links == 1 and (copied or path in absent or self._is_recent(identity.modified_ns)):
                yield Known(path, identity, folder=False, made=True)

    def _is_newborn(self, path: str, identity: Identity) -> bool:
        """Where the file system keeps no birth times, only a path that the call named can be its own."""
        born = born_ns(path)
        if born is None:
            footprint = self._footprint
            named = path in footprint.absent or path in footprint.replaced or path in footprint.edited
            return named and self._is_recent(identity.modified_ns)
        return self._is_recent(born)

    def _is_recent(self, time_ns: int) -> bool:
        return time_ns >= self._footprint.started_ns

    def _was_moved_in(self, path: str) -> bool:
        """Between two file systems a move is a copy, with a new birth time."""
        return bool(self._moved_to) and not self._moved_to.isdisjoint([path, *paths.ancestors(path)])

    def _known_as(self, path: str, identity: Identity) -> Known | None:
        with self._store.transaction(write=False) as database:
            known = self._files.find(database, path)
        return known if known is not None and known.is_still(identity) else None
