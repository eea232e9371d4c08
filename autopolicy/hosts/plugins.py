"""The events and replies that the plugins of dsh and OpenCode share.

Every event has a `kind`, the root `session` and its `folder`. A reply may have `context` for the model, and the reply
to `before-tool` has a `verdict` and a `reason`.
"""

from __future__ import annotations

import os

from autopolicy.call import ListFiles, SearchFiles, ToolCall
from autopolicy.decision import Verdict
from autopolicy.hosts import replies
from autopolicy.hosts.adapter import BadEvent, Json, Request, UnclearCall, optional_text, text
from autopolicy.hosts.flow import Flow
from autopolicy.session import Ending, Outcome


def flow_of(request: Request) -> Flow:
    return Flow(request, text(request.event, "session"), text(request.event, "folder"))


def answer_message(flow: Flow, event: Json) -> Json:
    kind = text(event, "kind")
    if kind == "session-start":
        return {"context": flow.session_start()}
    if kind == "prompt":
        return {"context": flow.prompt(text(event, "text"))}
    raise BadEvent(f"its kind, {kind!r}, is unknown")


def answer_ending(flow: Flow, event: Json, call: ToolCall) -> Json:
    return {"context": flow.after_tool(call, Ending(text(event, "ending")), optional_text(event, "output") or "")}


def verdict_reply(outcome: Outcome, context: str) -> dict[str, object]:
    denied = outcome.verdict is Verdict.DENY
    reason = replies.refusal(outcome.reason) if denied else f"autopolicy: {outcome.reason}"
    return {"verdict": str(outcome.verdict), "reason": reason, "context": context}


def refuse(event: Json, reason: str) -> Json | None:
    return {"verdict": "deny", "reason": reason} if event.get("kind") == "before-tool" else None


def path_in(folder: str, path: str) -> str:
    """Absolute, as these hosts expand no `~`. Some tools drop `..` before they follow links, and some after."""
    joined = os.path.join(folder, path)
    plain = os.path.normpath(joined)
    if ".." in path and os.path.realpath(plain) != os.path.realpath(joined):
        raise UnclearCall("The path has `..` after a link. Name the place without `..`.")
    return plain


def search(tool: str, arguments: Json, cwd: str) -> ListFiles | SearchFiles:
    """An `include` with braces, a negation or a folder is judged as a search of every file."""
    folder = path_in(cwd, optional_text(arguments, "path") or ".")
    if tool != "grep":
        return ListFiles(folder)
    glob = optional_text(arguments, "include")
    return SearchFiles(text(arguments, "pattern"), folder, glob if glob and set(glob).isdisjoint(" ,{!/") else None)
