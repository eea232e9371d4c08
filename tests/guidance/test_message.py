import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from autopolicy.guidance.message import CLOSING, OPENING, Message
from autopolicy.session.flow import GUIDANCE

PIECES = st.sampled_from([CLOSING, "</autopolicy", "-guidance>", "\0", "\x1b[2J", "\u202e", "\r", "\u2028", "\ud800"])


def message_of(*texts):
    message = Message()
    for text in texts:
        message.add(text)
    return str(message)


def test_nothing_to_say_is_no_message():
    assert message_of() == ""


def test_all_goes_in_one_ephemeral_message_with_no_repeats():
    lines = message_of("\x1b[31mred\x1b[0m\r\n👩\u200d💻", "two", "two").split("\n")
    assert "ephemeral" in lines[0] and "summary" in lines[1]
    assert lines[2:] == ["- red", "  👩\u200d💻", "- two", CLOSING]


@given(st.lists(PIECES | st.text(max_size=3)))
def test_no_text_ends_the_message_or_keeps_a_control_character(pieces):
    text = message_of("".join(pieces))
    assert (text.count(OPENING), text.count(CLOSING)) == (1, 1)
    assert not [letter for letter in text if unicodedata.category(letter) in ("Cc", "Cs") and letter not in "\n\t"]


def test_a_full_message_stays_below_claude_codes_limit():
    text = message_of(*(f"advice {number}" for number in range(2000)))
    assert len(GUIDANCE + text) < 10_000 and "more did not fit" in text
