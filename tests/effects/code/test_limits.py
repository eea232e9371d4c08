import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.effects import effects_of

HOSTILE = {
    "sum": ("python", "import os; x = " + "1+" * 200_000 + "1"),
    "attributes": ("python", "import os; os" + ".a" * 20_000),
    "brackets": ("python", "import os; " + "(" * 5_000 + ")" * 5_000),
    "signs": ("python", "import os; " + "-" * 50_000 + "1"),
    "lambdas": ("python", "import os; " + "lambda: " * 5_000 + "1"),
    "nul": ("python", "import os\0"),
    "loops": (
        "python",
        "import os\n" + "".join(" " * n + f"for x{n} in range(9):\n" for n in range(19)) + " " * 19 + "y = 1",
    ),
    "open brackets": ("node", "fs;" + "({[" * 30_000),
    "chain": ("node", "fs" + ".a()" * 30_000),
    "long": ("node", "fs.a();" * 100_000),
}


@pytest.mark.parametrize(("program", "code"), HOSTILE.values(), ids=HOSTILE)
def test_code_that_cannot_be_followed_is_no_fault_of_ours(program, code):
    effects = effects_of(f"{program} script", {"script": code + "\n"})
    assert not any(effect.startswith("unknown fault") for effect in effects)
    assert any(effect.startswith("unknown") for effect in effects) or code.startswith("import os\nfor")


@pytest.mark.parametrize(
    "growth", ["s = s + s", "s = s.replace('a', s)", "s = s.join([s, s])", "s = f'{s}{s}'", "l += l"]
)
def test_a_value_that_doubles_does_not_hide_what_follows(growth):
    code = "import os\ns = 'aa'; l = [1]\n" + f"{growth}\n" * 40 + "os.remove('src/app.py')\n"
    assert "delete src/app.py" in effects_of("python script", {"script": code})


def test_calls_that_multiply_do_not_hide_what_follows():
    chain = "".join(f"def f{n}(x): f{n + 1}(x + 'a'); f{n + 1}(x + 'b')\n" for n in range(20))
    code = f"import os\n{chain}def f20(x): pass\nf0('')\nos.remove('src/app.py')\n"
    assert "delete src/app.py" in effects_of("python script", {"script": code})


def test_the_parsers_warnings_are_not_shown():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        effects = effects_of("python script", {"script": "import os; '\\d'; 1if 1else 2; os.remove('a')"})
    assert ("delete a" in effects, caught) == (True, [])


@pytest.mark.parametrize(
    ("program", "code"),
    [("python", "import os\nos.remove('a')\n"), ("node", "#!/usr/bin/env node\n// note\nfs.unlinkSync('a')\n")],
)
@pytest.mark.parametrize(("mark", "ending"), [("\ufeff", "\n"), ("", "\r\n"), ("", "\r")])
def test_files_as_editors_save_them(program, code, mark, ending):
    effects = effects_of(f"{program} script", {"script": mark + code.replace("\n", ending)})
    assert effects[-1] == "delete a"


@pytest.mark.parametrize("program", ["perl", "ruby"])
@pytest.mark.parametrize("piece", ["s/", "'", "system '' ", ";/a", "open ", "`", "s{", " ", "$a", "spawn "])
def test_scanning_repetitive_text_ends(program, piece):
    effects = effects_of(f"{program} script", {"script": "unlink 'a';" + piece * 20_000})
    assert "delete a" in effects


def arguments_for(operations):
    values = st.sampled_from(["'a'", "''", "1", "-1", "x", "[]", "['a', x]", "{}", "{'a': 1}", "f", "x.y"])
    return st.tuples(st.sampled_from(sorted(operations)), st.lists(values, max_size=3).map(", ".join))


@given(st.data())
def test_no_arguments_upset_an_operation(data):
    from autopolicy.effects.code.operations import table

    for program, names, start in (
        ("python", table.for_python()[0], "import os\ndef f(): pass\n"),
        ("node", table.for_javascript()[0], "function f() { fs }\n"),
    ):
        calls = data.draw(st.lists(arguments_for(name for name in names if "-" not in name), min_size=12, max_size=12))
        lines = [
            f"{name}({given});\n".replace("*", "x").replace("pathlib.Path.", "pathlib.Path('a').")
            for name, given in calls
        ]
        effects = effects_of(f"{program} script", {"script": start + "".join(lines)})
        assert [effect for effect in effects if effect.startswith("unknown fault")] == []
