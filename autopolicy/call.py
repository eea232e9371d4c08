"""A tool call, in terms that are the same for every host."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias, TypedDict, Unpack

Dialect: TypeAlias = Literal["bash", "pwsh", "cmd"]
PathLike: TypeAlias = str | os.PathLike[str]


class Shell(NamedTuple):
    command: str
    dialect: Dialect = "bash"
    # The host lets the agent type into this command later, without a call that we see.
    unseen_input: bool = False
    program: str = ""  # the shell's name or path, where the host says which one it starts


class ReadFile(NamedTuple):
    path: str


class WriteFile(NamedTuple):
    path: str
    content: str


class EditFile(NamedTuple):
    path: str


class ListFiles(NamedTuple):
    path: str


class SearchFiles(NamedTuple):
    pattern: str
    path: str
    include: str | None = None


class Fetch(NamedTuple):
    url: str


class Patch(NamedTuple):
    """A host's own patch tool, with every field that carries a payload."""

    payloads: tuple[str, ...]


class Code(NamedTuple):
    """A program that the host itself runs."""

    language: str
    source: str


class TerminalInput(NamedTuple):
    text: str


class Internal(NamedTuple):
    """A host's own bookkeeping, such as a todo list or starting a subagent, whose calls we see in turn."""

    name: str


class ThirdParty(NamedTuple):
    """An MCP tool, or any other that the host's adapter does not know."""

    name: str
    arguments: Mapping[str, object]


Action: TypeAlias = (
    Shell
    | ReadFile
    | WriteFile
    | EditFile
    | ListFiles
    | SearchFiles
    | Fetch
    | Patch
    | Code
    | TerminalInput
    | Internal
    | ThirdParty
)


class Escalation(NamedTuple):
    """A request to run in the sandbox mode `mode`, while `current_mode` is in force."""

    mode: str
    justification: str = ""
    current_mode: str | None = None


class CallContext(TypedDict, total=False):
    """The keywords that every `ToolCall` constructor takes."""

    tool: str
    cwd: PathLike | None
    env: Mapping[str, str] | None
    sandboxed: bool
    escalation: Escalation | None
    subagent: str | None
    id: str | None


class ToolCall(NamedTuple):
    """One call by an agent. Build it with a constructor such as `ToolCall.shell`."""

    action: Action
    tool: str = ""  # the host's name for the tool, which policy rules can match
    cwd: PathLike | None = None  # the workspace by default
    env: Mapping[str, str] | None = None  # only expands the command; this process's by default
    sandboxed: bool = False  # the host has proved that this very call is confined
    escalation: Escalation | None = None
    subagent: str | None = None  # the subagent's id; None for the root agent
    id: str | None = None  # the host's id for the call

    @classmethod
    def shell(cls, command: str, shell: Dialect = "bash", **context: Unpack[CallContext]) -> ToolCall:
        if shell not in ("bash", "pwsh", "cmd"):
            raise ValueError(f"shell must be 'bash', 'pwsh' or 'cmd', not {shell!r}")
        return cls(Shell(command, shell), **context)

    @classmethod
    def read(cls, path: PathLike, **context: Unpack[CallContext]) -> ToolCall:
        return cls(ReadFile(os.fspath(path)), **context)

    @classmethod
    def write(cls, path: PathLike, content: str, **context: Unpack[CallContext]) -> ToolCall:
        return cls(WriteFile(os.fspath(path), content), **context)

    @classmethod
    def edit(cls, path: PathLike, **context: Unpack[CallContext]) -> ToolCall:
        return cls(EditFile(os.fspath(path)), **context)

    @classmethod
    def list_files(cls, path: PathLike = ".", **context: Unpack[CallContext]) -> ToolCall:
        return cls(ListFiles(os.fspath(path)), **context)

    @classmethod
    def search(
        cls, pattern: str, path: PathLike = ".", include: str | None = None, **context: Unpack[CallContext]
    ) -> ToolCall:
        return cls(SearchFiles(pattern, os.fspath(path), include), **context)

    @classmethod
    def fetch(cls, url: str, **context: Unpack[CallContext]) -> ToolCall:
        return cls(Fetch(url), **context)

    @classmethod
    def patch(cls, *payloads: str, **context: Unpack[CallContext]) -> ToolCall:
        return cls(Patch(payloads), **context)

    @classmethod
    def third_party(cls, name: str, arguments: Mapping[str, object], **context: Unpack[CallContext]) -> ToolCall:
        context.setdefault("tool", name)
        return cls(ThirdParty(name, arguments), **context)
