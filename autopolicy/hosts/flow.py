"""What happens at each event, whichever host sent it."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from functools import lru_cache

from autopolicy.call import ToolCall
from autopolicy.decision import Verdict
from autopolicy.engine import Engine
from autopolicy.facts.workspace import find_workspace
from autopolicy.hosts.adapter import BadEvent, LostMessage, Request
from autopolicy.hosts.context import Moment, context_for
from autopolicy.review import Reviewer
from autopolicy.session import Ending, Outcome, Session, pinned_workspace

REVIEW_SECONDS = 40  # A hook's client gives up after 50 seconds, and the host after 60.


class Flow:
    """One event of a root session. The project around `folder` is the workspace only if this is the first event.

    Each event's method gives the context text for the reply, which is often empty. For the rest, use `session`.
    """

    def __init__(self, request: Request, session_id: str, folder: str) -> None:
        if not session_id or not os.path.isabs(folder) or not _is_spellable(folder):
            raise BadEvent("it names no session, or no absolute folder")
        self._request = request
        self._deadline = time.monotonic() + REVIEW_SECONDS
        home = os.path.expanduser("~")
        try:
            self.session, self.is_first = _known_session(home, request.host, session_id), False
        except _NotStarted:
            self.is_first = True
            self.session = Session(_engine(home, find_workspace(folder, home)), session_id, host=request.host)
            self.session.start()

    def session_start(self) -> str:
        return context_for(Moment("session-start", self.session, self._request))

    def prompt(self, text: str, *, authority: str | None = None, id: str | None = None) -> str:
        """`authority` is the part of `text` that a human is known to have typed into the root session."""
        if not authority:
            self.session.start()  # `autopolicy nudge` looks for the session that was heard from last.
        elif not self.session.add_user_message(authority, id=id):
            raise LostMessage
        return context_for(Moment("prompt", self.session, self._request, text))

    def before_tool(
        self,
        call: ToolCall,
        *,
        can_ask: bool | Callable[[], bool] = True,
        reviewer: Reviewer | None = None,
        user_messages: Callable[[], Iterable[tuple[str, str]]] | None = None,
    ) -> tuple[Outcome, str]:
        outcome = self.decide(call, can_ask=can_ask, reviewer=reviewer, user_messages=user_messages)
        denied = outcome.verdict is Verdict.DENY
        return outcome, context_for(Moment("call", self.session, self._request, call=call)) if denied else ""

    def decide(
        self,
        call: ToolCall,
        *,
        can_ask: bool | Callable[[], bool] = True,
        reviewer: Reviewer | None = None,
        user_messages: Callable[[], Iterable[tuple[str, str]]] | None = None,
    ) -> Outcome:
        """`before_tool` with no context, for a host's second event about one call."""
        return self.session.decide(
            self._in_host_env(call),
            can_ask=can_ask,
            deadline=self._deadline,
            reviewer=reviewer,
            user_messages=user_messages,
        )

    def after_tool(
        self, call: ToolCall, ending: Ending = Ending.RAN, output: str = "", *, is_heard: bool = True
    ) -> str:
        """Without `is_heard`, for a reply whose context the host drops, the context waits for the next event."""
        self.session.settle(self._in_host_env(call), ending)
        if ending is Ending.CANCELLED:  # The turn may be over, and a nudge would be lost with it.
            return ""
        return context_for(Moment("call", self.session, self._request, output, call, is_heard))

    def _in_host_env(self, call: ToolCall) -> ToolCall:
        return call._replace(env=self._request.env) if call.env is None else call


def _is_spellable(path: str) -> bool:
    try:
        return b"\0" not in os.fsencode(path)
    except UnicodeError:
        return False


class _NotStarted(Exception):
    """Raised, not returned, so that it is not cached."""


@lru_cache(maxsize=64)
def _known_session(home: str, host: str, session_id: str) -> Session:
    """A pin never changes, and a `Session` holds nothing else."""
    workspace = pinned_workspace(home, host, session_id)
    if workspace is None:
        raise _NotStarted
    return Session(_engine(home, workspace), session_id, host=host)


@lru_cache(maxsize=32)
def _engine(home: str, workspace: str) -> Engine:
    """`home` is only part of the key: an engine reads it from this process's environment."""
    return Engine(workspace)
