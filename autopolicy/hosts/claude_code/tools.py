"""Claude Code's tools as calls. The argument names are those of `sdk-tools.d.ts` in its package."""

from __future__ import annotations

from autopolicy import call as calls
from autopolicy.call import Action, Escalation, ToolCall
from autopolicy.hosts.adapter import Json, optional_text, table, text

# These touch no file, or only start work whose own calls reach us. Some are the host's way to put a question to the
# user, such as the approval of a plan, so an "allow" from us must never answer for them.
LEFT_TO_THE_HOST = frozenset(
    """
    Agent AskUserQuestion BashOutput CronCreate CronDelete CronList EnterPlanMode EnterWorktree ExitPlanMode KillShell
    ListAgents ListMcpResourcesTool LSP OfferChromeSetup ProposeGoal ProposeSkills PushNotification ReadNotifications
    RefreshMcpTools ReportFindings ScheduleWakeup SendMessage ShowOnboardingRolePicker Skill StructuredOutput Task
    TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoWrite ToolSearch
    """.split()
)


def tool_call(event: Json) -> ToolCall:
    name, arguments = text(event, "tool_name"), table(event, "tool_input")
    action = _action(name, arguments)
    escalation = None
    if isinstance(action, calls.Shell) and arguments.get("dangerouslyDisableSandbox"):
        # Nothing tells a hook whether a sandbox is in force, so the request is never needless, nor a call sandboxed.
        escalation = Escalation("unsandboxed", optional_text(arguments, "description") or "")
    return ToolCall(
        action,
        tool=name,
        cwd=text(event, "cwd"),
        escalation=escalation,
        subagent=optional_text(event, "agent_id"),
        id=optional_text(event, "tool_use_id"),
    )


def _action(name: str, arguments: Json) -> Action:
    match name:
        case "Bash":
            return calls.Shell(text(arguments, "command"))
        case "Monitor" if arguments.get("command") is not None:  # The host takes a command or a WebSocket, not both.
            return calls.Shell(text(arguments, "command"))
        case "PowerShell":
            return calls.Shell(text(arguments, "command"), "pwsh")
        case "Read":
            return calls.ReadFile(text(arguments, "file_path"))
        case "Write":
            return calls.WriteFile(text(arguments, "file_path"), text(arguments, "content"))
        case "Edit" | "MultiEdit":
            return calls.EditFile(text(arguments, "file_path"))
        case "NotebookEdit":
            return calls.EditFile(text(arguments, "notebook_path"))
        case "Glob":
            return calls.ListFiles(optional_text(arguments, "path") or ".")
        case "Grep":
            flags = "(?i)" * bool(arguments.get("-i")) + "(?s)" * bool(arguments.get("multiline"))
            path = optional_text(arguments, "path") or "."
            return calls.SearchFiles(flags + text(arguments, "pattern"), path, _one_glob(arguments))
        case "WebFetch":
            return calls.Fetch(text(arguments, "url"))
        case "Workflow" if script := optional_text(arguments, "script"):
            return calls.Code("javascript", script)
        case "ExitWorktree" if not arguments.get("discard_changes"):
            return calls.Internal(name)
    if name == "WebSearch" or name in LEFT_TO_THE_HOST:
        return calls.Internal(name)
    return calls.ThirdParty(name, arguments)


def _one_glob(arguments: Json) -> str | None:
    """The host also takes lists, braces and negations here. Those are judged as a search of every file."""
    glob = optional_text(arguments, "glob")
    return glob if glob and set(glob).isdisjoint(" ,{!/") else None


def tool_output(event: Json) -> str:
    response = event.get("tool_response", event.get("error"))
    parts = [response.get("stdout"), response.get("stderr")] if isinstance(response, dict) else [response]
    return "\n".join(part for part in parts if part and isinstance(part, str))
