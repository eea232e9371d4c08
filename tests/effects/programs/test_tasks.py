import json

import pytest

from autopolicy import ToolCall
from tests.support.effects import effects_of
from tests.support.project import write_files
from tests.support.verdicts import assert_meets


def manifest(name="root", workspaces=None, **scripts):
    return json.dumps({"name": name, "scripts": scripts, "workspaces": workspaces})


FILES = {
    "package.json": manifest(
        workspaces=["packages/*"],
        preclean="rm before",
        clean="rm",
        postclean="rm after",
        own="rm a$1 b",
        again="rm a && npm run again",
        prepare="rm prepared",
        prepack="rm packed",
        chain="run-s 'part:*'",
        both="concurrently 'npm:part:*'",
        **{"part:1": "rm one", "part:2": "rm two"},
    ),
    "packages/web/package.json": manifest("@app/web", wipe="rm web"),
    "packages/api/package.json": manifest("@app/api", wipe="rm api"),
    "mise.toml": """
[tasks]
short = "rm short"
loop = { depends = ["loop", "short"], run = ["rm a", "rm b"], dir = "{{config_root}}/sub", alias = "l" }
""",
    "mise-tasks/db/wipe": "#!/bin/sh\nrm wiped\n",
    "composer.json": json.dumps({"scripts": {"a": ["@b", "App\\Hooks::run"], "b": "rm b", "post-install-cmd": "@a"}}),
    "deno.jsonc": '{"tasks": {"a": "rm a//b", /* old */ "b": {"command": "rm b", "dependencies": ["a"]},}} // end',
    "pyproject.toml": """
[tool.pdm.scripts]
a = { cmd = ["rm", "a b"] }
[tool.hatch.envs.docs.scripts]
b = "rm {args} b"
[tool.poe.tasks]
c = { shell = "rm c" }
""",
    "justfile": """
out := "build" / "x"  # where it goes
alias w := wipe

first:
    @rm first

# A comment.
wipe name="default" *rest: first (other "given")
    -rm {{out}} {{ name }} {{rest}}

other name:
    #!/usr/bin/env bash
    file={{name}}
    rm $file
""",
}


def deleted(command, files=FILES):
    effects = effects_of(command, files)
    assert not [effect for effect in effects if effect.startswith("unknown")]
    return [effect.removeprefix("delete ") for effect in effects if effect.startswith("delete ")]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("npm run clean -- 'a b'", ["before", "a b", "after"]),
        ("cd src && yarn clean a", ["before", "a", "after"]),
        ("npm run own c", ["a", "b", "c"]),
        ("npm run again", ["a", "a"]),
        ("npm install", ["prepared"]),
        ("npm install rich; npm ci --ignore-scripts", []),
        ("npm pack", ["packed", "prepared"]),
        ("npm run chain", ["one", "two"]),
        ("bun both", ["one", "two"]),
        ("pnpm run '/^part:.*/'", ["one", "two"]),
        ("npm run wipe", []),
        ("npm run wipe -w @app/web", ["packages/web/web"]),
        ("npm --prefix packages/web run wipe", ["packages/web/web"]),
        ("pnpm -C packages/web wipe", ["packages/web/web"]),
        ("pnpm --filter ./packages/api run wipe", ["packages/api/api"]),
        ("pnpm -F web exec rm a", ["packages/web/a"]),
        ("yarn workspace @app/web wipe", ["packages/web/web"]),
        ("npm run wipe --workspaces", ["packages/api/api", "packages/web/web"]),
        ("turbo run wipe", ["packages/api/api", "packages/web/web"]),
        ("mise run short a ::: db:wipe", ["short", "a", "wiped"]),
        ("mise l", ["short", "sub/a", "sub/b"]),
        ("composer a", ["b"]),
        ("composer install", ["b"]),
        ("deno task b", ["a/b", "b"]),
        ("pdm run a", ["a b"]),
        ("hatch run docs:b a", ["a", "b"]),
        ("uv run poe c", ["c"]),
        ("just", ["first"]),
        ("just --list", []),
        ("just w", ["first", "given", "build/x", "default"]),
        ("just out=o wipe a b c", ["first", "given", "o", "a", "b", "c"]),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_task_does_what_its_code_does(command, expected, line_end):
    files = {name: text if text.startswith("#!") else text.replace("\n", line_end) for name, text in FILES.items()}
    assert deleted(command, files) == expected


def test_pnpm_lists_its_members_in_yaml():
    files = {**FILES, "package.json": "{}", "pnpm-workspace.yaml": "packages:\n  # all\n  - 'packages/**'\nother: a\n"}
    assert deleted("pnpm -r wipe", files) == ["packages/api/api", "packages/web/web"]


def test_a_script_finds_the_installed_tools(engine, project):
    write_files(project, {"package.json": manifest(check="own-tool src"), "node_modules/.bin/own-tool": "#!/bin/sh\n"})
    assert_meets(engine.decide(ToolCall.shell("npm run check")), "allow")
    assert_meets(engine.decide(ToolCall.shell("npm run check; own-tool src")), "stop")


def test_only_a_committed_script_may_be_unclear(engine, project, git):
    write_files(project, {"package.json": manifest(check='"$CHECKER" lib', clean='rm -rf "$OUT"/*')})
    assert_meets(engine.decide(ToolCall.shell("npm run check")), "stop")
    git("commit", "--message=Scripts", "package.json")
    assert_meets(engine.decide(ToolCall.shell("npm run check")), "allow")
    assert_meets(engine.decide(ToolCall.shell("npm run clean")), "hard")


@pytest.mark.parametrize("text", ["\ufeff" + manifest(test="rm notes.txt"), '{"scripts": {"test": "jest"', "[" * 9999])
def test_a_manifest_with_a_mark_or_a_fault_hides_nothing(engine, project, text):
    write_files(project, {"package.json": text})
    assert_meets(engine.decide(ToolCall.shell("npm test")), "stop")


@pytest.mark.parametrize("text", ["[]", '{"scripts": []}', '{"scripts": {"test": 1}, "workspaces": 2}'])
def test_a_manifest_of_another_shape_has_no_scripts(text):
    assert deleted("npm test --workspaces", {"package.json": text}) == []
