"""One agent session, from its start to the settling of each call."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Protocol

from autopolicy.call import ToolCall
from autopolicy.decision import Decision
from autopolicy.facts.interface import Facts, Memory
from autopolicy.review import AsyncReviewer, Reviewer
from autopolicy.session.outcome import Ending, Outcome


class Judge(Protocol):
    """What a session needs of an engine."""

    @property
    def workspace(self) -> str: ...

    @property
    def facts(self) -> Facts: ...

    def policy(self) -> Any: ...

    def decide(self, call: ToolCall, memory: Memory | None = None) -> Decision: ...


def pinned_workspace(home: str, host: str, id: str) -> str | None:
    """The workspace that a session started in, or None if it is not known."""
    raise NotImplementedError


class Session:
    """A root agent and its subagents, which use the root's `id` and set `ToolCall.subagent`.

    All state is in the user's store, so a `Session` is cheap to make, safe to share between threads, and the same in
    every process. No method raises for a fault of the store. Each has an async twin, such as `decide_async`.
    """

    def __init__(self, engine: Judge, id: str, *, host: str = "", reviewer: Reviewer | None = None) -> None:
        """`reviewer` takes the place of the one in the user's policy."""
        self.engine, self.id, self.host = engine, id, host

    def start(self) -> str:
        """Pin the workspace, unless it is pinned already, and return the standing guidance for the agent."""
        raise NotImplementedError

    def add_user_message(self, text: str, *, id: str | None = None) -> None:
        """Record what a human typed into the root session, and nothing else. An `id` seen before is ignored."""
        raise NotImplementedError

    def decide(
        self,
        call: ToolCall,
        *,
        can_ask: bool = True,
        deadline: float | None = None,
        reviewer: Reviewer | None = None,
        user_messages: Callable[[], Iterable[tuple[str, str]]] | None = None,
    ) -> Outcome:
        """Judge a call, have it reviewed if need be, and log the result: allow, ask or deny.

        Without `can_ask`, an ask becomes a denial with an approval code. `deadline` is a `time.monotonic()` by which
        to answer. `reviewer` is for this call, and is used unless the user's policy names one. `user_messages` gives
        (id, text) pairs, oldest first, for `add_user_message`; it is called only before a review.
        """
        raise NotImplementedError

    def recall(self, call: ToolCall) -> Outcome | None:
        """The outcome just given to this call, for a host's second event about it, which needs no `call.id`.

        An ask is recalled whatever the sandbox fields, so that the second event never answers it. An allow is recalled
        once, and only with the same escalation. None means that the call has to be decided.
        """
        raise NotImplementedError

    def use_grant(self, call: ToolCall) -> bool:
        """Whether this exact call may leave the sandbox. True at most once, and never after it has settled."""
        raise NotImplementedError

    def hide_sandbox_fields(self, subagent: str | None = None) -> bool:
        """Ask once per model request. True for exactly one request after the agent's needless sandbox request."""
        raise NotImplementedError

    def settle(self, call: ToolCall, ending: Ending = Ending.RAN) -> None:
        """End a call: note the files that it made, and drop its grant. It is found by its id, or else its content."""
        raise NotImplementedError

    async def decide_async(self, call: ToolCall, *, reviewer: AsyncReviewer | None = None) -> Outcome:
        raise NotImplementedError
