"""One rule of a policy file. A rule that tightens matches when it may; one that loosens, only when it must."""

from __future__ import annotations

from autopolicy.call import ThirdParty, ToolCall
from autopolicy.decision import Finding, Verdict
from autopolicy.effects.holes import is_known
from autopolicy.effects.model import Act, Connect, Delete, Effect, Gap, Read, Run, Unknown, Write
from autopolicy.rules.policy.commands import CommandPattern
from autopolicy.rules.policy.globs import Glob
from autopolicy.rules.policy.paths import ACCESSES, PathPattern
from autopolicy.rules.policy.scene import OPEN_ENDED, Scene
from autopolicy.rules.policy.source import Document, Source

SUBJECTS = ("command", "path", "host", "tool")

_LIFTABLE_GAPS = (Gap.PROGRAM, Gap.RISKY_PROGRAM, Gap.OPTION, Gap.CODE, Gap.TOOL, *OPEN_ENDED)
_SENTENCES = {
    Verdict.ALLOW: "allows",
    Verdict.REVIEW: "wants a review of",
    Verdict.ASK: "wants a human to approve",
    Verdict.DENY: "forbids",
}


class Rule:
    def __init__(self, table: Document, number: int, source: Source, workspace: str, home: str) -> None:
        self.table = table
        self.source = source
        self.id = f"{source.scope.value}-policy:{table.get('name', number)}"
        self.verdict = Verdict[table["verdict"].upper()]
        self.subject = next(key for key in SUBJECTS if key in table)
        self._commands = [CommandPattern(words, workspace, home) for words in table.get("words", ())]
        self._paths = [
            PathPattern(text, table.get("access", ACCESSES), workspace, home) for text in table.get("path", ())
        ]
        self._hosts = [Glob(text) for text in table.get("host", ())]
        self._tools = [Glob(text) for text in table.get("tool", ())]

    def __str__(self) -> str:
        """What the rule is about, such as: the host `example.com`."""
        patterns = " or ".join(f"`{text}`" for text in self.table[self.subject])
        if "access" in self.table:
            return f"{' and '.join(self.table['access'])} access to {patterns}"
        return f"the {self.subject} {patterns}"

    def finding(self, effect: Effect | None) -> Finding:
        reason = f"The {self.source.scope.value} policy {_SENTENCES[self.verdict]} {self}"
        reason += f': "{self.table["message"]}"' if "message" in self.table else "."
        if self.verdict is not Verdict.ALLOW and not is_known(_named_by(effect)):
            reason += " Part of this call is known only when it runs, and may match: write it out literally."
        return Finding(self.verdict, self.id, reason, effect)

    def find(self, scene: Scene) -> Finding | None:
        """A finding on the first part of the call that may match."""
        if self._tools:
            name = _tool_name(scene.call)
            return self.finding(None) if any(tool.matches(name) for tool in self._tools) else None
        for effect in scene.effects:
            if effect.origin.dormant:
                continue
            for command in self._commands:
                if command.may_match(effect, scene):
                    return self.finding(effect)
            for path in self._paths:
                if path.may_match(effect, scene.places):
                    return self.finding(effect)
            if self._hosts and isinstance(effect, Connect):
                name = effect.host.rstrip(".")
                if any(host.may_match(name) for host in self._hosts):
                    return self.finding(effect)
        return None

    def covers(self, effect: Effect, scene: Scene) -> bool:
        """Whether the very program, path, host or tool that the rule names is sure to be behind `effect`."""
        if isinstance(effect, Unknown) and effect.gap not in _LIFTABLE_GAPS:
            return False
        if self._commands:
            return any(command.must_match(run) for run in scene.responsible(effect) for command in self._commands)
        if self._paths:
            return any(path.must_match(effect, scene.places) for path in self._paths)
        if self._hosts:
            return isinstance(effect, Connect) and any(host.matches(effect.host.rstrip(".")) for host in self._hosts)
        name = _tool_name(scene.call)
        return _is_tools_own(effect, scene.call) and any(tool.matches(name) for tool in self._tools)


def _is_tools_own(effect: Effect, call: ToolCall) -> bool:
    """Files that a tool touches, and programs that it starts, are still judged for themselves."""
    if not isinstance(call.action, ThirdParty):
        return False
    if isinstance(effect, Unknown):
        return effect.gap is Gap.TOOL
    return isinstance(effect, Act | Connect) and effect.origin.argv in ((), (call.action.name,))


def _tool_name(call: ToolCall) -> str:
    return call.tool or (call.action.name if isinstance(call.action, ThirdParty) else "")


def _named_by(effect: Effect | None) -> str:
    if isinstance(effect, Run):
        return "".join(effect.argv)
    if isinstance(effect, Read | Write | Delete):
        return effect.path
    return effect.host if isinstance(effect, Connect) else ""
