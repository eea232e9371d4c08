"""Our entries in a `hooks` table: how they differ from the installer's, and a copy of them for a scratch home."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeAlias

from autopolicy.doctor.findings import Section
from autopolicy.doctor.hosts.base import CannotProbe
from autopolicy.doctor.hosts.layers import Layers, table
from autopolicy.hosts.adapter import Json
from autopolicy.hosts.host_files import strings
from autopolicy.hosts.transcripts import dig
from autopolicy.hosts.wiring import jsonc
from autopolicy.hosts.wiring.hooks import hooks_of, is_ours
from autopolicy.hosts.wiring.plan import Change, Site

Group: TypeAlias = dict[str, Any]

_MEANINGS = {
    "wiring-incomplete": "Our hook is missing for {}.",
    "wiring-narrowed": "A matcher or condition keeps our hook from some events of {}.",
    "wiring-elsewhere": "Our hook for {} runs another installation of autopolicy, or one that is gone.",
    "wiring-fails-open": "If our hook for {} fails or is slow, the call runs.",
    "wiring-changed": "Our hook for {} is not as `install` writes it.",
}


def check_hooks(change: Change, gate: str, section: Section) -> None:
    """`gate` is the event that decides a tool call."""
    try:
        found, wanted = (our_groups(_parse(content)) for content in (change.before, change.after))
    except (ValueError, RecursionError):
        return section.find("wiring-changed", "Our hooks file is not valid JSON.", change.path)
    events = defaultdict(list)
    for event in wanted | found:
        for id in _differences(found.get(event, []), wanted.get(event, []), is_gate=event == gate):
            events[id].append(event)
    for id, names in events.items():
        section.find(id, _MEANINGS[id].format(", ".join(names)), change.path)
    if not events and _parse(change.before) != _parse(change.after):
        section.find("wiring-changed", "Our hooks are not laid out as `install` writes them.", change.path)
    return None


def check_rivals(layers: Layers, section: Section) -> None:
    for groups, file in layers.each("hooks", "PermissionRequest"):
        if not all(map(is_ours, hooks_of(groups))):
            section.find("hook-rival", "Another PermissionRequest hook can answer a prompt in your place.", file)


def our_groups(settings: object) -> dict[str, list[Group]]:
    """By event, a group for each of our hooks, with the matcher that it is under."""
    found = defaultdict(list)
    for event, groups in table(dig(settings, "hooks")).items():
        for group in groups if isinstance(groups, list) else ():
            for hook in filter(is_ours, hooks_of([group])):
                found[event].append({**group, "hooks": [hook]})
    return dict(found)


def rehomed_hooks(settings: object, host: str, user: Site, scratch: Site) -> Json:
    """Our hooks as they stand, but for their home argument, which says whose policy, reviewer and log they use."""
    old, new = ([str(site.home), host] for site in (user, scratch))

    def rehomed(hook: Json) -> Json:
        command, arguments = str(hook.get("command")), strings(hook.get("args"))
        if arguments[-2:] == old:
            return {**hook, "args": arguments[:-2] + new}
        if (tail := f" {shlex.join(old)}") in command:
            return {**hook, "command": command.replace(tail, f" {shlex.join(new)}")}
        raise CannotProbe("the hook names another home folder, whose files it would use")

    return {
        event: [{**group, "hooks": [rehomed(group["hooks"][0])]} for group in groups]
        for event, groups in our_groups(settings).items()
    }


def _differences(found: list[Group], wanted: list[Group], *, is_gate: bool) -> Iterator[str]:
    if not found:
        yield "wiring-incomplete"
    elif len(found) != len(wanted):
        yield "wiring-changed"
    elif found != wanted:
        hook, model = found[0]["hooks"][0], wanted[0]["hooks"][0]
        (program, guard), (our_program, our_guard) = _command(hook), _command(model)
        timeout = hook.get("timeout")
        weaker = (
            guard != our_guard
            or hook.get("onFailure") != model.get("onFailure")
            or hook.get("async")
            or (isinstance(timeout, int | float) and timeout < model["timeout"])
        )
        causes = {
            "wiring-narrowed": found[0].get("matcher") not in (None, "", "*", ".*") or "if" in hook,
            "wiring-elsewhere": program != our_program,
            "wiring-fails-open": is_gate and weaker,
        }
        yield from [id for id, holds in causes.items() if holds] or ["wiring-changed"]


def _command(hook: Json) -> tuple[list[str], str]:
    """What is run, and the shell's words that turn its failure into a block."""
    line = str(hook.get("command"))
    program, _, guard = line.partition("catch {}" if "catch {}" in line else "||")
    return [program.strip(), *strings(hook.get("args"))], guard


def _parse(content: bytes | None) -> object:
    return jsonc.parse(content.decode("utf-8-sig")).value if content else {}
