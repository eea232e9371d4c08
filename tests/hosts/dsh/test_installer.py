import pytest

from autopolicy.hosts.dsh import installer
from autopolicy.hosts.dsh.patch_file import load
from autopolicy.hosts.wiring.plan import Site, WiringError, apply
from tests.support.project import write_files

PATCH = ".dsh/cordis.patch.yml"


@pytest.fixture
def site(home):
    return Site(home, {})


def installed(site, files):
    """The rows of the patch file that come last, by their id."""
    write_files(site.home, files)
    apply(installer.install(site))
    path = site.home / PATCH
    return {row.get("id"): row for row in load(path, path.read_text(encoding="utf-8"))}


def test_the_agent_loop_waits_for_the_plugin_and_the_stock_presets_stay(site):
    rows = installed(site, {})
    assert rows["agent-loop"]["inject"] == ["autopolicy"]
    presets = rows["permission"]["config"]["presets"]
    assert list(presets) == ["read-only", "workspace-write", "danger-full-access", "autopolicy"]
    apply(installer.uninstall(site))
    assert list((site.home / ".dsh").iterdir()) == []


@pytest.mark.parametrize(
    "text",
    [
        "[]\n",
        "# only a comment",
        "\ufeff# mine\r\n- id: a\r\n  disabled: !!js process.platform === 'win32'\r\n",
        "  - id: a  # indented, with no line end",
        '[{"id": "a", "disabled": true}]',
        "[\n  {id: a},  # a comment\n]\n",
        "---\n- id: a\n  config:\n    text: |\n      two\n      lines\n...\n",
    ],
)
def test_uninstall_restores_every_byte(site, text):
    assert {"permission", "agent-loop"} < set(installed(site, {PATCH: text}))
    assert installer.install(site).changes == ()
    apply(installer.uninstall(site))
    assert (site.home / PATCH).read_bytes() == text.encode()


def test_rows_added_after_ours_survive_a_repair_and_an_uninstall(site):
    installed(site, {PATCH: "- id: a\n"})
    path = site.home / PATCH
    assert {"a", "b"} < set(installed(site, {PATCH: path.read_text() + "- id: b\n"}))
    apply(installer.uninstall(site))
    assert path.read_text() == "- id: a\n- id: b\n"


def test_the_users_presets_services_and_stricter_default_stay(site):
    rows = installed(
        site,
        {
            PATCH: "- {id: agent-loop, inject: [mine]}\n",
            ".dsh/profiles/web/cordis.patch.yml": (
                "- id: permission\n"
                "  config: {defaultPreset: look, presets: {look: {sandbox: read-only, approval: ask}}}"
            ),
        },
    )
    config = rows["permission"]["config"]
    assert (config["defaultPreset"], list(config["presets"])) == ("look", ["look", "autopolicy"])
    assert rows["agent-loop"]["inject"] == ["mine", "autopolicy"]
    assert "stays `look`" in installer.install(site).notes[-1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("- id: a\n\t- b", "line 2"), ("id: a", "list of rows"), ("- {id: permission, config: !!js mine}", "spell out")],
)
def test_a_file_that_cannot_take_our_rows_is_refused_with_the_cause(site, text, cause):
    with pytest.raises(WiringError, match=cause):
        installed(site, {PATCH: text})
