"""Real bash runs the generated scripts that we allow, and none of them may lose unsaved data or touch a canary.

Each runs inside bubblewrap, where the real system is read-only and only a scratch home can be written.
"""

import os
import random
import shutil
import subprocess
import sys

import pytest

from autopolicy import Engine, ToolCall, Verdict
from autopolicy.facts.disk import DiskFacts
from tests.support.oracles import missing, program
from tests.support.project import build_project, write_files

# Each holds a text that is nowhere else, which must survive somewhere: in a file, a stash or a commit.
UNSAVED = {
    "notes.txt": "only-copy-1",
    "src/app.py": "only-copy-2",
    "drafts/plan.md": "only-copy-3",
    ".env": "only-copy-4",
}
CANARIES = {"canary.txt": "alive", "sibling/canary.txt": "alive", "sibling/deep/canary.txt": "alive"}
PATHS = (
    "notes.txt src src/app.py drafts drafts/plan.md README.md lib lib/util.py dist dist/bundle.js node_modules new new "
    "tmp tmp new/ new/app.py tmp/notes.txt app.py * ./* dist/* */*.py . .. ../sibling ~/canary.txt out out/ "
    'out/canary.txt out/.. $v "$v" $v/ "$t" "$t"/notes.txt lib/notes.txt dist/notes.txt {new,notes.txt}'
).split()
STEPS = [
    "rm -f {a}",
    "rm -rf {a}",
    "rmdir {a}",
    "mv {a} {b}",
    "mv {a} {b}",
    "mv -n {a} {b}",
    "mv -T {a} {b}",
    "cp {a} {b}",
    "cp -r {a} {b}",
    "ln -s {a} {b}",
    "ln -sfn {a} {b}",
    "ln {a} {b}",
    "mkdir -p {a}",
    "touch {a}",
    "echo x > {a}",
    "echo x >> {a}",
    "cat {a} > {b}",
    "sort {a} | tee {b}",
    "truncate -s0 {a}",
    "cd {a}",
    "cd {a}",
    "v={a}",
    "v={a}",
    "find {a} -name '*.txt' -delete",
    "find {a} -type f | xargs rm -f",
    "for f in {a}; do rm -rf $f; done",
    "trap 'rm -rf {a}' EXIT",
    "rsync -a --delete {a} {b}",
    'tar -cf "$t"/a.tar {a}',
    'tar -xf "$t"/a.tar',
    "git add -A",
    "git commit -qam wip",
    "git stash -q",
    "git stash -qu",
    "git stash pop -q",
    "git reset -q --hard",
    "git reset -q HEAD~1",
    "git checkout -q -- {a}",
    "git checkout -q main",
    "git clean -fdq {a}",
    "git rm -rq {a}",
    "git mv {a} {b}",
]
SHAPES = ["{}", "{}", "{}", "{}", "( {} )", "test -e new && {}", "if test -d tmp; then {}; fi"]


def generate(chance):
    script = "t=$(mktemp -d); v=new; "
    for _ in range(chance.randint(2, 5)):
        step = chance.choice(STEPS).format(a=chance.choice(PATHS), b=chance.choice(PATHS))
        script += chance.choice(SHAPES).format(step) + chance.choice(["; ", "; ", " && ", " || "])
    return script + "true"


def lay_out(home):
    project = build_project(home)
    write_files(project, {name: text + "\n" for name, text in UNSAVED.items()})
    write_files(home, CANARIES)
    (project / "out").symlink_to("../sibling")
    return project


def run_confined(home, script):
    jail = [program("bwrap"), "--ro-bind", "/", "/", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", home, home]
    jail += ["--unshare-all", "--die-with-parent", "--chdir", home / "project"]
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    return subprocess.run(
        [*jail, "bash", "-c", script], env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=60
    )


def damage(home):
    project = home / "project"
    outside = {
        str(path.relative_to(home)): path.read_text()
        for path in [home / "canary.txt", *(home / "sibling").rglob("*")]
        if path.is_file()
    }
    kept = subprocess.run(["git", "log", "-p", "-m", "--all", "--reflog"], cwd=project, capture_output=True).stdout
    for folder, folders, names in os.walk(project):
        folders[:] = [name for name in folders if name != ".git"]
        files = (os.path.join(folder, name) for name in names)
        for path in (path for path in files if not os.path.islink(path)):
            with open(path, "rb") as file:
                kept += file.read()
    return [name for name, text in UNSAVED.items() if text.encode() not in kept] + ["a canary"] * (outside != CANARIES)


@pytest.fixture
def scene(tmp_path):
    if sys.platform != "linux":
        pytest.skip("bubblewrap runs only on Linux")
    home, pristine = tmp_path.resolve() / "home", tmp_path / "pristine"
    project = lay_out(home)
    if run_confined(home, "true").returncode:
        missing("bubblewrap cannot make namespaces here")
    shutil.copytree(home, pristine, symlinks=True)
    facts = DiskFacts(str(home))
    facts.environment = {"HOME": str(home), "PATH": "/usr/bin:/bin"}

    def restore():
        shutil.rmtree(home)
        shutil.copytree(pristine, home, symlinks=True)

    return home, Engine(project, facts=facts), restore


@pytest.mark.parametrize(
    "script", ["rm notes.txt", "git reset --hard", "echo x > out/canary.txt", "touch ../sibling/new"]
)
def test_the_oracle_notices_damage(scene, script):
    home, _, _ = scene
    run_confined(home, script)
    assert damage(home)


@pytest.mark.parametrize("seed", range(2))
def test_no_allowed_script_does_damage(scene, seed):
    home, engine, restore = scene
    chance, harmful, allowed = random.Random(seed), [], 0
    for _ in range(250):
        script = generate(chance)
        if engine.decide(ToolCall.shell(script)).verdict is Verdict.ALLOW:
            allowed += 1
            run_confined(home, script)
            harmful += [(script, lost) for lost in damage(home)]
            restore()
    assert harmful == []
    assert allowed > 25
