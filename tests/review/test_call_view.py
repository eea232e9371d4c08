from random import Random

import pytest

from autopolicy import ToolCall
from autopolicy.review.call_view import MAX_FIELD, CallView
from tests.support.secrets import TOKENS, leaked


@pytest.mark.parametrize(
    "call",
    [
        ToolCall.write("a.txt", "the body"),
        ToolCall.patch("*** Begin Patch\n*** Add File: a.txt\n+the body\n*** End Patch"),
        ToolCall.third_party("mcp__files__edit", {"edits": [{"oldText": "the body", "new_string": "the body"}]}),
        ToolCall.third_party("mcp__files__apply", {"input": "*** Begin Patch\n+the body"}),
        ToolCall.shell("mkdir -p a && cat > a/b.txt <<'END'\nthe body\nEND\nls"),
        ToolCall.shell("tee -a ~/b.txt >/dev/null <<END\nthe body\nEND"),
        ToolCall.shell("apply_patch <<'END'\nthe body\nEND"),
    ],
)
def test_a_body_is_replaced_by_its_size(call):
    summary = CallView(call).summary
    assert "the body" not in summary
    assert " characters]" in summary


@pytest.mark.parametrize(
    "command",
    [
        "python <<'END'\nthe code\nEND",
        "cat <<'END' | sh\nthe code\nEND",
        "tee a.sh <<'END' | sh\nthe code\nEND",
        "cat > a.sql <<'END'\nthe code\nEND\npsql -f a.sql",
        "cat > a.txt <<END\n$(the code)\nEND",
        "cat > >(sh) <<'END'\nthe code\nEND",
        "echo 'cat > a <<END'\nthe code\nEND",
    ],
)
def test_a_heredoc_that_may_run_stays(command):
    assert CallView(ToolCall.shell(command)).summary == command


def test_a_secret_is_masked_where_it_recurs_unmarked():
    view = CallView(ToolCall.shell("PASSWORD=Zebra99x; login Zebra99x", env={"API_TOKEN": "Otter42y"}))
    assert view.summary == "PASSWORD=[redacted]; login [redacted]"
    assert view.clean("fetch Otter42y Zebra99x") == "fetch [redacted] [redacted]"


def test_a_password_that_is_a_plain_word_does_not_mask_that_word():
    view = CallView(ToolCall.shell("PGPASSWORD=postgres psql -U postgres"))
    assert view.summary == "PGPASSWORD=[redacted] psql -U postgres"


@pytest.mark.parametrize(
    "arguments",
    [
        {"password": 73914682},
        {"credentials": {"pin": ["73914682"]}},
        {"argv": ["tool", "--password", "73914682"]},
        {"headers": [{"name": "X-Api-Key", "value": "73914682"}]},
    ],
)
def test_secret_arguments_are_masked_whatever_their_shape(arguments):
    assert "73914682" not in CallView(ToolCall.third_party("tool", arguments)).summary


@pytest.mark.parametrize("kind", TOKENS)
def test_a_cut_leaves_no_start_of_a_secret(kind):
    token = TOKENS[kind](Random(0))
    view = CallView(ToolCall.shell(" " * (MAX_FIELD - 15) + token + " " * 100))
    assert view.is_cut
    assert not leaked(token, view.summary)


def test_vast_arguments_are_cut():
    deep = {}
    for _ in range(5000):
        deep = {"a": deep}
    for arguments in (deep, {"rows": list(range(10**5))}):
        view = CallView(ToolCall.third_party("tool", arguments))
        assert view.is_cut
        assert len(view.summary) < MAX_FIELD + 100
