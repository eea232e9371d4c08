"""Claude Code's events and replies."""

from __future__ import annotations

from autopolicy.call import Shell, ToolCall
from autopolicy.decision import Verdict
from autopolicy.facts import paths
from autopolicy.hosts import replies
from autopolicy.hosts.adapter import Json, Request, optional_text, text
from autopolicy.hosts.claude_code.tools import LEFT_TO_THE_HOST, tool_call, tool_output
from autopolicy.hosts.flow import Flow
from autopolicy.session import Ending

_ENDINGS = {"PostToolUse": Ending.RAN, "PostToolUseFailure": Ending.FAILED}
EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", *_ENDINGS)


def answer(request: Request) -> Json | None:
    event = request.event
    name = text(event, "hook_event_name")
    if name not in EVENTS:
        return replies.ignore(event)
    flow = Flow(request, text(event, "session_id"), _project_folder(request))
    if name == "SessionStart":
        return replies.with_context(name, flow.session_start())
    if name == "UserPromptSubmit":
        return replies.with_context(name, flow.prompt(text(event, "prompt")))
    call = tool_call(event)
    if name == "PreToolUse":
        return _before_tool(event, flow, call)
    if name == "PermissionRequest":
        return _answer_prompt(request, flow, call)
    return replies.with_context(name, flow.after_tool(call, _ENDINGS[name], tool_output(event)))


def refuse(event: Json, reason: str) -> Json | None:
    if event.get("hook_event_name") == "PreToolUse":
        return replies.pre_tool_use("deny", reason)
    return replies.warning(event, reason, EVENTS)


def _project_folder(request: Request) -> str:
    """`cwd` follows the agent's `cd`, which matters when the store cannot say where the session began."""
    cwd, project = text(request.event, "cwd"), request.env.get("CLAUDE_PROJECT_DIR")
    return project if project and paths.is_within(paths.portable(cwd), paths.portable(project)) else cwd


def _before_tool(event: Json, flow: Flow, call: ToolCall) -> Json | None:
    def user_messages() -> list[tuple[str, str]]:
        from autopolicy.hosts.claude_code import authority

        prompt_id = optional_text(event, "prompt_id")  # A subagent's event has that of the root's turn.
        return authority.user_messages(optional_text(event, "transcript_path"), prompt_id)

    mode = event.get("permission_mode")
    outcome, context = flow.before_tool(call, can_ask=mode != "dontAsk", user_messages=user_messages)
    if outcome.verdict is Verdict.ASK:
        return replies.pre_tool_use("ask", f"autopolicy: {outcome.reason}", context)
    if outcome.verdict is not Verdict.ALLOW:
        return replies.pre_tool_use("deny", replies.refusal(outcome.reason), context)
    # Saying nothing leaves the host's own limits in force. In `dontAsk` the user has chosen to refuse what is unlisted.
    if mode == "plan" or (mode == "dontAsk" and outcome.review != "approved") or call.tool in LEFT_TO_THE_HOST:
        return replies.with_context("PreToolUse", context)
    return replies.pre_tool_use("allow", f"autopolicy: {outcome.reason}", context)


def _answer_prompt(request: Request, flow: Flow, call: ToolCall) -> Json | None:
    """Only a granted request to leave the sandbox is answered. Any other prompt is ours, the user's or the host's."""
    from autopolicy.hosts.claude_code import user_rules

    if not (call.escalation and isinstance(call.action, Shell)) or request.event.get("permission_mode") == "plan":
        return None
    folders = [text(request.event, "cwd"), flow.session.engine.workspace]
    if user_rules.may_ask(call.tool, call.action.command, folders, request.env):
        return None
    outcome = flow.session.recall(call)
    if outcome is not None and outcome.verdict is Verdict.ALLOW and flow.session.use_grant(call):
        return replies.permission_request("allow")
    return None
