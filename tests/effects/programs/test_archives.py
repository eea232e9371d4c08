import tarfile
import zipfile

import pytest

from autopolicy import ToolCall
from tests.support.verdicts import assert_meets


def make_archives(project, names):
    with tarfile.open(project / "a.tgz", "w:gz") as tar, zipfile.ZipFile(project / "a.zip", "w") as zipped:
        for name in names:
            tar.addfile(tarfile.TarInfo(name))
            zipped.writestr(name, "")


@pytest.mark.parametrize(
    ("members", "command", "rule"),
    [
        (["new/a", "src/new.py", "README.md"], "tar xf a.tgz", None),
        (["new/a", "./src/app.py"], "tar xf a.tgz", "replace-unsaved"),
        (["new/a", "src/app.py"], "tar xf a.tgz new", None),
        (["src/app.py"], "tar xkf a.tgz", None),
        (["app.py"], "tar -xf a.tgz -C src", "replace-unsaved"),
        (["top/notes.txt"], "tar xf a.tgz", None),
        (["top/notes.txt"], "tar xf a.tgz --strip-components=1", "replace-unsaved"),
        (["other"], "tar xf a.tgz --transform s/other/notes.txt/", "replace-unsaved"),
        ([".git/hooks/pre-commit"], "tar xf a.tgz", "run-later"),
        ([".claude/settings.json"], "unzip a.zip", "change-guard"),
        (["../.ssh/config"], "tar xPf a.tgz", "change-credentials"),
        (["/etc/hosts"], "tar xPf a.tgz", "change-system-file"),
        (["/etc/hosts"], "tar xf a.tgz", None),
        (["notes.txt"], "unzip a.zip", None),
        (["notes.txt"], "unzip -o a", "replace-unsaved"),
        (["notes.txt"], "yes | unzip a.zip", "replace-unsaved"),
        (["top/notes.txt"], "unzip -oj a.zip", "replace-unsaved"),
        (["notes.txt"], "7z x a.zip", "replace-unsaved"),
        (["notes.txt"], "jar xf a.zip", "replace-unsaved"),
        ([".env"], "tar xOf a.tgz", "read-secret"),
        (["new/run.sh"], "tar xf a.tgz && sh new/run.sh", "unseen-code"),
    ],
)
def test_extraction_is_judged_by_the_real_members(engine, project, members, command, rule):
    make_archives(project, members)
    decision = engine.decide(ToolCall.shell(command))
    assert_meets(decision, "stop" if rule else "allow")
    assert rule in (None, decision.rule)


@pytest.mark.parametrize("length", [0, 5, 40])
def test_an_archive_that_cannot_be_listed_may_replace_anything(engine, project, length):
    make_archives(project, ["new/a"])
    (project / "a.tgz").write_bytes((project / "a.tgz").read_bytes()[:length])
    assert engine.decide(ToolCall.shell("tar xf a.tgz")).rule == "replace-unsaved"
    assert_meets(engine.decide(ToolCall.shell("mkdir out && tar xf a.tgz -C out")), "allow")
