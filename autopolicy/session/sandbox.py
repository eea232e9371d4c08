"""Requests to leave the sandbox, and recovery from needless ones."""

from __future__ import annotations

from autopolicy.call import Escalation, ToolCall
from autopolicy.decision import Verdict
from autopolicy.session.outcome import Outcome
from autopolicy.session.store import Database, digest

NOTICE = (
    "Nothing ran: the call asks for the sandbox mode that is already in force. Send the same call again with the "
    "sandbox fields (the requested mode and the justification) left out entirely, not empty or null."
)


def screened(call: ToolCall, escalation: Escalation, outcome: Outcome) -> Outcome:
    """Whatever the rules and the policy say, a real request is reviewed at the least."""
    if outcome.decision is not None and outcome.decision.hard:
        return outcome
    if escalation.mode == escalation.current_mode:
        return outcome._replace(verdict=Verdict.DENY, rule="needless-sandbox-request", reason=NOTICE, notice=NOTICE)
    if outcome.verdict is Verdict.DENY:
        return outcome
    if call.subagent is not None:
        reason = "A subagent cannot leave the sandbox. Work inside it, or report this step to the main agent."
        return outcome._replace(verdict=Verdict.DENY, rule="leave-sandbox", reason=reason)
    if not escalation.justification.strip():
        reason = "A request to leave the sandbox needs a justification. Send it again with one sentence on why."
        return outcome._replace(verdict=Verdict.DENY, rule="unjustified-sandbox-request", reason=reason)
    if outcome.verdict is Verdict.ALLOW:
        return outcome._replace(verdict=Verdict.REVIEW, rule="leave-sandbox", reason="It asks to leave the sandbox.")
    return outcome


def start_recovery(database: Database, session: bytes, subagent: str | None) -> None:
    database.execute("INSERT OR IGNORE INTO recoveries VALUES (?, ?)", (session, digest(subagent)))


def take_recovery(database: Database, session: bytes, subagent: str | None) -> bool:
    query = "DELETE FROM recoveries WHERE session = ? AND agent = ?"
    return database.execute(query, (session, digest(subagent))).rowcount > 0
