import pytest

from autopolicy.hosts.opencode import installer
from autopolicy.hosts.wiring import jsonc
from autopolicy.hosts.wiring.plan import Site, WiringError, apply
from tests.support.project import write_files


@pytest.fixture
def site(home):
    return Site(home, {})


def installed(site, text, name="opencode.json"):
    write_files(site.home / ".config/opencode", {name: text})
    apply(installer.install(site))
    return jsonc.parse((site.home / ".config/opencode" / name).read_text(encoding="utf-8-sig")).value


@pytest.mark.parametrize("name", ["config.json", "opencode.json", "opencode.jsonc"])
@pytest.mark.parametrize(
    "text",
    [
        '{"model": "a/b"}',
        '\ufeff{\r\n  // mine\r\n  "permission": {"bash": {"rm *": "deny"},},\r\n}\r\n',
        '{\n\t"agent": {"plan": {"permission": {"bash": "ask"}}}\n}',
    ],
)
def test_the_prompts_are_in_the_settings_and_uninstall_restores_every_byte(site, name, text):
    assert list(installed(site, text, name)["permission"].items())[:2] == [("bash**", "ask"), ("edit**", "ask")]
    assert installer.install(site).changes == ()
    apply(installer.uninstall(site))
    folder = site.home / ".config/opencode"
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {name: text.encode()}


def test_the_read_only_agents_still_cannot_edit(site):
    agents = installed(site, "{}")["agent"]
    assert agents["plan"]["permission"]["edit**"]["*"] == agents["explore"]["permission"]["edit**"] == "deny"


def test_what_the_user_has_switched_off_is_not_turned_into_a_prompt(site):
    assert installed(site, '{"tools": {"bash": false, "write": false}}')["permission"] == {"webfetch**": "ask"}


def test_one_word_for_every_permission_stays(site):
    assert installed(site, '{"permission": "deny"}') == {"permission": "deny"}


def test_malformed_settings_are_refused_with_the_line(site):
    with pytest.raises(WiringError, match="line 2"):
        installed(site, '{\n"model": }')
