import pytest

from autopolicy.syntax.patches import parse_envelope
from tests.support.diffs import envelope


def targets(text):
    return [str(target) for target in parse_envelope(text).targets]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (envelope(), []),
        (envelope("*** Add File: a", "+x", "*** Delete File: b"), ["add a", "delete b"]),
        (envelope("*** Update File: a", "*** Move to: b", "@@", "-x", "*** End of File"), ["update a", "move a b"]),
        (envelope("*** Add File: a", "+x", " \u2003*** Delete File: b"), ["add a", "delete b"]),
        (envelope("*** Update File: a", "@@", " *** Delete File: b", "", "+y"), ["update a"]),
        (envelope("*** Add File: a", "+*** Delete File: b"), ["add a"]),
        (envelope("*** Add File: a", "+x\r*** Delete File: b\f\u2028*** Delete File: c"), ["add a"]),
        (envelope("*** Delete File: a").replace("\n", "\r\n"), ["delete a"]),
        (envelope("*** Delete File: a\x1f\xa0"), ["delete a\x1f"]),
        (envelope("*** Delete File:  a"), ["delete  a", "delete a"]),
        (envelope('*** Delete File: "$a"/../*'), ['delete "$a"/../*']),
        (envelope("*** Update File: a", "*** Move to: b ", "+x"), ["update a", "move a b", "move a b "]),
        ("\n  " + envelope("*** Delete File: a") + " \n", ["delete a"]),
        ("<<'EOF'\n" + envelope("*** Delete File: a") + "EOF\n", ["delete a"]),
    ],
)
def test_well_formed(text, expected):
    assert (targets(text), parse_envelope(text).well_formed) == (expected, True)


@pytest.mark.parametrize(
    "text",
    [
        "*** Delete File: hidden",
        "\ufeff" + envelope("*** Delete File: hidden"),
        envelope("*** delete file:hidden"),
        envelope("*** Update File: a", " *** Delete File: hidden", "junk"),
        envelope("*** Add File: a", "", "*** Delete File: hidden"),
        envelope("*** Add File: a") + envelope("*** Delete File: hidden"),
        envelope("*** Delete File: hidden").replace("\n", "\r"),
        envelope("*** Update File: a", "+x", "*** Move to: hidden"),
        envelope("*** Move to: hidden"),
    ],
)
def test_a_malformed_envelope_hides_nothing(text):
    parsed = parse_envelope(text)
    assert not parsed.well_formed and "hidden" in [target.path for target in parsed.targets]


def test_content():
    added, updated = parse_envelope(
        envelope("*** Add File: a", "+x", "+", "*** Update File: b", " c", "-y", "+z")
    ).targets
    assert (added.text, updated.text, updated.removed) == ("x\n\n", "z\n", "y\n")


def test_environment():
    assert parse_envelope(envelope("*** Environment ID: box", "*** Delete File: a")).environment == "box"
