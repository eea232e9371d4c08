"""Deciding a past call by the rules alone, in the workspace where it was made."""

from __future__ import annotations

import os
import time
from functools import cached_property, lru_cache

from autopolicy.decision import Decision, Verdict
from autopolicy.engine import Engine
from autopolicy.replay.disk import Recollection, StillDisk
from autopolicy.replay.past import Origin, PastCall, workspace_of
from autopolicy.review.call_view import CallView
from autopolicy.review.redaction import redact
from autopolicy.rules.policy import Policy, PolicyFiles
from autopolicy.session import log, sandbox
from autopolicy.session.outcome import Outcome

_MAX_NOTES = 20
_redacted_name = lru_cache(maxsize=256)(redact)


class Judged:
    """Redacting costs more than deciding, so it waits until the text is wanted."""

    def __init__(self, past: PastCall, workspace: str, outcome: Outcome, micros: int, *, is_gone: bool) -> None:
        self.past, self.workspace, self.is_gone = past, workspace, is_gone
        self.verdict, self.rule = outcome.verdict, outcome.rule
        self.decision = Decision(*outcome[:3]) if outcome.decision is None else outcome.decision
        self._reason, self._micros = outcome.reason, micros

    @cached_property
    def view(self) -> CallView:
        return CallView(self.past.call)

    @cached_property
    def entry(self) -> log.Entry:
        """As the log would have it, but that a review is left open."""
        view, origin, program = self.view, self.past.origin, log.deciding_program(self.decision)
        return log.Entry(
            time=self.past.time,
            host=origin.host,
            session=_redacted_name(origin.session),
            subagent=view.fields.get("subagent", ""),
            workspace=_redacted_name(self.workspace),
            tool=view.fields["tool"],
            call=view.summary,
            verdict=str(self.verdict),
            rule=self.rule,
            reason=view.clean(self._reason),
            review="",
            micros=self._micros,
            program=program and view.clean(program),
        )


class _PolicyAsFirstRead(PolicyFiles):
    @cached_property
    def _first(self) -> Policy:
        return super().current()

    def current(self) -> Policy:
        return self._first


class Judge:
    """`user_file` stands in for the user's own policy file."""

    def __init__(self, disk: StillDisk, user_file: str | None = None) -> None:
        self.notes: dict[str, None] = {}  # on policy files that are broken, or not wholly in force
        self._disk, self._user_file = disk, user_file
        self._engine = lru_cache(maxsize=16)(self._new_engine)
        self._memory = lru_cache(maxsize=4)(self._new_memory)

    def policy(self, workspace: str) -> Policy:
        return self._engine(workspace).policy()

    def __call__(self, past: PastCall) -> Judged:
        began, call = time.perf_counter_ns(), past.call._replace(env=self._disk.environment)
        workspace = workspace_of(past.origin.folder)
        assert workspace is not None
        self._disk.stand_in_for(workspace, os.fspath(call.cwd or workspace))
        if past.refusal:
            outcome = Outcome(Verdict.DENY, "unclear-call", past.refusal)
        else:
            memory = self._memory(past.origin)
            memory.moment = past.time
            decision = self._engine(workspace).decide(call, memory)
            outcome = Outcome(decision.verdict, decision.rule, decision.reason, decision)
            if call.escalation is not None:
                outcome = sandbox.screened(call, call.escalation, outcome)
            if outcome.verdict is not Verdict.DENY:
                memory.note(call, decision.effects)
        micros = (time.perf_counter_ns() - began) // 1000
        return Judged(past, workspace, outcome, micros, is_gone=self._disk.is_gone(workspace))

    def _new_engine(self, workspace: str) -> Engine:
        files = _PolicyAsFirstRead(workspace, self._disk.home, user_file=self._user_file, cache=False)
        policy = files.current()
        if len(self.notes) < _MAX_NOTES:
            broken = [f"Every call asks while this is broken: {policy.broken}"] if policy.broken else []
            self.notes |= dict.fromkeys(map(redact, (*broken, *policy.notes)))
        return Engine(workspace, facts=self._disk, policy_files=files)

    def _new_memory(self, _: Origin) -> Recollection:
        return Recollection()
