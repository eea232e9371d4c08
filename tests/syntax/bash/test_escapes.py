import subprocess

import pytest

from autopolicy.syntax.bash.escapes import decode_escapes
from tests.support.oracles import program

TEXTS = r"""
plain \a\b\e\E\f\n\r\t\v\\ \"\? \q \101 \0101 \1012 \8 \400x \x41 \x414 \xg \x{41}b \xc3\xa9 \303\251 \xff
\u00e9 \u41z \U0001F600 a\0b a\cAb \c?x \c\\x
""".split()
SCRIPTS = {
    "ansi-c": """eval "printf %s $'$1'" """,
    "printf": 'printf "$1"',
    "echo": 'echo -ne "$1"',
    "%b": 'printf %b "$1"',
}


@pytest.mark.parametrize("style", SCRIPTS)
def test_agrees_with_bash(style):
    for text in TEXTS:
        command = [program("bash"), "-c", SCRIPTS[style], "bash", text]
        printed = subprocess.run(command, env={"LC_ALL": "C.UTF-8"}, capture_output=True).stdout
        assert decode_escapes(text, style) == printed.decode(errors="surrogateescape"), text
