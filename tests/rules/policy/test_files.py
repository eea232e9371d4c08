import json
import os
import subprocess
import sys

import pytest

from autopolicy.rules.policy import PolicyFiles, Reviewer, watch
from tests.support.policies import rule

REVIEWER = '[reviewer]\nprotocol = "openai"\nurl = "https://api.example.com/v1"\nmodel = "small"\n'
LOOSENING = 'roots = ["../library"]\n' + rule("allow", command="acme sync") + '[programs.lister]\noperands = "read"\n'


def test_no_files_make_an_empty_policy_and_leave_no_trace(policies, home):
    policy = policies.files.current()
    assert (policy.broken, policy.roots, policy.programs, policy.reviewer, policy.rules) == (None, (), {}, None, ())
    assert os.listdir(home) == ["project"]


@pytest.mark.parametrize("tick", [0, 10**12], ids=["old file", "fresh file"])
def test_the_object_changes_only_with_the_bytes(policies, monkeypatch, tick):
    monkeypatch.setattr(watch, "_CLOCK_TICK_NS", tick)
    first = policies.write(user=rule("deny", command="aaa"))
    assert policies.files.current() is first
    assert policies.write(user=rule("deny", command="aaa")) is first

    path = policies.paths["user"]
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text(rule("deny", command="bbb"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert policies.verdict("bbb") == "deny"
    path.unlink()
    assert policies.files.current().rules == ()


def test_an_edit_within_one_tick_of_the_clock_is_seen(policies, monkeypatch):
    policies.write(user=rule("deny", command="aaa"))
    path = str(policies.paths["user"])
    frozen, lstat = os.lstat(path), os.lstat
    monkeypatch.setattr(os, "lstat", lambda name, **keys: frozen if name == path else lstat(name, **keys))
    assert policies.write(user=rule("deny", command="bbb")).rules[0].table["command"] == ["bbb"]


@pytest.mark.parametrize("content", [rule("deny", command="aaa") + REVIEWER, "broken = ["])
def test_a_cold_process_imports_no_validator_for_known_bytes(policies, home, workspace, content):
    expected = policies.write(user=content)
    code = (
        "import sys; from autopolicy.rules.policy import PolicyFiles; policy = PolicyFiles(*sys.argv[1:]).current();"
        "print(len(policy.rules), policy.broken, sorted({'pydantic', 'tomllib'} & set(sys.modules)))"
    )
    output = subprocess.check_output([sys.executable, "-c", code, workspace, home], text=True)
    assert output == f"{len(expected.rules)} {expected.broken} []\n"


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"version": 1}', '{"version": 2, "document": {}}'])
def test_a_damaged_cache_is_rebuilt(policies, home, workspace, damage):
    policies.write(user=rule("deny", command="aaa"))
    [entry] = home.glob(".local/state/autopolicy/policy-cache/*")
    entry.write_text(damage)
    assert len(PolicyFiles(str(workspace), str(home)).current().rules) == 1


def test_the_cache_is_private_and_bounded(policies, home):
    for number in range(70):
        policies.write(user=f"# {number}")
    state = home / ".local/state/autopolicy"
    assert len(os.listdir(state / "policy-cache")) == 64
    assert state.stat().st_mode & 0o77 == 0


def test_it_works_where_the_cache_cannot_be_written(policies, home):
    (home / ".local").write_text("a file, which stops even root")
    assert policies.write(user=rule("deny", command="aaa")).broken is None
    assert policies.verdict("aaa") == "deny"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "not a regular file"),
        (lambda path: path.symlink_to("gone"), "cannot be read"),
        (lambda path: path.symlink_to(path), "cannot be read"),
        (lambda path: path.write_text("#" * (2 << 20)), "larger than 1 MiB"),
    ],
)
def test_a_file_that_cannot_be_read_is_broken(policies, make, cause):
    make(policies.paths["project"])
    assert cause in policies.files.current().broken


