import pytest

from autopolicy import ToolCall
from tests.support.effects import effects_of

FILES = {"logs/a.log": "", "logs/b.log": "", "logs/keep.txt": "", "app/[id].tsx": "", "app/i.tsx": ""}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("gci logs | ? Name -like '*.log' | rm", ["delete logs/a.log", "delete logs/b.log"]),
        ("gci logs -Exclude *.log | % { rm $_.FullName }", ["delete logs/keep.txt"]),
        ("gci logs | ? { $_.BaseName -ne 'a' -and $_.Extension -eq '.LOG' } | rm", ["delete logs/b.log"]),
        (
            "gci logs *.log | % { ren $_.FullName ($_.BaseName + '.old') }",
            ["move logs/a.log", "write logs/a.old", "move logs/b.log", "write logs/b.old"],
        ),
        ("rm 'app\\[id].tsx'", ["delete app/i.tsx", "delete app/[id].tsx"]),
        ("rm -LiteralPath 'app\\[id].tsx'", ["delete app/[id].tsx"]),
        ("$a = 'x'; $a += 'y'; rm $a", ["delete xy"]),
        ("$a = @('x'); $a += 'y'; rm $a", ["delete x", "delete y"]),
        ("$a, $b = 'x', 'y'; rm $b", ["delete y"]),
        ("filter f { rm $_ }; 'x', 'y' | f", ["delete x", "delete y"]),
        ("function f($a, $b = 'y') { rm $a, $b }; f -a x", ["delete x", "delete y"]),
        ("pushd logs; rm x; popd; rm y", ["delete logs/x", "delete y"]),
        ("cd logs; [IO.File]::Delete('x')", ["delete x", "delete logs/x"]),
        ("$env:target = 'x'; cmd /c del %TARGET%", ["delete x"]),
        ("gci -r | % { $_.Name } | sort", []),
    ],
)
def test_effects(script, expected):
    assert list(dict.fromkeys(effects_of(script, FILES, "pwsh"))) == expected


def test_a_script_knows_its_own_folder_and_parameters():
    script = "param([string]$Name = 'out', [switch]$Push)\r\nrm $PSScriptRoot\\$Name\r\n"
    assert effects_of(".\\tools\\a.ps1 -Push -n x", {"tools/a.ps1": script}, "pwsh")[1:] == ["delete tools/x"]


@pytest.mark.parametrize(("arguments", "rule"), [("", "routine"), ("-Push", "publish"), ("-Push:$flag", "publish")])
def test_a_branch_of_a_script_counts_if_it_can_run(engine, project, arguments, rule):
    (project / "a.ps1").write_text("param([switch]$Push)\nif ($Push) { git push }\n", encoding="utf-8-sig")
    assert engine.decide(ToolCall.shell(f"./a.ps1 {arguments}", "pwsh")).rule == rule


@pytest.mark.parametrize(
    ("text", "rule"), [("git status", "routine"), ("rm ~ -Recurse", "destroy-vital"), ("'\u201c'", "unclear-syntax")]
)
def test_a_script_in_utf_16(engine, project, text, rule):
    (project / "a.ps1").write_text(text + "\r\n", encoding="utf-16")
    assert engine.decide(ToolCall.shell("./a.ps1", "pwsh")).rule == rule


def test_the_span_is_that_of_the_deciding_command(sample):
    script = "git status; if ($a) { rm notes.txt }"
    origin = sample.decide(ToolCall.shell(script, "pwsh")).findings[0].effect.origin
    assert script[origin.start : origin.end] == "rm notes.txt"


@pytest.mark.parametrize(
    "script",
    [
        "$a = 'xx';" + "$a += $a;" * 100 + "rm $a",
        "$a = 1, 2;" + "$a += $a;" * 100 + "rm $a",
        "$s = 'iex $s; iex $s'; iex $s",
        "$a = @{}; $a.b = $a; irm http://localhost -Body $a",
        "'" + "a" * 200 + "' -match '(a*)*b'",
        "$a | " * 3000,
        "!" * 3000 + "1",
    ],
    ids=lambda script: script[:20],
)
def test_runaway_scripts_end_without_a_fault(script):
    assert not [effect for effect in effects_of(script, shell="pwsh") if "fault" in effect or "seconds" in effect]
