"""What the host's permission rules will do with a call: whether it is sure to prompt, and whose prompt that is.

A rule names a permission and a pattern, and the last one that matches wins. The host splits a command and rewrites a
path before it matches them, so a pattern here only *may* match, and each doubt goes the safe way.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from autopolicy import call as calls
from autopolicy.call import ToolCall
from autopolicy.hosts.adapter import Json
from autopolicy.hosts.host_files import may_cover

# Ends the name of each rule that is ours. The host reads it as a wildcard, and never merges it with one of the user's.
MARK = "**"
GATED = ("bash", "edit", "webfetch")
_OUTSIDE = "external_directory"  # asked first, for a path beyond the project
_PERMISSIONS = {"write": "edit", "apply_patch": "edit"}
_ENV_FILE = re.compile(r"\.env(?:\.(?!example$)[^/\\]*)?$")  # The host's own rules ask before one is read.
# The host asks only about the programs that it finds, and takes none of these words for one: `> file` runs unasked.
_NO_PROGRAM = (
    "cd|chdir|popd|pushd|push-location|set-location|declare|export|local|readonly|typeset|unset|unsetenv|"
    "case|for|foreach|function|if|select|switch|try|until|while|do|param|begin|process|end|return|exit|throw"
)
_STARTS_A_PROGRAM = re.compile(
    rf"""\s*(?:cd [\w./~-]+ *&& *)?(?:\w+=[\w./:-]* +)*(?!(?:{_NO_PROGRAM})\b)[a-z./][\w./+-]*(?:$| +[^ (])""", re.I
)


class Rule(NamedTuple):
    permission: str
    pattern: str
    action: str
    is_global: bool = False

    def is_blanket(self) -> bool:
        """A prompt for everything, which auto mode is there to answer. The user means any other to reach them."""
        general = self.is_global and self.pattern == "*" and self.permission in ("*", *GATED)
        return general or self.permission.endswith(MARK)


class Prompts:
    def __init__(self, call: ToolCall, rules: Json) -> None:
        """`rules` has the table for `all` agents, one for each of the `agents` that may call, and `added` rules."""
        self._call = call
        self.permission = _PERMISSIONS.get(call.tool, call.tool)
        shared = list(_table(rules.get("all"), is_global=True))
        added = [Rule(rule["permission"], rule["pattern"], rule["action"]) for rule in _list(rules.get("added"))]
        self._lists = [[*shared, *_table(agent), *added] for agent in _list(rules.get("agents")) or [{}]]

    def ours_to_answer(self) -> list[str]:
        """The permissions whose prompt cannot come from a rule that the user wrote to be asked."""
        return [
            permission
            for permission in (self.permission, _OUTSIDE)
            if all(
                rule.action != "ask" or rule.is_blanket()
                for rules in self._lists
                for rule in self._candidates(rules, permission)
            )
        ]

    def is_certain(self) -> bool:
        """Whether the call cannot run without a prompt."""
        action = self._call.action
        if isinstance(action, calls.Shell) and not _STARTS_A_PROGRAM.match(action.command):
            return False
        if isinstance(action, calls.ThirdParty | calls.Internal):  # A tool from a plugin asks only if it chooses to.
            return False
        is_env_file = isinstance(action, calls.ReadFile) and _ENV_FILE.search(action.path)
        default = Rule("*", "*", "ask" if is_env_file else "allow")
        return all(
            rule.action in ("ask", "deny")
            for rules in self._lists
            for rule in self._candidates([default, *rules], self.permission)
        )

    def _candidates(self, rules: list[Rule], permission: str) -> Iterator[Rule]:
        """Every rule that could be the last to match."""
        for rule in reversed(rules):
            if not fnmatchcase(permission, rule.permission.replace("[", "[[]")):
                continue
            if rule.pattern == "*":
                yield rule
                return
            subject = None if permission == _OUTSIDE else self._subject()
            if subject is None or may_cover(rule.pattern.removeprefix("$HOME"), subject):
                yield rule

    def _subject(self) -> str | None:
        """Text with all that a pattern is matched against, or None if we cannot tell."""
        match self._call.action:
            case calls.Shell(subject) | calls.Fetch(subject):
                return subject
            case calls.ReadFile(path) | calls.WriteFile(path) | calls.EditFile(path):
                return f".. {path}"  # The host makes it relative.
            case calls.Patch(payloads):
                headers = re.findall(r"\*\*\* .*", "\n".join(payloads))
                return " ".join(["..", str(self._call.cwd), *headers])
        return None


def _table(table: object, *, is_global: bool = False) -> Iterator[Rule]:
    for permission, patterns in _as_table(table).items():
        yield from (
            Rule(permission, pattern, str(action), is_global) for pattern, action in _as_table(patterns).items()
        )


def _as_table(value: object) -> Json:
    return value if isinstance(value, dict) else {} if value is None else {"*": value}


def _list(value: object) -> list[dict[str, str]]:
    return value if isinstance(value, list) else []
