import subprocess

import pytest

from autopolicy.effects.programs.substitutions import as_change
from tests.support.oracles import program

TEXT = "a.b = f(a) + a\n  path = 'x/y'\n\naxb [1]\n"


@pytest.mark.parametrize(
    "script",
    ["s/a/b/", "s/a/b/g", "2s/a/b/", r"s/a\.b/c/", "s/a.b/c/", "s/f(a) +/g/", "s|x/y|z|", r"s/x\/y/\&\n\\/", "s/^a/c/g",
     "s/a$/c/", "s/= .*/= 1/", r"s/\[1\]//", "s/a/b/; s/b/c/g", "s/^/# /", "2d", "2,3d", "$d", "3,1d",
     "/path/d", "/path/,/axb/d", "/a/,/a/s/a/z/", "2,$s/a/b/", "1i import os",
     r"2a\    x = 1\n    y = 2", "$a\\\n  end\\\n  more", "/path/c new; 1d",
     "2,3c new", "2,9c new", "1a one\n1d", "1,$d"],
)  # fmt: skip
def test_the_result_is_what_sed_gives(script):
    result = subprocess.run([program("sed"), script], input=TEXT, capture_output=True, text=True, check=True)
    assert as_change(script, extended=False, is_sed=True)(TEXT) == result.stdout


@pytest.mark.parametrize(
    "script", ["s/a*/b/", "s/[ab]/c/", "s/a/&&/", r"s/\(a\)/\1/", "s/a/b/2", "1d", "1s/a/b/", "s/a/b/e", "s/a+/b/"]
)
def test_anything_else_is_not_guessed_at(script):
    assert as_change(script, extended=True) is None
