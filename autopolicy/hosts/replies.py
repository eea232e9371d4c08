"""The replies that Claude Code, Codex and Gemini CLI share. Codex throws away a reply with any other key."""

from __future__ import annotations

from collections.abc import Container

from autopolicy.hosts.adapter import BadEvent, Json


def with_context(event_name: str, context: str, **fields: object) -> Json | None:
    """None if there is nothing to say."""
    if context:
        fields["additionalContext"] = context
    return {"hookSpecificOutput": {"hookEventName": event_name, **fields}} if fields else None


def pre_tool_use(decision: str, reason: str, context: str = "") -> Json | None:
    return with_context("PreToolUse", context, permissionDecision=decision, permissionDecisionReason=reason)


def permission_request(behavior: str, **fields: str) -> Json | None:
    return with_context("PermissionRequest", "", decision={"behavior": behavior, **fields})


def refusal(reason: str) -> str:
    """Hosts present a denial as the hook's error, and an agent that takes it for a fault tries to work around it."""
    return f"autopolicy decided not to run this call. {reason}"


def warning(event: Json, reason: str, known_events: Container[object]) -> Json:
    """Tells the user of a fault and blocks nothing. An event of unknown kind might be a tool call, so that raises."""
    name = event.get("hook_event_name")
    if not isinstance(name, str) or name not in known_events:
        raise BadEvent("'hook_event_name' is missing or unknown")
    return {"systemMessage": reason}


def ignore(event: Json) -> Json | None:
    """For an event that we do not wire. One that carries a tool call is not passed over in silence."""
    if "tool_input" in event:
        raise BadEvent("'hook_event_name' is unknown")
    return None
