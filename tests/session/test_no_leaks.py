"""Generated secrets of every kind, in every field of a call, reach no reviewer request, no reply and no stored byte."""

import shlex
from pathlib import Path
from random import Random

import pytest

from autopolicy import Escalation, ToolCall
from autopolicy.call import Code, Internal, TerminalInput
from autopolicy.review import ReviewerError
from tests.support.secrets import TOKENS, every_kind, leaked
from tests.support.sessions import LEAVE, PUSH, reply

FIELDS = {
    "command": lambda text: ToolCall.shell(text),
    "argument": lambda text: ToolCall.shell(f"git commit -m {shlex.quote(text)}"),
    "heredoc": lambda text: ToolCall.shell(f"ssh host <<'END'\n{text}\nEND"),
    "pwsh": lambda text: ToolCall.shell(text, "pwsh"),
    "content": lambda text: ToolCall.write("a.txt", text),
    "patch": lambda text: ToolCall.patch(f"*** Begin Patch\n*** Add File: a.txt\n+{text}\n*** End Patch"),
    "path": lambda text: ToolCall.write(f"~/a {text}", ""),
    "pattern": lambda text: ToolCall.search(text),
    "include": lambda text: ToolCall.search("a", include=text),
    "url": lambda text: ToolCall.fetch(f"https://example.com/#{text}" if "://" not in text else text),
    "code": lambda text: ToolCall(Code("javascript", text)),
    "typed": lambda text: ToolCall(TerminalInput(text)),
    "internal": lambda text: ToolCall(Internal(text)),
    "tool argument": lambda text: ToolCall.third_party("mcp__a__b", {"a": [{"b": text}]}),
    "tool argument name": lambda text: ToolCall.third_party("mcp__a__b", {text: 1}),
    "tool name": lambda text: ToolCall.third_party(text, {}),
    "cwd": lambda text: PUSH._replace(cwd=f"a {text}"),
    "id": lambda text: PUSH._replace(id=text),
    "subagent": lambda text: PUSH._replace(subagent=text),
    "justification": lambda text: PUSH._replace(escalation=Escalation("full", text)),
    "mode": lambda text: PUSH._replace(escalation=Escalation(text, "Why.")),
}


def everything_kept(store):
    return b"".join(path.read_bytes() for path in Path(store.folder).iterdir()).decode("latin-1")


def assert_none_leaked(secrets, text):
    pieces = {text[index : index + 8] for index in range(len(text))}
    assert [text[text.index(found[0]) - 60 :][:120] for _, secret in secrets if (found := leaked(secret, pieces))] == []


def compact(stored):
    return "\0".join(dict.fromkeys(stored.split("\0")))


@pytest.mark.parametrize("field", FIELDS)
def test_a_secret_in_a_call(session, store, logged, field):
    secrets, seen = every_kind(Random(field)), []

    def reviewer(_, request):
        seen.append(request)
        return reply("ask")

    for text, _ in secrets:
        call = FIELDS[field](text)
        if call.subagent is None and call.escalation is None:
            call = call._replace(escalation=LEAVE)  # so that even a routine call is reviewed
        seen.append(session.decide(call, reviewer=reviewer, can_ask=False).reason)
    assert len(logged()) == len(secrets)
    assert_none_leaked(secrets, "\n".join([*seen, compact(everything_kept(store))]))


def test_a_secret_in_a_message_a_session_id_or_the_reviewers_words(engine, store):
    secrets, seen = every_kind(Random(0)), []
    for text, _ in secrets:

        def reviewer(_, request, text=text):
            seen.append(request)
            if len(seen) % 3:
                raise ReviewerError(text)
            return reply("deny", text)

        session = engine.session(text, reviewer=reviewer)
        session.add_user_message(text, id=text)
        seen.append(session.decide(PUSH).reason)
    assert len(seen) == 2 * len(secrets)
    assert_none_leaked(secrets, "\n".join([*seen, compact(everything_kept(store))]))


def test_a_secret_that_a_variable_carries_into_an_effect(session, store):
    token = TOKENS["github"](Random(0))
    calls = [
        ToolCall.shell("PASSWORD=Zebra99xOtter; rm -r ~/$PASSWORD"),
        ToolCall.shell("rm -r ~/$DB_PASSWORD ~/$PLAIN", env={"DB_PASSWORD": "Zebra99xOtter", "PLAIN": token}),
    ]
    reasons = [session.decide(call, can_ask=False).reason for call in calls]
    assert_none_leaked([(each, each) for each in ("Zebra99xOtter", token)], "".join(reasons) + everything_kept(store))
