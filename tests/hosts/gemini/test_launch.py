import json
import os
import subprocess
import sys
import tomllib

import pytest

from autopolicy.hosts.gemini import installer, launch
from autopolicy.hosts.wiring.plan import Site, WiringError, apply
from tests.support.oracles import ROOT
from tests.support.project import write_files

USER, PROJECT = ".gemini/settings.json", "project/.gemini/settings.json"
ENABLEMENT = ".gemini/extensions/extension-enablement.json"


@pytest.fixture
def prepare(home):
    site = Site(home, {"GEMINI_CLI_SYSTEM_SETTINGS_PATH": str(home / "system.json")})
    apply(installer.install(site))
    return lambda *arguments: launch.prepare(site, str(home / "project"), arguments)


def policies(run):
    return [argument.removeprefix("--policy=") for argument in run.arguments if argument.startswith("--policy=")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (PROJECT, '// mine\n{"hooksConfig": {"enabled": false}}', "hooksConfig.enabled"),
        (PROJECT, '{"hooksConfig": {"enabled": null}}', "hooksConfig.enabled"),
        (PROJECT, '{"hooksConfig": {"enabled": "$ON"}}', "hooksConfig.enabled"),
        (PROJECT, '{"hooksConfig": 0}', "hooksConfig to something other"),
        (USER, '{"hooksConfig": {"disabled": ["autopolicy"]}}', "hooksConfig.disabled"),
        (USER, '{"security": {"allowedExtensions": ["github"]}}', "allowedExtensions"),
        ("system.json", '{"admin": {"extensions": {"enabled": false}}}', "admin.extensions.enabled"),
        (ENABLEMENT, '{"autopolicy": {"overrides": ["/*", "!/*/project/*"]}}', "disabled here"),
        (".gemini/extensions/autopolicy/hooks/hooks.json", '{"hooks": {}}', "out of date"),
        (PROJECT, "{", "not valid JSON"),
    ],
)
def test_no_policy_is_passed_where_a_file_turns_the_hook_off(prepare, home, name, text, cause):
    write_files(home, {name: text})
    with pytest.raises(WiringError, match=cause):
        prepare()


@pytest.mark.parametrize(
    "line", ["--acp", "--experimentalAcp", "-e none", "--extensions=other", "-ye other", "--e other", "-w", "-e2"]
)
def test_no_policy_is_passed_where_an_argument_turns_the_hook_off(prepare, line):
    with pytest.raises(WiringError, match="the hook would not run"):
        prepare(*line.split())


def test_settings_that_leave_the_hook_on_are_no_obstacle(prepare, home):
    overrides = {"autopolicy": {"overrides": ["!/*", "/*/project/*", "!/elsewhere/*"]}}
    write_files(home, {USER: '{"hooksConfig": {"enabled": true}}', ENABLEMENT: json.dumps(overrides)})
    assert prepare("-e", "other,autopolicy", "--", "-w").arguments[-2:] == ["--", "-w"]


def test_the_user_s_own_policies_are_still_loaded(prepare, home):
    assert policies(prepare())[:-1] == [str(home / ".gemini/policies")]
    assert policies(prepare("--policy=mine.toml"))[:-1] == ["mine.toml"]
    write_files(home, {USER: '{"policyPaths": ["~/rules"]}', PROJECT: '{"policyPaths": ["from-the-project"]}'})
    assert policies(prepare())[:-1] == [f"{home}/rules"]


def test_other_extensions_strict_rules_come_before_our_allow(prepare, home):
    deny = 'toolName = "x"\nargsPattern = \'\\d"\'\ntoolAnnotations = { a = true }\ndecision = "deny"\npriority = 9'
    rules = f'[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 1\n[[rule]]\n{deny}\n'
    write_files(home, {".gemini/extensions/other/policies/rules.toml": rules})
    [change] = prepare().plan.changes
    strict, allow = tomllib.loads(change.after.decode())["rule"]
    assert strict == {**tomllib.loads(deny), "priority": 0}
    assert (allow["decision"], allow["priority"], "plan" in allow["modes"]) == ("allow", 0, False)
    assert not change.path.is_relative_to(home / ".gemini")


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for Gemini CLI is a shell script")
def test_the_command_starts_the_host_with_its_arguments(prepare, home):
    write_files(home, {"bin/gemini": '#!/bin/sh\necho "$GEMINI_CLI_HOME" "$@"\nexit 7\n'})
    (home / "bin/gemini").chmod(0o755)
    argv = [sys.executable, "-c", "from autopolicy.cli import main; main()", "launch", "gemini", "--", "-p", "go"]
    environment = {"HOME": str(home), "PATH": str(home / "bin"), "PYTHONPATH": str(ROOT)}  # the copy that was wired in
    done = subprocess.run(argv, env=environment, cwd=home, capture_output=True)
    *words, ours = done.stdout.decode().split()
    assert (done.returncode, words) == (7, [str(home), "-p", "go", f"--policy={home}/.gemini/policies"])
    assert os.path.isfile(ours.removeprefix("--policy="))
