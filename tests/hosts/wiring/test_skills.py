import pytest

from autopolicy.hosts import HOSTS
from autopolicy.hosts.wiring.plan import Plan, Site, apply
from autopolicy.hosts.wiring.skills import with_skills, without_skills
from tests.support.project import write_files

NOTHING = Plan(())


@pytest.mark.parametrize("host", HOSTS)
def test_on_windows_two_skills_come_and_go(home, host):
    site = Site(home, {}, windows=True)
    apply(with_skills(NOTHING, host, site))
    skills = list(home.rglob("skills/*/SKILL.md"))
    assert [skill.read_text().startswith(f"---\nname: {skill.parent.name}\n") for skill in skills] == [True, True]
    assert not with_skills(NOTHING, host, site).changes
    apply(without_skills(NOTHING, host, site))
    assert not list(home.rglob("autopolicy-windows-*"))


def test_none_are_installed_elsewhere_or_when_switched_off(home):
    assert not with_skills(NOTHING, "codex", Site(home, {}, windows=False)).changes
    site = Site(home, {}, windows=True)
    apply(with_skills(NOTHING, "codex", site))
    write_files(home, {".config/autopolicy/policy.toml": "[guidance]\nwindows_skills = false\n"})
    apply(with_skills(NOTHING, "codex", site))
    assert not list(home.rglob("SKILL.md"))
