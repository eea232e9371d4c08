"""Hook commands, and the `hooks` table that Claude Code, Codex and Gemini CLI all lay out the same way."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping

from autopolicy.hosts.adapter import Json
from autopolicy.hosts.transcripts import dig
from autopolicy.hosts.wiring.json_file import JsonFile
from autopolicy.hosts.wiring.plan import Site

HOST_TIMEOUT = 60  # seconds; the client gives up before this
_CLIENT = re.compile(r"autopolicy[/\\]+hosts[/\\]+client\.py")


def shell_command(site: Site, host: str, *, gate: bool) -> str:
    """The hook as a line for the host's shell, which gives every failure one exit status.

    Hosts run the call after any status but 2, and erase the user's prompt after 2, which is also what Python exits with
    when the client is missing. So a `gate` fails with 2, and any other hook with 1.
    """
    status = 2 if gate else 1
    message = f"autopolicy is missing or failed. The user can repair it with: autopolicy install {host}"
    if site.windows:
        words = " ".join("'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'" for word in site.command(host))
        failure = f"[Console]::Error.WriteLine('{message}'); exit {status}"
        return f"$LASTEXITCODE = 1; try {{ & {words} }} catch {{}}; if ($LASTEXITCODE -ne 0) {{ {failure} }}"
    # The second shell is there for fish, which has `||` but no braces.
    return f"{shlex.join(site.command(host))} || /bin/sh -c 'echo {message} >&2; exit {status}'"


def is_ours(hook: object) -> bool:
    return bool(_CLIENT.search(f"{dig(hook, 'command')} {dig(hook, 'args')}"))


def hooks_of(groups: object) -> list[object]:
    return [hook for group in _list(groups) for hook in _list(dig(group, "hooks"))]


def set_hooks(file: JsonFile, hooks: Mapping[str, Json], *, keep_positions: bool = False) -> None:
    """Makes `hooks`, by event, our only ones in the file. Each is a group of its own, so it covers every tool.

    With `keep_positions`, a group that others follow is emptied and not removed.
    """
    events = file.get(["hooks"])
    for event in dict.fromkeys([*(events if isinstance(events, dict) else ()), *hooks]):
        wanted = {"hooks": [hooks[event]]} if event in hooks else None
        groups = file.items(["hooks", event]) if wanted else _list(file.get(["hooks", event]))
        ours = [index for index, group in enumerate(groups) if _is_our_group(group, keep_positions)]
        kept = ours[0] if wanted and ours else None
        for group, index in reversed(list(_our_places(groups))):
            if group == kept:
                continue
            if keep_positions and group in ours and group < len(file.items(["hooks", event])) - 1:
                file.set(["hooks", event, group], {"hooks": []})
            elif len(file.items(["hooks", event, group, "hooks"])) == 1:
                file.remove(["hooks", event, group])
            else:
                file.remove(["hooks", event, group, "hooks", index])
        if kept is not None:
            file.set(["hooks", event, _position(file, event, keep_positions)], wanted)
        elif wanted:
            file.append(["hooks", event], wanted)


def _position(file: JsonFile, event: str, keep_positions: bool) -> int:
    groups = file.items(["hooks", event])
    return next(index for index, group in enumerate(groups) if _is_our_group(group, keep_positions))


def _is_our_group(group: object, or_placeholder: bool) -> bool:
    hooks = _list(dig(group, "hooks"))
    return (len(hooks) == 1 and is_ours(hooks[0])) or (or_placeholder and group == {"hooks": []})


def _our_places(groups: list[object]) -> Iterator[tuple[int, int]]:
    for position, group in enumerate(groups):
        yield from ((position, index) for index, hook in enumerate(_list(dig(group, "hooks"))) if is_ours(hook))


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else []
