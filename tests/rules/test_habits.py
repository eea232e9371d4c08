import pytest

from tests.support.policies import Policies, rule

LIMIT = "[guidance]\nmax_sleep_seconds = 60\n"


@pytest.fixture
def policies(home, project):
    return Policies(home, project)


def test_a_long_sleep_is_denied_only_where_the_policy_says(policies):
    assert policies.verdict("sleep 600") == "allow"
    policies.write(user=LIMIT)
    decision = policies.decide("sleep 10m")
    assert (str(decision.verdict), decision.rule) == ("deny", "long-sleep")
    assert "600 seconds" in decision.reason and "Schedule" in decision.reason
    policies.write(user=LIMIT + rule("allow", command="sleep 10m"))
    assert policies.verdict("sleep 10m") == "allow"


def test_which_sleeps_are_long(policies, project):
    policies.write(user=LIMIT)
    (project / "poll.sh").write_text("sleep 600\n")
    long = ["sleep 60.5", "sleep 1m 1", "sleep infinity", "n=90; sleep $n", "ls && bash -c 'env /bin/sleep 1h'"]
    long += ["while true; do sleep 90; done"]
    short = ["sleep 60", "sleep 1m", "echo sleep 600", "sleep $DELAY", "timeout 5 sleep 600", "bash poll.sh"]
    short += ["docker run -d alpine sleep infinity", "sleep --help"]
    rules = {command: [one.rule for one in policies.decide(command).findings] for command in long + short}
    assert [command for command in rules if "long-sleep" in rules[command]] == long
