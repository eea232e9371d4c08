"""Codex's events and replies.

PreToolUse can only deny, and runs the call after any other decision. PermissionRequest can allow, but fires only when
the host was about to prompt, and its allow may run the call outside the sandbox.
"""

from __future__ import annotations

import sys
from functools import cached_property

from autopolicy.call import Escalation, Patch, Shell, TerminalInput, ToolCall
from autopolicy.decision import Verdict
from autopolicy.hosts import replies
from autopolicy.hosts.adapter import Json, Request, optional_text, table, text
from autopolicy.hosts.codex import rollout, tools, user_rules
from autopolicy.hosts.flow import Flow

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse")


def answer(request: Request) -> Json | None:
    event = request.event
    name = text(event, "hook_event_name")
    if name not in EVENTS:
        return replies.ignore(event)
    if name == "PreToolUse":
        return ToolEvent(request).before()
    if name == "PermissionRequest":
        return ToolEvent(request).answer_prompt()
    if name == "PostToolUse":
        return ToolEvent(request).after()
    flow = Flow(request, text(event, "session_id"), text(event, "cwd"))
    if name == "SessionStart":
        return replies.with_context(name, flow.session_start())
    prompt = text(event, "prompt")
    # This event also fires for the prompt that a model wrote for its subagent.
    by_model = event.get("agent_id") or isinstance(rollout.source(optional_text(event, "transcript_path")), dict)
    return replies.with_context(name, flow.prompt(prompt, authority=None if by_model else prompt))


def refuse(event: Json, reason: str) -> Json | None:
    if event.get("hook_event_name") == "PreToolUse":
        return replies.pre_tool_use("deny", reason)
    return replies.warning(event, reason, EVENTS)


class ToolEvent:
    def __init__(self, request: Request) -> None:
        self._request, self._event = request, request.event
        self._transcript = optional_text(self._event, "transcript_path")
        self._turn = rollout.current_turn(self._transcript, self._event.get("turn_id"))
        # The payload's `cwd` follows the call's `workdir`, which the model chooses.
        self._folder = self._turn.folder or text(self._event, "cwd")
        self._flow = Flow(request, text(self._event, "session_id"), self._folder)

    def before(self) -> Json | None:
        call = self._call()
        if self._exec_arguments.get("sandbox_permissions") == "require_escalated":
            call = self._escalated(call, optional_text(self._exec_arguments, "justification") or "")
        elif isinstance(call.action, Shell | Patch):
            # If this call leaves the sandbox after all, PermissionRequest fires and it is judged again.
            confined = self._turn.confines_to(self._flow.session.engine.workspace)
            call = call._replace(sandboxed=confined and not self._rule_may("allow", call))
        outcome, context = self._flow.before_tool(call, can_ask=self._will_prompt(call))
        if outcome.verdict is Verdict.DENY:
            return replies.pre_tool_use("deny", replies.refusal(outcome.reason), context)
        return replies.with_context("PreToolUse", context)

    def answer_prompt(self) -> Json | None:
        """Saying nothing leaves the prompt."""
        call = self._call()
        justification = self._why_it_leaves(call)
        if justification is None:
            return None
        call, session = self._escalated(call, justification), self._flow.session
        outcome = session.recall(call)
        if outcome is None:
            outcome = self._flow.decide(call, can_ask=self._human_is_there())
        if outcome.verdict is Verdict.DENY:
            return replies.permission_request("deny", message=replies.refusal(outcome.reason))
        if outcome.verdict is Verdict.ASK:
            return {"systemMessage": f"autopolicy: {outcome.reason}"}
        return replies.permission_request("allow") if session.use_grant(call) else None

    def after(self) -> Json | None:
        output = self._event.get("tool_response")
        context = self._flow.after_tool(self._call(), output=output if isinstance(output, str) else "")
        return replies.with_context("PostToolUse", context)

    @cached_property
    def _exec_arguments(self) -> Json:
        if self._event.get("tool_name") != "Bash":
            return {}
        command = text(table(self._event, "tool_input"), "command")
        return rollout.exec_arguments(self._transcript, optional_text(self._event, "tool_use_id"), command)

    @cached_property
    def _config_folders(self) -> list[str]:
        return user_rules.config_folders(self._folder, self._request.env)

    def _call(self) -> ToolCall:
        return tools.tool_call(self._event, self._exec_arguments, "pwsh" if sys.platform == "win32" else "bash")

    def _escalated(self, call: ToolCall, justification: str) -> ToolCall:
        return call._replace(escalation=Escalation(rollout.FULL_ACCESS, justification, self._turn.sandbox_mode))

    def _why_it_leaves(self, call: ToolCall) -> str | None:
        """None for a prompt that the user asked for, by a rule or a stricter policy, or that we do not understand."""
        if self._turn.settings.get("approval_policy") != "on-request" or not self._turn.is_restricted:
            return None
        if isinstance(call.action, Patch):
            return "The patch writes where the sandbox does not allow it."
        if isinstance(call.action, TerminalInput):
            return "The input is for a process that runs outside the sandbox."
        if not isinstance(call.action, Shell) or self._rule_may("prompt", call):
            return None
        justification = optional_text(table(self._event, "tool_input"), "description")
        # A prompt for network access has a description too, which the host wrote.
        return None if justification and justification.startswith("network-access") else justification

    def _rule_may(self, decision: str, call: ToolCall) -> bool:
        shell = call.action
        return isinstance(shell, Shell) and user_rules.may_decide(decision, shell.command, self._config_folders)

    def _will_prompt(self, call: ToolCall) -> bool:
        """Whether it is proven that a human will be asked about this very call if we say nothing."""
        return (
            call.escalation is not None
            and self._turn.settings.get("approval_policy") == "on-request"
            and self._turn.is_restricted
            and not self._rule_may("allow", call)
            and self._human_is_there()
        )

    def _human_is_there(self) -> bool:
        return (
            self._turn.human_answers
            and rollout.source(self._transcript) in ("cli", "vscode")
            and not user_rules.other_hook_may_answer(self._config_folders)
        )
