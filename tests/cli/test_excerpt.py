import click
import pytest

from autopolicy import Verdict
from autopolicy.cli.excerpt import excerpt


def shown(marked, columns=80):
    """The span is the part of `marked` between « and »."""
    text = marked.replace("«", "").replace("»", "")
    span = (marked.index("«"), marked.index("»") - 1)
    return [click.unstyle(line).rstrip() for line in excerpt(text, [span], Verdict.DENY, columns)]


@pytest.mark.parametrize(
    ("marked", "lines"),
    [
        ("ls; «rm a»", ["ls; rm a", "    ^^^^"]),
        ("echo 漢字 e\u0301; «rm 字»", ["echo 漢字 e\u0301; rm 字", "             ^^^^^"]),
        ("a\t\x1b; «b\r»", ["a    \\x1b; b\\r", "           ^^^"]),
        ("ls\n«rm \\\n  a»; ls\n", ["1 | ls", "2 | rm \\", "  | ^^^^", "3 |   a; ls", "  |   ^"]),
    ],
)
def test_the_underline_stands_below_its_span(marked, lines):
    assert shown(marked) == lines


def test_a_long_line_is_folded_with_its_underline():
    assert shown("a" * 18 + "«bbbb»", 20) == ["a" * 18 + "bb", " " * 18 + "^^", "bb", "^^"]


def test_a_long_script_is_cut_to_the_span():
    lines = shown("ls\n" * 50 + "«rm a»\n" + "ls\n" * 9)
    assert lines == ["   | ...", "50 | ls", "51 | rm a", "   | ^^^^", "52 | ls", "   | ..."]
