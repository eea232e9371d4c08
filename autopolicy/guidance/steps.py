"""A step of a session, as triggers see it: its start, a prompt, or one tool call."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal

from autopolicy import call as calls
from autopolicy.call import ToolCall
from autopolicy.guidance.matching import folded, words_of
from autopolicy.guidance.message import without_own_text

MAX_TEXT = 100_000  # Of a longer one, the start and the end are searched.

# Names that mean the same on every host. The host's own name for a tool works too.
_KINDS: Mapping[type, str] = {
    calls.Shell: "shell",
    calls.ReadFile: "read",
    calls.WriteFile: "write",
    calls.EditFile: "edit",
    calls.Patch: "edit",
    calls.ListFiles: "search",
    calls.SearchFiles: "search",
    calls.Fetch: "fetch",
}
_TODO = re.compile(r"todo_?write|write_todos|update_plan|task(create|update)|tracker_(create|update)_task")
_WATCHING_TOOL = re.compile(
    r"(bash|task)output|killshell|taskstop|monitor|schedule\w+|croncreate|job_\w+|write_stdin|\w+_background_\w+"
)
_WATCHING_PROGRAMS = frozenset("wait jobs fg kill pkill ps pgrep tail".split())
_MAY_TOUCH_A_JOB = re.compile(rf"(?<![&>|])&(?![&>])|\b(?:{'|'.join(_WATCHING_PROGRAMS)})\b")  # spares most a parse
_WATCHING_CMDLET = re.compile(r"\b(?:(?:get|wait|receive|stop)-job|(?:get|wait|stop)-process)\b")
_JOB_CMDLET = re.compile(r"\bstart-(?:thread)?job\b")
_JOB_FLAGS = ("run_in_background", "is_background")


class Step:
    """Each property is worked out only if some trigger asks for it."""

    def __init__(
        self,
        kind: Literal["session-start", "prompt", "call"],
        prompt: str = "",
        call: ToolCall | None = None,
        arguments: object = None,
    ) -> None:
        """`arguments` are the call's own, as the host gave them."""
        self.kind = kind
        self._prompt = prompt
        self._action = call.action if call else None
        self._arguments = arguments if isinstance(arguments, Mapping) else {}
        self.tool = call.tool.lower() if call else ""
        self.tool_names = {self.tool, _KINDS.get(type(self._action), self.tool)}
        if _TODO.fullmatch(self.tool):
            self.tool_names.add("todo")
        # Claude Code reports a finished background task as a prompt, which the user did not write.
        self.is_notice = prompt.startswith("<task-notification>")

    @cached_property
    def values(self) -> Sequence[str]:
        """The prompt, a shell call's command, or each text among another call's arguments."""
        if self._action is None:
            return [without_own_text(self._prompt)]
        if isinstance(self._action, calls.Shell):
            return [self._action.command]
        return list(_strings(self._arguments or self._action))

    @cached_property
    def text(self) -> str:
        text = "\n".join(self.values)
        if len(text) > MAX_TEXT:
            text = f"{text[: MAX_TEXT // 2]}\n{text[-MAX_TEXT // 2 :]}"
        return text.encode(errors="replace").decode()

    @cached_property
    def folded_text(self) -> str:
        return folded(self.text)

    @cached_property
    def folded_values(self) -> set[str]:
        return {folded(value).strip() for value in self.values if len(value) <= MAX_TEXT}

    @cached_property
    def spaced_words(self) -> str:
        return f" {' '.join(words_of(self.text))} "

    @cached_property
    def words(self) -> set[str]:
        return set(self.spaced_words.split())

    @property
    def is_work(self) -> bool:
        return not isinstance(self._action, calls.Internal | calls.ReadFile | calls.ListFiles | calls.SearchFiles)

    @cached_property
    def job(self) -> Literal["started", "watched"] | None:
        """What this step does about background jobs."""
        action = self._action
        if self.is_notice or _WATCHING_TOOL.fullmatch(self.tool):
            return "watched"
        if isinstance(action, calls.ReadFile) and action.path.endswith((".output", ".log", ".out")):
            return "watched"
        if not isinstance(action, calls.Shell):
            return None
        if any(self._arguments.get(flag) is True for flag in _JOB_FLAGS):
            return "started"
        if action.dialect == "bash":
            return _job_in_bash(action.command) if _MAY_TOUCH_A_JOB.search(action.command) else None
        if _WATCHING_CMDLET.search(self.folded_text):
            return "watched"
        return "started" if _JOB_CMDLET.search(self.folded_text) else None


def imagined_call(tool: str, text: str) -> Step:
    """A call to a tool by one of its usual names, whose command or only argument is `text`."""
    action: calls.Action
    match tool.lower():
        case "shell" | "bash" | "run_shell_command":
            action = calls.Shell(text)
        case "powershell" | "pwsh":
            action = calls.Shell(text, "pwsh")
        case "read" | "read_file":
            action = calls.ReadFile(text)
        case "write" | "write_file":
            action = calls.WriteFile(text, "")
        case "edit" | "multiedit" | "replace" | "apply_patch":
            action = calls.EditFile(text)
        case "search" | "grep" | "glob" | "grep_search" | "list_directory":
            action = calls.ListFiles(text)
        case "fetch" | "webfetch" | "web_fetch":
            action = calls.Fetch(text)
        case _:
            action = calls.ThirdParty(tool, {})
    return Step("call", call=ToolCall(action, tool), arguments={"text": text})


def _job_in_bash(command: str) -> Literal["started", "watched"] | None:
    """The last such thing that the command does."""
    from autopolicy.syntax import bash, errors
    from autopolicy.syntax.bash.nodes import Background, Pipeline, Simple
    from autopolicy.syntax.bash.traversal import descendants

    try:
        nodes = list(descendants(bash.parse(command)))
    except (errors.ParseError, errors.LimitError):
        return None
    piped = {id(later) for node in nodes if isinstance(node, Pipeline) for later in node.commands[1:]}
    for node in reversed(nodes):
        if isinstance(node, Background):
            return "started"
        # `make | tail` watches nothing.
        if isinstance(node, Simple) and node.words and id(node) not in piped:  # noqa: SIM102
            if node.words[0].literal in _WATCHING_PROGRAMS:
                return "watched"
    return None


def _strings(root: object) -> Iterator[str]:
    stack = [root]
    while stack:
        value = stack.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, Mapping | list | tuple):
            stack.extend(reversed(list(value.values() if isinstance(value, Mapping) else value)))
