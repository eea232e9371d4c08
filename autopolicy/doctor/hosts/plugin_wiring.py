"""An installed plugin: how it differs from the package's, and a copy of it for a scratch home."""

from __future__ import annotations

import json
from pathlib import Path

from autopolicy.doctor.findings import Section
from autopolicy.doctor.hosts.base import CannotProbe
from autopolicy.facts.locations import state_folder
from autopolicy.hosts.wiring.plan import Change, Site, read_bytes


def check_plugin(change: Change, site: Site, section: Section) -> None:
    if change.before is None:
        section.find("wiring-incomplete", "Our plugin is missing.", change.path)
    elif b'--stdio"]' in change.before and _spelled(site.command("--stdio")) not in change.before:
        message = "Our plugin runs another installation of autopolicy, or one that is gone."
        section.find("wiring-elsewhere", message, change.path)
    else:
        section.find("plugin-changed", "Our plugin was edited, or is from another version.", change.path)


def copy_plugin(plugin: Path, copy: Path, user: Site, scratch: Site) -> None:
    """Only its home folder changes, which says whose policy, reviewer and log it uses."""
    old, new = (_spelled(site.command("--stdio")[-2:]) for site in (user, scratch))
    source = read_bytes(plugin) or b""
    if old not in source:
        raise CannotProbe("the plugin is missing, or names another home folder", plugin)
    copy.parent.mkdir(parents=True)
    old_state, new_state = (json.dumps(state_folder(str(site.home)))[:-1].encode() for site in (user, scratch))
    copy.write_bytes(source.replace(old, new).replace(old_state, new_state))


def _spelled(words: list[str]) -> bytes:
    return json.dumps(words)[1:].encode()