def test_a_linked_file_is_followed(policies, home):
    (home / "dotfile.toml").write_text(rule("deny", command="aaa"))
    policies.paths["project"].symlink_to(home / "dotfile.toml")
    assert policies.verdict("aaa") == "deny"
    (home / "dotfile.toml").write_text("")
    assert policies.verdict("aaa") == "review"


def test_a_named_user_file_must_exist(home, workspace):
    files = PolicyFiles(str(workspace), str(home), user_file=str(home / "trial.toml"))
    assert "no such file" in files.current().broken
    (home / "trial.toml").write_text(rule("deny", command="aaa"))
    assert (files.current().broken, len(files.current().rules)) == (None, 1)


def test_a_broken_file_allows_nothing_and_softens_nothing(policies):
    policy = policies.write(system=rule("deny", command="aaa") + rule("allow", command="bbb"), user="rules = 1")
    assert policy.broken.startswith(f"{policies.paths['user']}: rules: ")
    assert [policies.verdict(command) for command in ("ls", "bbb", "aaa", "rm -rf ~")] == ["ask", "ask", "deny", "deny"]


def test_a_project_loosens_only_while_its_exact_bytes_are_pinned(policies, home):
    content = LOOSENING + rule("deny", command="aaa")
    commands = ("acme sync", "lister notes.txt", "touch ../library/new", "aaa")
    [note] = policies.write(project=content).notes
    assert "allow rules and roots and programs are ignored" in note
    assert [policies.verdict(command) for command in commands] == ["review", "review", "review", "deny"]

    policies.trust()
    assert [policies.verdict(command) for command in commands] == ["allow", "allow", "allow", "deny"]
    assert (policies.files.current().roots, policies.files.current().notes) == ((f"{home}/library",), ())

    policies.write(project=content + "\n")
    assert policies.verdict("acme sync") == "review"
    policies.write(project=content)
    assert policies.verdict("acme sync") == "allow"
    assert policies.files.distrust()
    assert policies.verdict("acme sync") == "review"


def test_a_pin_is_for_one_project(policies, home):
    policies.write(project=LOOSENING)
    policies.trust()
    (home / "copy").mkdir()
    (home / "copy/.autopolicy.toml").write_text(LOOSENING)
    assert PolicyFiles(str(home / "copy"), str(home)).current().roots == ()


def test_a_newer_pin_is_refused_and_left_alone(policies, home):
    policies.write(project=LOOSENING)
    policies.trust()
    [pin] = home.glob(".config/autopolicy/trusted/*")
    pin.write_text(newer := json.dumps({**json.loads(pin.read_text()), "version": 2}))
    assert "newer autopolicy" in policies.files.current().broken
    with pytest.raises(ValueError, match="newer autopolicy"):
        policies.trust()
    assert pin.read_text() == newer


def test_the_reviewer_is_the_systems_or_the_users_and_never_a_projects(policies):
    policies.write(project=REVIEWER)
    policies.trust()
    assert policies.files.current().reviewer is None
    assert "[reviewer] is ignored" in policies.files.current().notes[0]
    assert policies.write(user=REVIEWER).reviewer == Reviewer("openai", "https://api.example.com/v1", "small")
    assert policies.write(system=REVIEWER.replace("small", "ours") + "timeout_seconds = 5").reviewer[2:] == (
        "ours",
        None,
        5,
    )


@pytest.mark.parametrize("root", ["~", "/", "..", "link"])
def test_a_root_cannot_be_all_of_home(policies, home, workspace, root):
    (workspace / "link").symlink_to(home)
    policy = policies.write(user=f'roots = ["{root}"]')
    assert "roots" in policy.broken
    assert policy.roots == ()


def test_a_path_that_the_locale_cannot_spell_still_matches(policies, workspace):
    policies.write(user='roots = ["~/é"]\n' + rule("deny", path="données/"))
    code = r"import autopolicy as a; print(a.Engine('.').decide(a.ToolCall.read('donn\xe9es/a')).verdict)"
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0"}
    assert subprocess.check_output([sys.executable, "-c", code], cwd=workspace, env=environment) == b"deny\n"
