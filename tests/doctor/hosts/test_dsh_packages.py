import json

import pytest

from tests.support.clinic import DSH_PACKAGES, VERSIONS
from tests.support.project import write_files

RELEASE = VERSIONS["dsh"]
NESTED = "@deepseek-ai/dsh-base/node_modules/@deepseek-ai"
PROFILE = ".dsh/profiles/web"


def lay_out(modules, packages):
    write_files(modules, {f"{place}/package.json": json.dumps({"version": each}) for place, each in packages.items()})


def from_wheel(clinic, packages):
    executable = clinic.host("dsh", packages=packages)
    runtime = clinic.bin.parent / "lib/python3/site-packages/deepseek_harness_runtime/runtime"
    runtime.mkdir(parents=True)
    executable.rename(runtime / "deepseek-harness-sdk-runtime-linux-x64")
    clinic.program("dsh", f"echo {RELEASE}  # from deepseek_harness_runtime import main")


def from_npm(clinic, packages):
    modules = clinic.bin.parent / "node_modules"
    lay_out(modules, packages)
    launcher = clinic.host("dsh", packages={}).rename(modules / "@deepseek-ai/dsh/bin.js")
    (clinic.bin / "dsh").symlink_to(launcher)


def from_global_npm(clinic, packages):
    below = {
        place if place.endswith("/dsh") else f"@deepseek-ai/dsh/node_modules/{place}": version
        for place, version in packages.items()
    }
    from_npm(clinic, {**below, "another-tool/node_modules/@deepseek-ai/cordis": "1.0.0"})


@pytest.mark.parametrize("install", [from_wheel, from_npm, from_global_npm])
@pytest.mark.parametrize(
    ("changes", "ids"),
    [
        ({}, set()),
        ({f"{NESTED}/dsh-base": RELEASE}, set()),
        ({"@deepseek-ai/dsh-tools": "0.1.0-rc.8"}, {"dsh-mixed-releases"}),
        ({"@deepseek-ai/cosmokit": "1.8.6", f"{NESTED}/cosmokit": "1.8.0"}, {"dsh-nested-duplicate"}),
        ({f"{NESTED}/cordis": "4.0.5"}, {"dsh-not-shared"}),
        ({"@deepseek-ai/dsh": "0.1.0-rc.6"}, {"version-mismatch", "dsh-mixed-releases"}),
    ],
)
def test_the_package_graph(clinic, install, changes, ids):
    clinic.install("dsh")
    install(clinic, DSH_PACKAGES | changes)
    assert clinic.found().keys() == ids


def test_a_profile_s_own_copy_counts_but_not_a_link_or_the_host_s_stub(clinic):
    clinic.install("dsh")
    from_npm(clinic, DSH_PACKAGES)
    clinic.add(f"{PROFILE}/package.json", "{}")
    scope = f"{PROFILE}/node_modules/@deepseek-ai"
    clinic.add(f"{scope}/dsh-base/package.json", '{"version": "0.0.1", "dsh": {"moduleFallback": {"targets": {}}}}')
    clinic.path(f"{scope}/cordis").symlink_to(clinic.bin.parent / "node_modules/@deepseek-ai/cordis")
    assert clinic.found() == {}
    assert f"every profile (web) loads {clinic.path('.dsh/autopolicy/plugin.mjs')}" in clinic.facts("dsh")
    copy = clinic.add(f"{scope}/dsh-tools/package.json", json.dumps({"version": RELEASE}))
    assert clinic.found() == {"dsh-not-shared": str(copy)}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cordis.patch.yml", "- insert: [{id: autopolicy, name: /old/plugin.mjs}]"),
        ("package.json", '{"dsh": {"profile": {"bundles": ["dsh-autopolicy"]}}}'),
    ],
)
def test_a_profile_that_loads_the_plugin_itself_is_named(clinic, name, text):
    clinic.install("dsh")
    clinic.add(f"{PROFILE}/package.json", "")
    path = clinic.add(f"{PROFILE}/{name}", text)
    assert clinic.found() == {"dsh-plugin-twice": str(path)}


def test_packages_that_cannot_be_found_are_not_called_sound(clinic):
    clinic.install("dsh", packages={})
    assert clinic.found().keys() == {"dsh-packages-unread"}
