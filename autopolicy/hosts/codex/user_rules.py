"""The user's own rules for Codex: `allow` runs a command outside the sandbox unasked, and `prompt` must reach them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from autopolicy.hosts.host_files import files_in, may_cover, read_json, read_text, strings, upwards
from autopolicy.hosts.transcripts import dig

SYSTEM_FOLDER = "/etc/codex"
# A script that Codex cannot split into commands is matched as the shell's own argv.
_SHELL_ARGV = "/usr/local/bin/bash /opt/homebrew/bin/zsh -lc -c pwsh.exe powershell.exe -NoProfile -Command"


class Rule(NamedTuple):
    decision: str | None  # None if it is computed
    pattern: tuple[list[str], ...] = ()  # the alternatives for each word


def config_folders(folder: str, env: Mapping[str, str]) -> list[str]:
    user = env.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    return list(dict.fromkeys([user, SYSTEM_FOLDER, *(os.path.join(above, ".codex") for above in upwards(folder))]))


def may_decide(decision: str, command: str, folders: list[str]) -> bool:
    """Whether a rule with this decision could match `command`."""
    argv = f"{_SHELL_ARGV} {command}"
    return any(
        rule.decision in (decision, None) and all(any(may_cover(w, argv) for w in words) for words in rule.pattern)
        for folder in folders
        for path in files_in(os.path.join(folder, "rules"), ".rules")
        for rule in read_rules(path)
    ) or (decision == "prompt" and "prefix_rules" in read_text(f"{SYSTEM_FOLDER}/requirements.toml"))


def other_hook_may_answer(folders: list[str]) -> bool:
    """Whether a PermissionRequest hook besides ours could answer a prompt in the user's place."""
    from autopolicy.hosts.wiring.hooks import hooks_of, is_ours  # slow to import, and seldom needed

    try:
        events = [dig(read_json(f"{folder}/hooks.json"), "hooks", "PermissionRequest") for folder in folders]
    except ValueError:
        return True
    inline = any(re.search(r"\bPermissionRequest\b", read_text(f"{folder}/config.toml")) for folder in folders)
    return inline or not all(is_ours(hook) for groups in events for hook in hooks_of(groups))


def read_rules(path: str) -> list[Rule]:
    return _rules(read_text(path))


@lru_cache(maxsize=16)
def _rules(starlark: str) -> list[Rule]:
    """Starlark's syntax is a subset of Python's. A rule that is not written out literally may match anything."""
    import ast

    try:
        nodes = list(ast.walk(ast.parse(starlark)))
    except (SyntaxError, ValueError, RecursionError):
        return [Rule(None)]
    rules = []
    for node in nodes:
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "prefix_rule":
            given = dict(zip(("pattern", "decision"), node.args, strict=False))
            given |= {keyword.arg or "decision": keyword.value for keyword in node.keywords}
            try:
                decision = ast.literal_eval(given["decision"]) if "decision" in given else "allow"
                rules.append(Rule(decision, tuple(map(strings, ast.literal_eval(given["pattern"])))))
            except (ValueError, KeyError, TypeError):
                rules.append(Rule(None))
    return rules
