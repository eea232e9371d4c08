"""The skills that a host gets on Windows. Their folders bear our name, and an install replaces any edit."""

from __future__ import annotations

from pathlib import Path

from autopolicy import guidance
from autopolicy.hosts.wiring.plan import Change, Plan, Site
from autopolicy.rules.policy import PolicyFiles

# For each host: the variable that moves a folder, that folder in the user's home, and the way from it to the skills.
_FOLDERS = {
    "claude-code": ("CLAUDE_CONFIG_DIR", ".claude", "skills"),
    "codex": ("CODEX_HOME", ".codex", "skills"),
    "dsh": ("DSH_HOME", ".dsh", "skills"),
    "gemini": ("GEMINI_CLI_HOME", "", ".gemini/skills"),
    "opencode": ("XDG_CONFIG_HOME", ".config", "opencode/skills"),
}


def with_skills(plan: Plan, host: str, site: Site) -> Plan:
    """Takes them away again once the user's policy has switched them off."""
    if not site.windows:
        return plan
    home = site.home.as_posix()
    return _joined(plan, host, site, PolicyFiles(home, home).current().guidance.windows_skills)


def without_skills(plan: Plan, host: str, site: Site) -> Plan:
    return _joined(plan, host, site, wanted=False) if site.windows else plan


def _joined(plan: Plan, host: str, site: Site, wanted: bool) -> Plan:
    variable, default, below = _FOLDERS[host]
    folder = site.folder(variable, default) / below
    changes = [
        Change.to(folder / source.stem / "SKILL.md", source.read_bytes() if wanted else None)
        for source in sorted(Path(guidance.__file__).with_name("skills").glob("*.md"))
    ]
    own_folders = [change.path.parent for change in changes]
    return Plan.of([*plan.changes, *changes], plan.notes, [*own_folders, *plan.own_folders])
