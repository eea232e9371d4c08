"""What all the calls of one session share: its engine, and its place in the store."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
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
    from autopolicy.session.backlog import Backlog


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

    def add_user_message(self, id: str | None, text: str) -> bool:
        """False if neither the store nor the backlog could note it."""
        messages = authority.prepared([(id, text)])
        try:
            self._store_messages(messages, PATIENT_WAIT)
        except StoreError:
            return all(map(self._backlog.keep, messages))
        return True

    def user_messages(self, history: Iterable[tuple[str, str]], wait: float) -> list[str]:
        """Add the host's own `history`, and give the recent ones."""
        return self._store_messages(authority.prepared(history), wait)

    def has_backlog(self) -> bool:
        return bool(self._backlog.waiting())

    @cached_property
    def _backlog(self) -> Backlog:
        from autopolicy.session.backlog import Backlog  # A routine call has no use for it.

        return Backlog(self.engine.facts, self.key)

    def _store_messages(self, messages: list[authority.Message], wait: float) -> list[str]:
        backlog = self._backlog
        with self.writing(wait) as database:
            for path in (waiting := backlog.waiting()):
                if message := backlog.read(path):
                    authority.add(database, self.key, [message])
                else:
                    authority.withdraw_all(database, self.key)
            authority.add(database, self.key, messages)
            recent = authority.recent(database, self.key)
        backlog.clear(waiting)
        return recent
