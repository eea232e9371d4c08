"""One call on its way from the rules' decision to a final outcome. `Case.run` is the whole flow."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from autopolicy.call import ToolCall
from autopolicy.decision import Verdict
from autopolicy.effects.model import Effect
from autopolicy.review import Reviewer
from autopolicy.review.call_view import CallView
from autopolicy.session import approvals, authority, calls, log, sandbox, sessions
from autopolicy.session.footprint import footprint_of, losing_effects
from autopolicy.session.memory import StoredMemory
from autopolicy.session.outcome import Outcome
from autopolicy.session.scope import Scope
from autopolicy.session.states import Review
from autopolicy.session.store import BRIEF_WAIT, PATIENT_WAIT, Database, StoreError

OWN_REVIEWER_SECONDS = 30.0
_SECONDS_TO_ANSWER = 0.1  # kept back from a deadline, for what follows the review
_MAX_SHOWN = 50


class Options(NamedTuple):
    can_ask: bool | Callable[[], bool]
    deadline: float | None
    reviewer: Reviewer | None
    prefer_policy_reviewer: bool
    user_messages: Callable[[], Iterable[tuple[str, str]]] | None
    cancelled: threading.Event | None = None


class Case:
    def __init__(self, scope: Scope, call: ToolCall, options: Options) -> None:
        self._began = time.perf_counter()
        self._scope, self._call, self._options = scope, call, options
        self._decision = scope.engine.decide(call, StoredMemory(scope.store, scope.files))
        self._key = calls.CallKey.of(scope.key, call)
        self._view = CallView(call)
        self._row: int | None = None  # Stands for the call during its review. If it goes, the call was cancelled.
        self._copy: int | None = None
        self._is_past_undo = False  # No whole copy can be made, and the human is told so, or has been.

    def run(self) -> Outcome:
        decision = self._decision
        reason = self._view.clean(decision.reason) if decision.findings else decision.reason
        outcome = Outcome(decision.verdict, decision.rule, reason, decision)
        if self._call.escalation is not None:
            outcome = sandbox.screened(self._call, self._call.escalation, outcome)
        if outcome.verdict in (Verdict.REVIEW, Verdict.ASK):
            outcome = self._resolved(outcome)
        if outcome.verdict is not Verdict.DENY and (losing := losing_effects(self._call, decision)):
            outcome = self._with_copy(outcome, losing)
        if outcome.verdict is Verdict.ALLOW and self._call.escalation is not None:
            outcome = outcome._replace(granted=True)
        if outcome.verdict is Verdict.ASK and not self._can_ask():
            outcome = self._with_code(outcome)
        outcome = self._recorded(outcome)
        if outcome.verdict is Verdict.DENY and self._copy is not None:
            from autopolicy.session.undo import keeping

            keeping.forget(self._scope.engine.facts.home, self._copy)
        return outcome

    def _resolved(self, outcome: Outcome) -> Outcome:
        try:
            with self._scope.writing(self._patience()) as database:
                if self._use_approval(database):
                    return _approved(outcome)
                if outcome.verdict is Verdict.ASK:
                    return outcome
                row = calls.begin(database, self._key, outcome)
            self._row = row  # Only now: on a full disk it is the commit that fails.
            return self._reviewed(outcome)
        except StoreError as error:
            self._is_past_undo = False
            return _asking(outcome, f"It cannot be reviewed, as {error}.")

    def _use_approval(self, database: Database) -> bool:
        for is_past_undo in (True, False):
            if approvals.use(database, self._scope.key, approvals.binding(self._key, self._decision, is_past_undo)):
                self._is_past_undo = is_past_undo
                return True
        return False

    def _with_copy(self, outcome: Outcome, losing: Sequence[Effect]) -> Outcome:
        """A call that cannot be undone goes ahead only on the word of a human who knows that."""
        from autopolicy.session.undo import keeping

        scope, decision, view = self._scope, self._decision, self._view
        asked, seconds = outcome.verdict is Verdict.ASK, self._seconds_left()
        self._copy, lacks = keeping.keep(
            scope, view.summary, losing, decision.effects, asked=asked, seconds=seconds, clean=view.clean
        )
        if not lacks:
            return outcome
        if decision.verdict is Verdict.ALLOW:  # No approval has been looked for yet.
            try:
                with scope.writing(self._patience()) as database:
                    is_approved = self._use_approval(database)
                outcome = _approved(outcome) if is_approved else outcome
            except StoreError:  # An approval that cannot be used up is not used.
                self._is_past_undo = False
        if self._is_past_undo:
            return outcome
        self._is_past_undo = True
        warning = f"This cannot be undone: {lacks}."
        if decision.verdict is Verdict.ALLOW:
            return outcome._replace(verdict=Verdict.ASK, rule="no-undo-copy", reason=warning, review="")
        if not asked:  # Its reason says that it may go ahead.
            review = "" if outcome.review == "approved" else outcome.review
            outcome = outcome._replace(reason=view.clean(decision.reason), review=review)
        return _asking(outcome, warning)

    def _reviewed(self, outcome: Outcome) -> Outcome:
        scope, view = self._scope, self._view
        chosen = self._reviewer()
        if chosen is None:
            return outcome._replace(verdict=Verdict.ASK)
        from autopolicy.review.request import obstacle_to_review, request_for
        from autopolicy.session.consult import consult, explained

        if obstacle := obstacle_to_review(view, self._decision):
            return _asking(outcome, obstacle)
        fetch = self._options.user_messages
        messages = scope.user_messages(fetch() if fetch else (), self._patience())
        if not messages:
            return _asking(outcome, "No message from the user is on record to check it against.")
        reviewer, seconds = chosen
        request = request_for(view, self._decision, scope.engine.facts, scope.engine.workspace, messages)
        review, remark = consult(reviewer, request, min(seconds, self._seconds_left()))
        with scope.writing(self._patience()) as database:
            if self._is_cancelled(database):
                review = Review.CANCELLED
            elif review is Review.ALLOWED and (
                scope.has_backlog() or authority.recent(database, scope.key) != messages
            ):
                review, remark = Review.UNSURE, "the user has written again since it was asked"
            verdict = sessions.count_review(database, scope.key, review)
        reason = explained(review, verdict, outcome.reason, view.clean(remark))
        return outcome._replace(verdict=verdict, reason=reason, review=review.value)

    def _reviewer(self) -> tuple[Reviewer, float] | None:
        own = self._options.reviewer
        endpoint = self._scope.engine.policy().reviewer if self._options.prefer_policy_reviewer else None
        if endpoint is None:
            return None if own is None else (own, OWN_REVIEWER_SECONDS)
        from autopolicy.review.endpoint import complete

        # The resident server has no host's environment of its own, so there the key comes with the call.
        variable = endpoint.key_variable or ""
        key = self._scope.engine.facts.environment.get(variable) or (self._call.env or {}).get(variable, "")
        seconds = min(endpoint.timeout_seconds, self._seconds_left())
        # The connection outlasts our wait a little, so that a slow answer is reported as what it is.
        return partial(complete, endpoint, key, seconds + 1), seconds

    def _with_code(self, outcome: Outcome) -> Outcome:
        scope, binding, shown = (
            self._scope,
            approvals.binding(self._key, self._decision, self._is_past_undo),
            self._shown(outcome),
        )
        try:
            with scope.writing(self._patience()) as database:
                code = approvals.offer(database, scope.key, binding, shown)
        except StoreError as error:
            advice = f"It needs the user's approval, which cannot be recorded: {error}. Tell the user."
            return outcome._replace(verdict=Verdict.DENY, reason=f"{self._view.clean(self._decision.reason)} {advice}")
        advice = (
            f"It needs the user's approval. Ask them to run `autopolicy approve {code}` in their own terminal, "
            "then send exactly the same call again."
        )
        return outcome._replace(verdict=Verdict.DENY, reason=f"{outcome.reason} {advice}", code=code)

    def _shown(self, outcome: Outcome) -> approvals.Shown:
        view, decision = self._view, self._decision
        stopping = [finding for finding in decision.findings if finding.verdict > Verdict.ALLOW]
        others = list(dict.fromkeys(finding.reason for finding in stopping if finding.reason != decision.reason))
        flagged_first = [*(finding.effect for finding in stopping if finding.effect is not None), *decision.effects]
        effects = list(dict.fromkeys(map(str, flagged_first)))
        return approvals.Shown(
            self._scope.shown.host,
            self._scope.shown.workspace,
            view.fields,
            [outcome.reason, *map(view.clean, others[:_MAX_SHOWN])],
            [view.clean(effect) for effect in effects[:_MAX_SHOWN]],
            view.is_cut or len(effects) > _MAX_SHOWN or view.hides_a_target(decision.effects),
        )

    def _recorded(self, outcome: Outcome) -> Outcome:
        scope, footprint = self._scope, None
        if outcome.verdict is not Verdict.DENY:
            asked, engine = outcome.verdict is Verdict.ASK, scope.engine
            footprint = footprint_of(self._call, self._decision.effects, engine.facts, engine.workspace, asked=asked)
            footprint = footprint if self._copy is None else footprint._replace(copy=self._copy)
        routine = outcome.verdict is Verdict.ALLOW and not outcome.review
        try:
            with scope.writing(BRIEF_WAIT if routine else self._patience()) as database:
                if self._is_cancelled(database):
                    reason = "The call was cancelled before it was decided."
                    outcome = Outcome(Verdict.DENY, outcome.rule, reason, self._decision, Review.CANCELLED.value)
                if self._row is not None:
                    calls.drop(database, self._row)
                if footprint is not None and outcome.verdict is not Verdict.DENY:
                    calls.begin(database, self._key, outcome, footprint.dumps())
                elif self._key.id is not None:
                    calls.end(database, self._key)
                if outcome.notice:
                    sandbox.start_recovery(database, scope.key, self._call.subagent)
                log.append(database, self._entry(outcome))
        except StoreError as error:
            if outcome.granted:
                reason = f"The request to leave the sandbox cannot be granted, as {error}."
                verdict = Verdict.ASK if self._can_ask() else Verdict.DENY
                return outcome._replace(verdict=verdict, reason=reason, granted=False)
        return outcome

    def _entry(self, outcome: Outcome) -> log.Entry:
        fields, shown, program = self._view.fields, self._scope.shown, log.deciding_program(self._decision)
        return log.Entry(
            time=time.time(),
            host=shown.host,
            session=shown.id,
            subagent=fields.get("subagent", ""),
            workspace=shown.workspace,
            tool=fields["tool"],
            call=self._view.summary,
            verdict=str(outcome.verdict),
            rule=outcome.rule,
            reason=outcome.reason,
            review=outcome.review,
            micros=round((time.perf_counter() - self._began) * 1e6),
            program=program and self._view.clean(program),
        )

    def _can_ask(self) -> bool:
        can_ask = self._options.can_ask
        return can_ask() if callable(can_ask) else can_ask

    def _is_cancelled(self, database: Database) -> bool:
        if self._options.cancelled is not None and self._options.cancelled.is_set():
            return True
        return self._row is not None and not calls.is_open(database, self._row)

    def _seconds_left(self) -> float:
        deadline = self._options.deadline
        return float("inf") if deadline is None else deadline - time.monotonic() - _SECONDS_TO_ANSWER

    def _patience(self) -> float:
        return max(min(PATIENT_WAIT, self._seconds_left()), _SECONDS_TO_ANSWER / 2)


def _approved(outcome: Outcome) -> Outcome:
    reason = "The user approved this call with its code."
    return outcome._replace(verdict=Verdict.ALLOW, reason=reason, review="approved")


def _asking(outcome: Outcome, why: str) -> Outcome:
    return outcome._replace(verdict=Verdict.ASK, reason=f"{outcome.reason} {why}")
