import pytest

from autopolicy import Engine, ToolCall
from autopolicy.call import Shell
from tests.support.fake_facts import FakeFacts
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
    long += ["while true; do sleep 90; done", "sleep $((5 * 60))"]
    short = ["sleep 60", "sleep 1m", "echo sleep 600", "sleep $DELAY", "timeout 5 sleep 600", "bash poll.sh"]
    short += ["docker run -d alpine sleep infinity", "sleep --help"]
    rules = {command: [one.rule for one in policies.decide(command).findings] for command in long + short}
    assert [command for command in rules if "long-sleep" in rules[command]] == long


def test_which_powershell_sleeps_are_long(policies):
    policies.write(user=LIMIT)
    long = ["Start-Sleep 61", "sleep -s 90", "start-sleep -ms 61000", "$n = 90; Start-Sleep -Seconds $n"]
    long += ["Start-Sleep -Duration 0:02:00", "1..3 | % { Start-Sleep 90 }"]
    short = ["Start-Sleep 60", "Start-Sleep -Milliseconds 600", "'Start-Sleep 600'", "Start-Sleep -Duration 0:00:59"]
    rules = {command: policies.decide(ToolCall.shell(command, "pwsh")).rule for command in long + short}
    assert rules == dict.fromkeys(long, "long-sleep") | dict.fromkeys(short, "routine")


def on_windows(command, files=(), program="", shell="pwsh"):
    home, environment = "C:/Users/dev", {"PATH": "C:\\Windows;C:\\Tools\\"}
    facts = FakeFacts(files, home=home, temp="C:/Temp", windows=True, environment=environment)
    return Engine(f"{home}/project", facts=facts).decide(ToolCall(Shell(command, shell, program=program)))


@pytest.mark.parametrize(
    "command",
    [
        "'{}' > config.json",
        "'a: 1' >> ci.YML",
        "@{a = 1} | ConvertTo-Json | Out-File config.json",
        "Set-Content -Path app.toml -Value 'a = 1'",
        "$file = 'ci.yaml'; ac $file 'a: 1'",
    ],
)
def test_5_1_may_not_write_a_utf8_format_with_no_encoding(command):
    decision = on_windows(command)
    assert (str(decision.verdict), decision.rule) == ("deny", "implicit-encoding") and "WriteAllText" in decision.reason
    for seven in ("C:/Tools/pwsh.exe", "C:/Program Files/PowerShell/7/pwsh.exe"):
        assert on_windows(command, {seven: ""}).rule == "routine"


@pytest.mark.parametrize(
    "command",
    [
        "Set-Content config.json '{}' -Enc UTF8",
        "'{}' | Out-File config.json utf8",
        "$PSDefaultParameterValues['*:Encoding'] = 'utf8'; '{}' > config.json",
        "$text = '{}'; [IO.File]::WriteAllText(\"$PWD\\config.json\", $text)",
        "$text = 'a: 1'; [IO.File]::AppendAllText(\"$PWD\\ci.yml\", $text)",
        "Get-Content config.json > notes.txt",
        "Copy-Item a.json b.json",
        "pwsh -c \"'{}' > config.json\"",
        'cmd /c "echo {} > config.json"',
    ],
)
def test_explicit_encodings_reads_and_other_shells_pass(command):
    assert on_windows(command).rule == "routine"


def test_a_shell_that_is_named_decides_the_edition(policies):
    seven, write = {"C:/Tools/pwsh.exe": ""}, "Set-Content config.json 1"
    assert on_windows(write, seven, program="C:\\Windows\\PowerShell.exe").rule == "implicit-encoding"
    assert on_windows(write, program="pwsh").rule == "routine"
    assert policies.verdict(ToolCall.shell(write, "pwsh")) == "allow"
    assert policies.decide(f"powershell.exe -Command '{write}'").rule == "implicit-encoding"
    policies.write(user="[guidance]\nencoding_denials = false\n")
    assert policies.verdict(f"powershell.exe -Command '{write}'") == "allow"
