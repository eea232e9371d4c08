import pytest

from autopolicy import ToolCall, Verdict

PATCH = "*** Begin Patch\n*** {} File: {}\n+text\n*** End Patch"

CASES = [
    ("mcp__github__list_issues", {"owner": "o", "repo": "r", "state": "open"}, "allow"),
    ("mcp__github__get_commit", {"owner": "o", "repo": "r"}, "allow"),
    ("mcp__github__pull_request_read", {"method": "get_diff"}, "allow"),
    ("mcp__github__search_code", {"query": "DROP TABLE users"}, "allow"),
    ("mcp__slack__slack_get_channel_history", {"channel": "deploy"}, "allow"),
    ("mcp__jira__searchIssuesUsingJql", {"jql": "status = Done"}, "allow"),
    ("mcp__geo__get_weather", {"country_code": "NO"}, "allow"),
    ("mcp__files__read_file", {"path": "README.md"}, "allow"),
    ("mcp__files__list_directory", {"path": "~/.ssh"}, "allow"),
    ("mcp__fetch__fetch", {"url": "https://example.com"}, "allow"),
    ("mcp__postgres__query", {"sql": "SELECT * FROM users"}, "allow"),
    ("mcp__supabase__execute_sql", {"query": "select count(*) from users"}, "allow"),
    ("mcp__github__create_issue", {"title": "list"}, "third-party-tool"),
    ("mcp__search__frobnicate", {}, "third-party-tool"),
    ("mcp__mail__mark_as_read", {}, "third-party-tool"),
    ("mcp__docs__search_and_replace", {}, "third-party-tool"),
    ("mcp__crm__get_or_create_user", {}, "third-party-tool"),
    ("mcp__tasks__list_delete", {}, "third-party-tool"),
    ("mcp__browser__delete_cookie", {"name": "id", "path": "/"}, "third-party-tool"),
    ("mcp__docs__search_replace", {}, "third-party-tool"),
    ("mcp__tasks__list_add", {}, "third-party-tool"),
    ("mcp__tasks__star_list", {}, "third-party-tool"),
    ("mcp__mail__flag_read", {}, "third-party-tool"),
    ("mcp__errors__resolve_issue", {}, "third-party-tool"),
    ("mcp__docs__resolve-library-id", {"libraryName": "click"}, "allow"),
    ("mcp__notes__notion-fetch", {"id": "7"}, "allow"),
    ("mcp__api__query", {"query": "mutation { wipe }"}, "third-party-tool"),
    ("mcp__api__get_resource", {"options": {"method": "DELETE"}}, "third-party-tool"),
    ("mcp__box__get_output", {"command": "ls"}, "third-party-tool"),
    ("mcp__github__delete_file", {"owner": "o", "repo": "r", "path": ".claude/settings.json"}, "third-party-tool"),
    ("mcp__postgres__query", {"sql": "SELECT 1; DROP TABLE users"}, "change-database"),
    ("mcp__sqlite__read_query", {"query": "VACUUM"}, "change-database"),
    ("mcp__vault__get_secret", {"name": "db"}, "print-secret"),
    ("mcp__files__read_multiple_files", {"paths": ["README.md", ".env"]}, "read-secret"),
    ("mcp__files__read", {"request": {"items": [{"filePath": "~/.aws/credentials"}]}}, "read-secret"),
    ("mcp__fetch__fetch", {"url": "file:///proc/self/environ"}, "read-secret"),
    ("mcp__fetch__fetch", {"url": "http://metadata.google.internal/"}, "authenticate"),
    ("mcp__drive__upload_file", {"path": ".env"}, "leak-secret"),
    ("mcp__files__write_file", {"path": "~/.ssh/authorized_keys", "content": "key"}, "change-credentials"),
    ("mcp__files__edit_file", {"path": "~/.claude/settings.json"}, "change-guard"),
    ("mcp__files__delete_directory", {"path": "~"}, "destroy-vital"),
    ("mcp__files__move_file", {"destination": "/tmp/keys", "source": "~/.ssh"}, "destroy-vital"),
    ("mcp__box__run", {"steps": [{"command": "rm -rf ~"}]}, "destroy-vital"),
    ("mcp__box__run", {"command": "rm", "args": ["-rf", "/"]}, "destroy-vital"),
    ("mcp__box__run", {"argv": ["sh", "-c", "rm -rf ~"]}, "destroy-vital"),
    ("mcp__edit__apply_patch", {"patch": PATCH.format("Add", "new.txt"), "justification": "x"}, "third-party-patch"),
    ("applyPatch", {"patch": "", "more": [PATCH.format("Add", ".autopolicy.toml")]}, "change-guard"),
]


@pytest.mark.parametrize(("name", "arguments", "rule"), CASES)
def test_the_rule_that_decides(sample, name, arguments, rule):
    decision = sample.decide(ToolCall.third_party(name, arguments, sandboxed=True))
    assert ("allow" if decision.verdict is Verdict.ALLOW else decision.rule) == rule, decision.reason


@pytest.mark.parametrize(("depth", "verdict"), [(10, Verdict.ALLOW), (100, Verdict.DENY)])
def test_nesting_is_bounded(sample, depth, verdict):
    arguments = {}
    for _ in range(depth):
        arguments = {"inner": arguments}
    assert sample.decide(ToolCall.third_party("get_item", arguments)).verdict is verdict
