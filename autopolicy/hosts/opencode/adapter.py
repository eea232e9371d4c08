"""The events of `plugin.mjs`, and the replies to them."""

from __future__ import annotations

from autopolicy.decision import Verdict
from autopolicy.hosts import plugins
from autopolicy.hosts.adapter import Json, LostMessage, Request, UnclearCall, optional_text, table, text
from autopolicy.hosts.flow import Flow
from autopolicy.hosts.opencode.prompts import Prompts
from autopolicy.hosts.opencode.tools import tool_call
from autopolicy.hosts.plugins import refuse

__all__ = ["answer", "refuse"]

# With these the host answers every prompt by itself.
_UNATTENDED = frozenset(["run", "github", "--auto", "--yolo", "--dangerously-skip-permissions"])


def answer(request: Request) -> Json | None:
    event, flow = request.event, plugins.flow_of(request)
    if not _record_messages(flow, event.get("messages")) and event.get("kind") == "prompt":
        raise LostMessage  # The plugin then sends them again with each event.
    match event.get("kind"):
        case "before-tool":
            return _before_tool(request, flow)
        case "after-tool":
            return plugins.answer_ending(flow, event, tool_call(event, request.env))
    return plugins.answer_message(flow, event)


def _record_messages(flow: Flow, messages: object) -> bool:
    """Those of the root session. A slash command's text is a template, which can come from the repository."""
    are_noted = True
    for message in messages if isinstance(messages, list) else ():
        typed = optional_text(message, "command") or text(message, "text")
        are_noted &= flow.session.add_user_message(typed, id=text(message, "id"))
    return are_noted


def _before_tool(request: Request, flow: Flow) -> Json:
    event = request.event
    if event.get("resumes_root"):  # The host would put the model's prompt into that session as the user's own.
        raise UnclearCall("Its `task_id` names a session of the user's, not a subagent. Leave `task_id` out.")
    call = tool_call(event, request.env)
    prompts = Prompts(call, table(event, "rules"))
    outcome, context = flow.before_tool(call, can_ask=lambda: prompts.is_certain() and _is_attended(event.get("pid")))
    answers = prompts.ours_to_answer()
    if outcome.verdict is not Verdict.ALLOW:  # The human gets one prompt: the one that shows the call.
        answers = [permission for permission in answers if permission != prompts.permission]
    return {**plugins.verdict_reply(outcome, context), "answers": answers}


def _is_attended(pid: object) -> bool:
    """The plugin runs in a worker thread, which is not given the host's arguments."""
    import psutil

    try:
        words = psutil.Process(pid).cmdline() if isinstance(pid, int) else []
    except psutil.Error:
        return False
    return bool(words) and _UNATTENDED.isdisjoint(word.partition("=")[0] for word in words[1:])
