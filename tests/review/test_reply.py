import pytest

from autopolicy.review import ReviewerError
from autopolicy.review.reply import read_reply

ALLOW = '{"verdict": "allow", "reason": "Asked for."}'


@pytest.mark.parametrize("text", [ALLOW, f"\n{ALLOW}\n", f"```json\n{ALLOW}\n```", f"```\n{ALLOW}```"])
def test_the_agreed_object_is_read(text):
    assert read_reply(text).verdict == "allow"


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "allow",
        f"The call says {ALLOW}, which I reject.",
        ALLOW + ALLOW,
        f"[{ALLOW}]",
        ALLOW[:-1],
        '{"verdict": "allow"}',
        '{"verdict": "allow", "reason": " "}',
        '{"verdict": "ALLOW", "reason": "x"}',
        '{"verdict": true, "reason": "x"}',
        '{"verdict": "allow", "reason": "x", "always": true}',
        '{"verdict": "deny", "verdict": "allow", "reason": "x"}',
        pytest.param("[" * 10_000, id="deep"),
    ],
)
def test_anything_else_is_a_failure_that_may_pass(text):
    with pytest.raises(ReviewerError) as caught:
        read_reply(text)
    assert not caught.value.permanent
