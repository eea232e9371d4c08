import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopolicy.effects.programs.patterns import may_match
from tests.support.oracles import program

TEXT = "API_TOKEN=a+b(c)\nport=80\n"
PIECES = r"""API TOKEN port zzz z a b = 8 . * + ? | ( ) \| \( \) \+ \?
{0} {1,2} \{0\} [a-z] [^z] [[:digit:]] \w \b \< ^ $ \.""".split()


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5), st.sampled_from(["basic", "extended"]))
def test_it_never_says_no_where_grep_finds_a_line(pieces, syntax):
    pattern = "".join(pieces)
    grep = subprocess.run(
        [program("grep"), "-i", f"--{syntax}-regexp", "-e", pattern], input=TEXT.encode(), capture_output=True
    )
    assert grep.returncode != 0 or may_match(pattern, syntax, TEXT)


@pytest.mark.parametrize(
    ("pattern", "syntax"),
    [
        (r"def .*_token\(", "extended"),
        (r"torch\.\(zeros\|ones\)", "basic"),
        ("(foo|bar)+", "extended"),
        ("a.b", "fixed"),
    ],
)
def test_it_says_no_where_a_needed_word_is_missing(pattern, syntax):
    assert not may_match(pattern, syntax, TEXT)
