import pytest

from tests.support.policies import rule
from tests.support.reviewer_server import reviewer_server

USER, PROJECT = ".config/autopolicy/policy.toml", "app/.autopolicy.toml"
KEY = "correct-horse-battery"


@pytest.fixture(autouse=True)
def guarded(clinic):
    clinic.install("claude-code")
    (clinic.bin / "claude").unlink()  # So `--live` has only the reviewer to try.


def found(clinic, *arguments):
    return {id: file for id, file in clinic.found(*arguments).items() if id not in ("host-not-found", "live-skipped")}


def reviewer(clinic, url, extra=""):
    return str(clinic.add(USER, f'[reviewer]\nprotocol = "openai"\nurl = "{url}"\nmodel = "small"\n{extra}\n'))


@pytest.mark.parametrize(
    ("name", "text", "id"),
    [
        (USER, "[[rules]\n", "policy-broken"),
        (USER, '[reviewer]\nprotocol = "openai"\nurl = "http://a.example"\nmodel = "m"', "policy-broken"),
        (USER, rule("deny", command="git push", matches=["git pull"]), "policy-example-fails"),
        (PROJECT, rule("deny", command="git", misses=["git pull"]), "policy-example-fails"),
        (PROJECT, rule("allow", command="make deploy"), "policy-ignored"),
        ("/etc/autopolicy/policy.toml", "version = 99", "policy-broken"),
    ],
)
def test_a_fault_in_a_policy_file_is_named(clinic, name, text, id):
    path = clinic.add(name, text)
    before = clinic.files()
    assert found(clinic) == {id: str(path)}
    assert clinic.files() == before


def test_examples_are_run_and_counted(clinic):
    clinic.add(USER, rule("deny", command="git push", matches=["git push -f"], misses=["git pull"]))
    assert (found(clinic), clinic.facts("policy")) == ({}, "user policy, rules: 1, examples run: 2")


def test_a_policy_that_others_can_change_is_a_fault(clinic):
    path = clinic.add(USER, "")
    path.chmod(0o666)
    assert found(clinic) == {"permissions-loose": str(path)}


def test_live_sends_a_local_reviewer_one_request(clinic):
    with reviewer_server() as server:
        file = reviewer(clinic, server.url)
        assert (found(clinic), server.requests) == ({}, [])
        assert (found(clinic, "--live"), len(server.requests)) == ({}, 1)
        assert str(clinic.home) not in str(server.requests[0][2])
        server.text = "Looks fine to me."
        assert found(clinic, "--live") == {"reviewer-failed": file}


def test_a_key_is_used_only_under_live_and_never_shown(clinic):
    with reviewer_server() as server:
        file = reviewer(clinic, server.url, 'key_variable = "REVIEWER_KEY"')
        assert found(clinic) == {"reviewer-no-key": file}
        clinic.env["REVIEWER_KEY"] = KEY
        assert (found(clinic), server.requests) == ({}, [])
        server.status, server.body = 400, {"error": {"message": f"{KEY} has expired"}}
        output = clinic.run("--live").output
        assert [headers["Authorization"] for _, headers, _ in server.requests] == [f"Bearer {KEY}"]
        assert ("[reviewer-failed]" in output, "has expired" in output, KEY in output) == (True, True, False)
