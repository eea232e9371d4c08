"""The events of `plugin.mjs`, and the replies to them."""

from __future__ import annotations

from functools import partial

from autopolicy.decision import Verdict
from autopolicy.hosts import plugins
from autopolicy.hosts.adapter import CallbackError, Cancelled, Json, Request, optional_text, text
from autopolicy.hosts.context import nudge_for
from autopolicy.hosts.dsh.tools import SANDBOX_FIELDS, tool_call
from autopolicy.hosts.flow import REVIEW_SECONDS, Flow
from autopolicy.hosts.plugins import refuse
from autopolicy.review import ReviewCancelled, ReviewerError, redact
from autopolicy.session import Session

__all__ = ["answer", "refuse"]

_HISTORY_SECONDS = 5
# The host's failure codes with which asking again cannot help.
_PERMANENT = frozenset(
    "AUTH INVALID_CREDENTIAL MISSING_CREDENTIAL QUOTA NO_ADAPTER UNKNOWN_MODEL INVALID_REQUEST".split()
)


def answer(request: Request) -> Json | None:
    event, flow = request.event, plugins.flow_of(request)
    match event.get("kind"):
        case "before-tool":
            return _before_tool(request, flow)
        case "after-tool":
            return plugins.answer_ending(flow, event, tool_call(event, flow.session.engine))
        case "use-grant":
            return {"granted": flow.session.use_grant(tool_call(event, flow.session.engine))}
        case "nudge":
            delivery = nudge_for(flow.session, text(event, "activity"))
            return delivery._asdict() if delivery else None
        case "model-request":
            return {
                "hide": SANDBOX_FIELDS if flow.session.hide_sandbox_fields(optional_text(event, "subagent")) else ()
            }
    return plugins.answer_message(flow, event)  # Authority comes from the session's history, when a review needs it.


def _before_tool(request: Request, flow: Flow) -> Json:
    call = tool_call(request.event, flow.session.engine)
    outcome, context = flow.before_tool(
        call,
        can_ask=request.event.get("attended") is True and call.subagent is None,  # The host refuses for a subagent.
        reviewer=partial(_review, request, flow.session),
        user_messages=partial(_user_messages, request),
    )
    reply = plugins.verdict_reply(outcome, context)
    reply["hide_fields"] = bool(outcome.notice)
    if call.escalation and outcome.verdict is not Verdict.DENY:
        mode, justification, _ = call.escalation
        reply["escalation"] = f"escalate sandbox to {mode}: {justification}"  # the one approval that it may be given
        reply["reason"] = f"{reply['reason']} " + redact(f"It would run with {mode}. The agent says: {justification}")
    return reply


def _call_back(request: Request, question: Json, seconds: float) -> object:
    if request.callback is None:
        raise CallbackError("no plugin is connected")
    return request.callback(question, seconds)


def _user_messages(request: Request) -> list[tuple[str, str]]:
    """A failure here denies the call: the messages on record may be ones that the user has since taken back."""
    try:
        pairs = _call_back(request, {"kind": "user-messages"}, _HISTORY_SECONDS)
    except Cancelled:
        return []  # The review that follows is cancelled too.
    return [(str(id), str(message)) for id, message in pairs] if isinstance(pairs, list) else []


def _review(request: Request, session: Session, instructions: str, question: str) -> str:
    try:
        reply = _call_back(
            request, {"kind": "review", "instructions": instructions, "request": question}, REVIEW_SECONDS
        )
        for id, message in _user_messages(request):  # The user may have said "stop" during the review.
            session.add_user_message(message, id=id)
    except Cancelled:
        raise ReviewCancelled("the call was cancelled") from None
    except CallbackError as error:
        raise ReviewerError(f"the session's model could not be asked ({error})") from None
    fields: Json = reply if isinstance(reply, dict) else {}
    if fields.get("finish") != "stop":
        cause = str(fields.get("code") or fields.get("finish") or "no finish")
        raise ReviewerError(f"the session's model ended with {cause}", permanent=cause in _PERMANENT)
    return text(fields, "text")
