import subprocess
import sys

import pytest

from autopolicy.syntax.errors import LimitError
from autopolicy.syntax.powershell import parse, walk


def arguments(script):
    command = next(node for node in walk(parse(script)) if node.kind == "command")
    return [repr(part) for part in command.parts[1:]]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("""a 'it''s' "x`ty" "q""q" """, ['(string "it\'s")', "(string 'x\\ty')", "(string 'q\"q')"]),
        ("a -b:$c \u2013d", ["(parameter '-b' (variable 'c'))", "(parameter '-d')"]),
        ("a b, c", ["(array (word 'b') (word 'c'))"]),
        ("a $b\\c", ["(template (variable 'b') (string '\\\\c'))"]),
        ("a 2>b @c", ["(redirect '2>' (word 'b'))", "(splat 'c')"]),
        ("a --% $b; c", ["(verbatim '$b; c')"]),
        ("a @'\r\n$b\r\n'@", ["(string '$b')"]),
        ('a "b \\"c\\""', ["(string 'b \\\\')", "(string 'c\\\\')"]),
    ],
)
def test_arguments(script, expected):
    assert arguments(script) == expected


def test_what_is_unclear_still_holds_its_commands():
    nodes = list(walk(parse("first; if (second) third")))
    assert any(node.kind == "unclear" for node in nodes)
    assert {"first", "second"} <= {node.parts[0].text for node in nodes if node.kind == "command"}


@pytest.mark.parametrize("script", ["(" * 65, '"$(' * 65, "a;" * 400_000, '"' + "$a" * 400_000], ids=len)
def test_limits(script):
    with pytest.raises(LimitError):
        parse(script)


@pytest.mark.parametrize(
    ("call", "is_loaded"),
    [("'ls | wc'", False), ("'dir', 'cmd'", False), ("'gci | sls a', 'pwsh'", False), ("'$a = 1', 'pwsh'", True)],
)
def test_the_grammar_is_loaded_only_for_powershell_expressions(home, call, is_loaded):
    code = (
        f"import sys, autopolicy as a; a.Engine().decide(a.ToolCall.shell({call})); print('tree_sitter' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", code], cwd=home, capture_output=True, text=True, check=True)
    assert result.stdout.strip() == str(is_loaded)
