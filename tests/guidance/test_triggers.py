import pytest

from autopolicy import ToolCall
from autopolicy.guidance.reminder import Reminder
from autopolicy.guidance.steps import MAX_TEXT, Step
from tests.support.guidance import Agent, guarded


@pytest.mark.parametrize(
    ("phrase", "hit", "miss"),
    [
        ("deploy", "Please DEPLOY, now.", "deploying the redeploy"),
        ("run tests", "run\n  the? no: run tests!", "run the tests"),
        ("node.js", "use Node.JS", "nodejs"),
        ("部署", "请帮我部署一下", "部门的署名"),
        ("deploy", "请deploy一下", "请redeploy一下"),
        ("デプロイ", "ﾃﾞﾌﾟﾛｲして", "プロ"),
        ("배포", "배포를 해 줘", "배를 포장"),
        ("релиз", "Новый РЕЛИЗ.", "релиза"),
        ("café", "un cafe\u0301", "cafe"),
        ("straße", "STRASSE", "straßenbahn"),
        ("istanbul", "İSTANBUL", "istanbullu"),
        ("किताब", "यह किताब है", "किताबें"),
        ("نشر", "ابدأ نشر التطبيق", "منشر"),
        ("ภาษา", "ภาษาไทย", "ไทย"),
    ],
)
def test_a_keyword_matches_whole_words_in_any_script(phrase, hit, miss):
    agent = Agent(Reminder(keywords=[phrase]))
    assert (agent.prompt(hit), agent.prompt(miss)) == ([1], [])


@pytest.mark.parametrize(
    ("fields", "hit", "miss"),
    [
        ({"exact": ["go on"]}, " Go on\n", "go on, then"),
        ({"contains": ["c++"]}, "in C++20", "in c"),
        ({"regex": [r"\bPR #\d+"]}, "see PR #12", "see pr #12"),
        ({"keywords": ["one"], "contains": ["two"]}, "network", "none"),
    ],
)
def test_the_other_matchers(fields, hit, miss):
    agent = Agent(Reminder(**fields))
    assert (agent.prompt(hit), agent.prompt(miss)) == ([1], [])


def test_a_pattern_that_would_backtrack_for_ever_ends():
    assert Agent(Reminder(regex=["^(a+)+$"])).prompt("a" * 90_000 + "\ud800") == []


def test_both_ends_of_a_long_prompt_are_searched():
    agent, filler = Agent(Reminder(keywords=["first"]), Reminder(keywords=["last"])), " x" * MAX_TEXT
    assert agent.prompt(f"first{filler} last") == [1, 2]


def test_a_reminder_with_two_matching_keywords_fires_once():
    assert Agent(Reminder(keywords=["ship", "deploy"])).prompt("ship and deploy") == [1]


def test_text_that_no_user_wrote_fires_nothing():
    agent = Agent(Reminder(keywords=["deploy"]))
    assert (
        agent.prompt("<task-notification>deploy is done") == agent.prompt("<hook_context>deploy</hook_context>") == []
    )


def test_prompts_and_calls_are_told_apart():
    agent = Agent(
        Reminder(keywords=["push"]),
        Reminder(kind="call", keywords=["push"]),
        Reminder(kind="call", tools=["shell"], contains=["push"]),
        Reminder(kind="call", tools=["MCP__github__*"]),
    )
    assert agent.prompt("push") == [1]
    assert agent.call("Bash", "git push") == [2, 3]
    assert agent.call("Read", "push.py") == [2]
    assert agent.call("mcp__github__get_issue") == [4]


def test_every_text_among_a_calls_arguments_is_searched():
    step = Step("call", call=ToolCall.edit("a.py", tool="Edit"), arguments={"edits": [{"new": "import pdb"}], "n": 1})
    assert Agent(Reminder(kind="call", tools=["edit"], keywords=["pdb"])).take(step) == [1]


def test_scopes():
    scopes = [{"project": "/work/app"}, {"project": "/work/ap"}, {"session": "one"}, {"session": "two"}]
    reminders = [Reminder(keywords=["go"], **fields) for fields in (*scopes, {"enabled": False})]
    assert Agent(*reminders).prompt("go") == [1, 3]


def test_a_cooldown_counts_calls_that_do_not_match():
    agent = Agent(Reminder(kind="call", tools=["edit"], cooldown=3))
    assert agent.calls_that_fire("edit", "edit", "read", "edit") == [1, 4]


def test_a_guard_that_stays_true_backs_off_to_its_cap():
    fired = guarded(any_of=["edit"], cooldown=24).calls_that_fire(*["edit"] * 2000)
    assert fired == [1, 25, 73, 169, 361, 745, 1129, 1513, 1897]
    assert sum(call <= 1000 for call in fired) <= 7


def test_a_backoff_of_one_is_a_fixed_pace():
    assert guarded(any_of=["edit"], cooldown=3, backoff=1).calls_that_fire(*["edit"] * 10) == [1, 4, 7, 10]


def test_a_guard_that_turns_false_starts_its_backoff_again():
    calls = ["edit"] * 7 + ["read"] + ["edit"] * 7
    assert guarded(any_of=["edit"], last=1, cooldown=2).calls_that_fire(*calls) == [1, 3, 7, 9, 11, 15]


def test_a_guard_needs_all_of_its_conditions_within_its_window():
    agent = guarded(any_of=["edit"], none_of=["shell"], last=2)
    assert agent.calls_that_fire("edit", "read", "read", "shell", "edit", "edit") == [2, 6]
    assert guarded(arguments="--force", last=2).calls_that_fire("shell a", "shell a --force", "read", "read") == [2, 3]


def test_work_with_no_todo_list_is_counted_for_each_prompt():
    agent = guarded(no_todo=2)
    assert agent.calls_that_fire("edit", "read", "shell", "TodoWrite", "edit", "edit") == [3]
    agent.prompt("Something else.")
    assert agent.calls_that_fire("edit", "edit", "update_plan") == [2]


@pytest.mark.parametrize(
    ("start", "second", "fires"),
    [
        ("shell npm start &", "read a.py", True),
        ("shell nohup serve > log 2>&1 &", "shell make | tail", True),
        ("pwsh Start-Job { serve }", "read a.py", True),
        ("pwsh Start-Job { serve }", "pwsh Receive-Job 1", False),
        ("shell serve &", "shell tail serve.log", False),
        ("shell serve &", "BashOutput", False),
        ("shell serve & wait", "read a.py", False),
        ("shell a && b 2>&1; echo 'c &'", "read a.py", False),
    ],
)
def test_a_background_job_that_nothing_watches(start, second, fires):
    assert guarded(unwatched_job=2).calls_that_fire(start, second, "edit") == [3] * fires


def test_a_hosts_own_flag_starts_a_job():
    agent = guarded(unwatched_job=1)
    agent.take(Step("call", call=ToolCall.shell("serve"), arguments={"run_in_background": True}))
    assert agent.call("edit") == [1]


def test_one_that_does_not_fit_comes_at_the_next_step():
    agent = Agent(*(Reminder(kind="session-start", text=letter * 2000) for letter in "abcdef"))
    assert (agent.take(Step("session-start")), agent.prompt("hi"), agent.prompt("hi")) == ([1, 2, 3, 4], [5, 6], [])
