"""`link.mjs`, in both plugins, with a child that misbehaves."""

import sys

import pytest

from tests.support.hosts import ROUTINE
from tests.support.oracles import program
from tests.support.plugin_host import plugin_host

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for Python is a shell script")
EACH_LINE = "n=0; while read -r line; do n=$((n + 1)); echo '{{\"id\":'$n',{}}}'; done"


def impatient(source):
    return source.replace("_SECONDS = 50;", "_SECONDS = 0.3;").replace("_SECONDS = 10;", "_SECONDS = 0.1;")


@pytest.mark.parametrize("name", ["dsh", "opencode"])
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "did not start"),
        ("exit 1", "crashed"),
        ("while read -r line; do :; done", "no answer came"),
        ("while read -r line; do echo hello; done", "cannot be read"),
        (EACH_LINE.format('"reply":null'), "no verdict"),
        (EACH_LINE.format('"reply":{"verdict":"deny"}'), "no verdict"),
        (EACH_LINE.format('"reply":{"verdict":"review","reason":"x"}'), "no verdict"),
        (EACH_LINE.format('"error":"out of order"'), "out of order"),
    ],
)
def test_a_failure_blocks_the_call_and_never_the_prompt(home, name, script, cause):
    python = home / "python"
    if script:
        python.write_text(f"#!/bin/sh\n{script}\n")
        python.chmod(0o755)
    edit = impatient if cause == "no answer came" else str
    with plugin_host(program("node"), name, home, home, edit=edit, python=str(python)) as host:
        assert host.say("Hello.") == ["Hello."]
        outcome = host.call(ROUTINE)
    assert (outcome["ran"], outcome["prompts"], cause in outcome["told"]) == (False, 0, True)


def test_the_child_inherits_nothing_that_a_project_could_set(home, monkeypatch):
    python = home / "python"
    python.write_text(f"#!/bin/sh\nenv > {home}/env\n")
    python.chmod(0o755)
    monkeypatch.setenv("PYTHONPATH", "/planted")
    with plugin_host(program("node"), "dsh", home, home, python=str(python)) as host:
        host.call(ROUTINE)
    assert "planted" not in (home / "env").read_text()


def test_an_event_past_the_limit_is_denied_and_the_next_is_judged(home, project):
    with plugin_host(program("node"), "dsh", home, project) as host:
        assert "32 MiB" in host.run("return host.call({ command: 'x'.repeat(32 << 20) })")["told"]
        assert host.call("echo '\ud800\0\u2028'")["told"].count("could not judge") == 0
        assert host.call(ROUTINE)["ran"]
