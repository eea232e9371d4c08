"""Gemini CLI's events and replies. A hook can deny or ask; to allow, it says nothing and the host's policy decides."""

from __future__ import annotations

import os

from autopolicy.call import ToolCall
from autopolicy.decision import Verdict
from autopolicy.hosts import replies
from autopolicy.hosts.adapter import Json, Request, table, text
from autopolicy.hosts.flow import Flow
from autopolicy.hosts.gemini.tools import tool_call
from autopolicy.hosts.transcripts import dig
from autopolicy.session import Ending

EVENTS = ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool")


def answer(request: Request) -> Json | None:
    event = request.event
    name = text(event, "hook_event_name")
    if name not in EVENTS:
        return replies.ignore(event)
    if name == "SessionStart" and event.get("source") == "clear":
        return None  # The host drops this event's context, so the session starts with its first prompt.
    flow = Flow(request, text(event, "session_id"), text(event, "cwd"))
    if name == "SessionStart":
        return replies.with_context(name, flow.session_start())
    if name == "BeforeAgent":
        from autopolicy.hosts.gemini import human

        prompt, opening = text(event, "prompt"), flow.session_start() if flow.is_first else ""
        context = flow.prompt(prompt, authority=human.typed_part(request, prompt))
        return replies.with_context(name, f"{opening}\n\n{context}".strip())
    if name == "BeforeTool":
        return _before_tool(request, flow, _call(request))
    ending = Ending.FAILED if dig(event, "tool_response", "error") else Ending.RAN
    output = dig(event, "tool_response", "llmContent")
    # Of a tool that failed, the model gets only the error's message. A command's exit status is no such failure.
    is_heard = ending is Ending.RAN
    context = flow.after_tool(_call(request), ending, output if isinstance(output, str) else "", is_heard=is_heard)
    return replies.with_context(name, context)


def refuse(event: Json, reason: str) -> Json | None:
    if event.get("hook_event_name") == "BeforeTool":
        return {"decision": "deny", "reason": reason}
    return replies.warning(event, reason, EVENTS)


def _call(request: Request) -> ToolCall:
    call = tool_call(request.event)
    if call.escalation:  # Only this is judged otherwise for a subagent.
        from autopolicy.hosts.gemini import human

        return call._replace(subagent=human.subagent(request))
    return call


def _before_tool(request: Request, flow: Flow, call: ToolCall) -> Json | None:
    """The host drops context from this event, so it goes only with a denial."""
    outcome, context = flow.before_tool(call, can_ask=lambda: _can_ask(request, call))
    if outcome.verdict is Verdict.ALLOW:
        return None
    if outcome.verdict is Verdict.ASK:
        return {"decision": "ask", "systemMessage": f"autopolicy: {outcome.reason}"}
    return {"decision": "deny", "reason": f"{replies.refusal(outcome.reason)}\n\n{context}".strip()}


def _can_ask(request: Request, call: ToolCall) -> bool:
    from autopolicy.hosts.gemini import human, settings, user_rules

    arguments = human.command_line(request)
    if arguments is None or not human.is_present(request, arguments):
        return False
    places = settings.Locations.find(os.path.expanduser("~"), request.env, text(request.event, "cwd"))
    return not user_rules.may_deny(call.tool, table(request.event, "tool_input"), places, arguments)
