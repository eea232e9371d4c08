"""What all the calls of one session share: its engine, and its place in the store."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Protocol

from autopolicy.call import ToolCall
from autopolicy.decision import Decision
from autopolicy.facts.interface import Facts, Memory
from autopolicy.review import redact
from autopolicy.session import authority, sessions
from autopolicy.session.memory import Files
from autopolicy.session.store import PATIENT_WAIT, Database, StoreError, store_of

if TYPE_CHECKING:
    from autopolicy.review.endpoint import Endpoint
    from autopolicy.rules.policy.settings import Guidance, Undo


class SessionPolicy(Protocol):
    @property
    def reviewer(self) -> Endpoint | None: ...

    @property
    def undo(self) -> Undo: ...

    @property
    def broken(self) -> str | None: ...

    @property
    def guidance(self) -> Guidance: ...


class Judge(Protocol):
    """What a session needs of an engine."""

    @property
    def workspace(self) -> str: ...

    @property
    def facts(self) -> Facts: ...

    def policy(self) -> SessionPolicy: ...

    def decide(self, call: ToolCall, memory: Memory | None = None) -> Decision: ...


class Names(NamedTuple):
    host: str
    id: str
    workspace: str


@lru_cache(maxsize=64)
def _redacted(names: Names) -> Names:
    return Names(*map(redact, names))


# Messages that the store could not take, by store and session. One of them may withdraw a permission that it holds.
_unstored: dict[tuple[str, bytes], list[authority.Message]] = {}


class Scope:
    def __init__(self, engine: Judge, host: str, id: str) -> None:
        self.engine = engine
        self.key = sessions.session_key(host, id)
        self.store = store_of(engine.facts.home)
        self.files = Files(self.key, engine.facts.case_sensitive)
        self.shown = _redacted(Names(host, id, engine.workspace))

    @contextmanager
    def writing(self, wait: float = PATIENT_WAIT) -> Iterator[Database]:
        """A transaction in which the session's row exists."""
        with self.store.transaction(wait=wait) as database:
            sessions.touch(database, self.key, self.engine.workspace, self.shown.host, self.shown.id)
            yield database

    def user_messages(self, new: Iterable[tuple[str | None, str]], wait: float = PATIENT_WAIT) -> list[str]:
        """Add `new`, and give the recent ones."""
        place, messages = (self.store.path, self.key), authority.prepared(new)
        messages[:0] = _unstored.pop(place, [])
        try:
            with self.writing(wait) as database:
                authority.add(database, self.key, messages)
                return authority.recent(database, self.key)
        except StoreError:
            _unstored.setdefault(place, [])[:0] = messages[-authority.KEPT_MESSAGES :]
            raise
