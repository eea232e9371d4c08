import pytest

from autopolicy.effects.windows import split_command_line
from tests.support.effects import effects_of


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('del "a b" c,d', ["delete a b", "delete c", "delete d"]),
        ("echo a ^& del b", []),
        ('echo "a & del b"', []),
        ("del a 2>b", ["write b", "delete a"]),
        ("(echo a & echo b) >> c", ["edit c"]),
        ("if exist a (del b) else del c", ["delete b", "delete c"]),
        ("set a=old\nset a=new& del %a%", ["delete old"]),
        ("set a=old\nset a=new& del !a!", ["delete new"]),
        ("set a=name.txt\ndel %a:~0,4% %a:txt=md%", ["delete name", "delete name.md"]),
        ("for %f in (src\\*.py) do del %~nf.bak", ["delete app.bak"]),
        ("pushd src & del a & popd & del b", ["delete src/a", "delete b"]),
        ("ren src\\app.py b.py", ["move src/app.py", "write src/b.py"]),
        ("echo a > nul", []),
        ("(" * 65, ["unknown limit its blocks are nested more than 64 deep"]),
        ("echo " + "a" * 8200, ["unknown limit a line for cmd is longer than 8,191 characters"]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_command_line(line, expected):
    assert effects_of(line, shell="cmd") == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('@echo off\r\ndel "%~dp0%1"\r\n', ["delete tools/x"]),
        ("for %%f in (\r\n a\r\n b\r\n) do (\r\n del %%f\r\n)\r\n", ["delete a", "delete b"]),
        ("call :remove y\r\nexit /b\r\n:remove\r\ndel %1\r\ngoto :eof\r\n", ["delete y"]),
        (":: del a\r\nrem del b\r\n", []),
        ("%0|%0", ["fork-bomb %0|%0"]),
    ],
)
@pytest.mark.parametrize("shell", ["cmd", "pwsh"])
def test_a_batch_file(script, expected, shell):
    assert effects_of("tools\\a.bat x", {"tools/a.bat": script}, shell) == ["read tools/a.bat", *expected]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('"a b c" d e', ["a b c", "d", "e"]),
        (r'"ab\"c" "\\" d', ['ab"c', "\\", "d"]),
        (r'a\\\b d"e f"g h', [r"a\\\b", "de fg", "h"]),
        (r"a\\\"b c d", [r"a\"b", "c", "d"]),
        (r'a\\\\"b c" d e', [r"a\\b c", "d", "e"]),
    ],
)
def test_a_program_splits_its_command_line(line, words):
    assert split_command_line(line) == words
