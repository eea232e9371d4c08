import pytest

from autopolicy import ToolCall, Verdict
from autopolicy.effects.code import screening
from autopolicy.effects.code.javascript import interpreter as javascript
from autopolicy.effects.code.operations import table
from autopolicy.effects.code.python import interpreter as python
from tests.support.effects import effects_of
from tests.support.project import write_files


@pytest.mark.parametrize(
    ("program", "tables", "words"),
    [
        ("python", table.for_python(), python.WORDS_OF_INTEREST),
        ("node", table.for_javascript(), javascript.WORDS_OF_INTEREST),
    ],
)
def test_what_the_screen_passes_over_has_no_effect(program, tables, words, monkeypatch):
    names = [*tables[0], *(f"{family}.{verb}" for family in tables[1] for verb in ("post", "delete", "system"))]
    quiet = [name for name in names if not screening.names_any(name, words) and name not in ("import", "require")]
    monkeypatch.setattr(screening, "names_any", lambda *_: True)
    assert len(quiet) > 20
    for name in quiet:
        root, dot, rest = name.replace("*", "x").partition(".")
        callee = f"require('{root}'){dot}{rest}" if "-" in root or "@" in root else root + dot + rest
        effects = effects_of(f"{program} script", {"script": f"{callee}('src/app.py', 'w')"})
        assert effects == ["read script", f"run-project {program}"], name


UNRESOLVED = "import shutil, settings\nshutil.rmtree(settings.OUT)\n"


def test_unresolved_parts_of_a_committed_script_do_not_prompt(project, engine, git):
    write_files(project, {"tidy.py": UNRESOLVED})
    assert engine.decide(ToolCall.shell("python tidy.py")).rule == "unresolved-deletion"
    git("add", "tidy.py")
    git("commit", "--message=Tidy")
    assert engine.decide(ToolCall.shell("python tidy.py")).verdict is Verdict.ALLOW


def test_a_committed_script_does_not_vouch_for_a_module_that_was_just_written(project, engine, git):
    write_files(project, {"main.py": "import helper\nhelper.tidy()\n"})
    git("add", "main.py")
    git("commit", "--message=Main")
    command = "echo 'import os, x\ndef tidy(): os.remove(x.y)' > helper.py; python main.py"
    assert engine.decide(ToolCall.shell(command)).rule == "unresolved-deletion"


def test_build_output_is_the_projects_own_code_unless_the_call_wrote_it(project, engine):
    code = "fs.rmSync(config.out)"
    write_files(project, {"dist/cli.js": code})
    assert engine.decide(ToolCall.shell("node dist/cli.js")).verdict is Verdict.ALLOW
    assert engine.decide(ToolCall.shell(f"echo '{code}' > dist/cli.js; node dist/cli.js")).rule == "unresolved-deletion"
