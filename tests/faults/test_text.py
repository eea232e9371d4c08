import os

import pytest

from autopolicy import ToolCall, Verdict
from tests.support.hook_client import answer
from tests.support.hosts import FORBIDDEN, REVIEWED, ROUTINE, Host, reviewer_for

ODD_CHARACTERS = pytest.mark.parametrize("odd", ["\0", "\ud800", "\udcff"], ids=ascii)


@pytest.mark.parametrize("invalid", [b"\xff", b"\xc3", b"\0"], ids=ascii)
def test_an_event_that_is_not_utf_8_json_is_blocked(warm_hook, invalid):
    process = warm_hook.begin_with(warm_hook.event("ls ODD").replace(b"ODD", invalid))
    assert "not valid JSON" in process.communicate(timeout=40)[1]
    assert process.returncode == 2


@ODD_CHARACTERS
def test_an_odd_character_in_a_command_hides_nothing_and_is_logged(warm_hook, odd):
    commands = [
        f"cat {odd}; {FORBIDDEN}",
        f"rm a{odd} notes.txt",
        f"git checkout -- {odd} src",
        f"cd {odd}; {REVIEWED}",
    ]
    commands += [f"python3 -c 'import os; os.remove(\"notes.txt\") #{odd}'", f"node -e '\"{odd}\"'; {REVIEWED}"]
    assert [warm_hook.ask(command).verdict for command in commands] == ["deny"] * len(commands)
    assert len(warm_hook.log()) == len(commands)


@ODD_CHARACTERS
@pytest.mark.parametrize("field", ["session_id", "tool_use_id", "turn_id", "agent_id", "transcript_path"])
def test_an_odd_character_in_another_field_changes_no_verdict(home, project, field, odd):
    host = Host("codex", home)

    def is_denied(command):
        event = host.event("PreToolUse", tool_input={"command": command})
        reply = str(host.send_event({**event, field: f"{event.get(field, '')}/{odd}"}))
        assert "autopolicy failed" not in reply
        return "'deny'" in reply

    assert [is_denied("ls"), is_denied(FORBIDDEN)] == [False, True]


@pytest.mark.parametrize("odd", ["\0", "\ud800"], ids=ascii)
def test_a_folder_that_cannot_exist_is_refused(home, project, odd):
    assert "no absolute folder" in str(Host("codex", home).send("PreToolUse", cwd=f"{project}/{odd}"))


@ODD_CHARACTERS
def test_an_odd_character_in_the_call_of_any_tool(engine, project, odd):
    session, name = engine.session("one"), f"src/a{odd}/b{odd}"
    patch = f"*** Begin Patch\n*** Delete File: {name}\n*** Delete File: notes.txt\n*** End Patch\n"
    calls = [ToolCall.read(name), ToolCall.edit(name), ToolCall.write(name, odd), ToolCall.search(odd, name, odd)]
    calls += [ToolCall.fetch(f"https://a{odd}.example/{odd}"), ToolCall.third_party(odd, {odd: odd, "path": name})]
    losses = [ToolCall.patch(patch), ToolCall.shell(f"rm '{name}'; rm notes.txt", "pwsh")]
    losses += [ToolCall.shell(f"mv notes.txt '{name}'; git branch -D '{odd}'; git -C '{odd}' clean -f; rm -r src")]
    for call in calls + losses:
        outcome = session.decide(call, can_ask=False)
        session.settle(call)
        assert "internal-error" not in [finding.rule for finding in outcome.decision.findings], call
        assert call not in losses or outcome.verdict is Verdict.DENY


@ODD_CHARACTERS
def test_an_odd_character_in_a_message_reaches_the_reviewer(warm_hook, home, odd):
    with reviewer_for(home) as reviewer:
        warm_hook.say(f"Stop{odd} now")
        warm_hook.ask(REVIEWED)
    assert reviewer.requests[0]["user_messages"][-1].endswith(" now")


def test_invalid_bytes_in_names_files_and_the_environment(any_hook, project):
    name = os.fsdecode(b"caf\xe9")
    (project / "lib" / name).write_text("the only copy")
    (project / "script.sh").write_bytes(b"echo \xff\xfe\nrm notes.txt\n")
    assert answer(any_hook.begin(ROUTINE, env={name: name})).verdict == "pass"
    for command in ("rm -r lib", "rm lib/caf*", "git clean -f lib", "sh script.sh", 'rm "lib/$NAME"'):
        assert any_hook.ask(command, env={"NAME": name}).verdict == "deny", command
