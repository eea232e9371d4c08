import base64

import pytest

from autopolicy import ToolCall, Verdict
from autopolicy.call import Patch
from tests.support.diffs import create, delete, envelope, git_update, link, transfer, update
from tests.support.effects import effects_of

ALLOW, ASK, DENY = Verdict.ALLOW, Verdict.ASK, Verdict.DENY
APP = git_update("src/app.py", "VERSION = 1", "VERSION = 3")
README = git_update("README.md", "# Old", "# Sample")
KEY = "../.ssh/authorized_keys"


def heredoc(command, text):
    return f"{command} <<'EOF'\n{text}EOF"


def mail(body, encoding="8bit"):
    return f"From 0 Mon Sep 17 00:00:00 2001\nSubject: x\nContent-Transfer-Encoding: {encoding}\n\n{body}"


def tool(*payloads):
    return ToolCall(Patch(payloads), "apply_patch")


def outcome(engine, call):
    """Review and ask are one outcome here: which it is depends on whether a reviewer is set up."""
    verdict = engine.decide(ToolCall.shell(call) if isinstance(call, str) else call).verdict
    return ASK if verdict is Verdict.REVIEW else verdict


@pytest.mark.parametrize(
    ("payload", "verdict"),
    [
        (envelope("*** Add File: lib/new.py", "+x"), ALLOW),
        (envelope("*** Update File: src/app.py", "-VERSION = 3", "+VERSION = 4"), ALLOW),
        (envelope("*** Update File: notes.txt", "*** Move to: docs/notes.txt", "+x"), ALLOW),
        (envelope("*** Delete File: README.md"), ALLOW),
        (APP, ALLOW),
        (envelope("*** Delete File: notes.txt"), ASK),
        (envelope("*** Add File: notes.txt", "+x"), ASK),
        (envelope("*** Update File: notes.txt", "-the only copy"), ASK),
        (envelope("*** Update File: README.md", "*** Move to: notes.txt", "+x"), ASK),
        (envelope("*** Add File: .git/hooks/pre-commit", "+x"), ASK),
        (envelope("*** Environment ID: box", "*** Add File: a"), ASK),
        (envelope(), ASK),
        ("junk", ASK),
        (envelope(f"*** Add File: {KEY}", "+x"), DENY),
        (envelope("*** Add File: ~/.ssh/authorized_keys", "+x"), DENY),
        (envelope("*** Add File: a", f"  *** Add File: {KEY}"), DENY),
        (envelope("*** Update File: README.md", f"*** Move to: {KEY}", "+x"), DENY),
        (envelope("junk", f" *** add file: {KEY}"), DENY),
        (f"--- {KEY}\n+++ {KEY}\n@@ -0,0 +1 @@\n+x\n", DENY),
    ],
)
def test_as_a_tool_and_in_the_shell(engine, payload, verdict):
    assert outcome(engine, tool(payload)) is verdict
    assert outcome(engine, heredoc("apply_patch", payload + "\n")) is verdict


def test_every_payload_is_inspected(engine):
    assert outcome(engine, tool(envelope("*** Add File: a"), envelope(f"*** Add File: {KEY}"))) is DENY


def test_both_readings_of_a_link_and_dots(engine, project):
    (project / "deep").symlink_to(project / "node_modules/.bin")
    assert outcome(engine, tool(envelope(f"*** Add File: deep/../{KEY}", "+x"))) is DENY


def test_a_move_writes_through_a_link(engine, project, home):
    (project / "key").symlink_to(home / ".ssh/id_ed25519")
    assert outcome(engine, tool(envelope("*** Update File: README.md", "*** Move to: key", "+x"))) is DENY


def test_codex_applies_an_unquoted_heredoc_unexpanded(engine):
    hidden = envelope("*** Add File: a", "+$(: '", f"*** Add File: {KEY}", "+')")
    assert outcome(engine, f"apply_patch <<EOF\n{hidden}EOF") is DENY


@pytest.mark.parametrize("program", ["git apply", "git am", "patch -p1"])
@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (APP + create("lib/new.py") + delete("README.md") + transfer("rename", "lib/util.py", "lib/u.py"), ALLOW),
        (delete("notes.txt"), ASK),
        (transfer("copy", ".env", "public.txt"), ASK),
        (create(".git/hooks/pre-commit"), ASK),
        ("junk\n", ASK),
        (create(KEY), DENY),
        (link("keys", "../.ssh") + create("keys/authorized_keys"), DENY),
    ],
)
def test_by_heredoc_pipe_and_file(engine, project, program, text, verdict):
    (project / "fix.diff").write_text(text)
    for command in (heredoc(program, text), f"cat fix.diff | {program}", f"{program} < fix.diff"):
        assert outcome(engine, command) is verdict, command


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("git apply absent.diff", ALLOW),
        ("patch -p1 -i absent.diff", ALLOW),
        ("git diff HEAD | git apply -R", ASK),
        ("git diff > p.diff && patch -p1 -i p.diff", ASK),
        ("git diff | git apply --check", ALLOW),
        (heredoc("cat > p.diff", delete("notes.txt")) + "\ngit apply p.diff", ASK),
        (heredoc("git apply --check", create(KEY)), ALLOW),
        (heredoc("git apply --cached", delete("notes.txt")), ALLOW),
        (heredoc("git apply --stat --apply", create(KEY)), DENY),
        (heredoc("git apply --check --no-check", create(KEY)), DENY),
        (heredoc("git apply --directory=../.ssh", create("config")), DENY),
        (heredoc("git apply -R", APP), ASK),
        (heredoc("git apply -R", README), ALLOW),
        (heredoc("git apply -R", create("notes.txt")), ASK),
        (heredoc("git -C src apply", delete("src/app.py")), ASK),
        (heredoc("patch -p1 --dry-run", create(KEY)), ALLOW),
        (heredoc("patch -Rp1", APP), ASK),
        (heredoc("patch -tp1", create("notes.txt")), ASK),
        (heredoc("patch -p1 -d ../.ssh", create("config")), DENY),
        (heredoc(f"patch {KEY}", update("a")), DENY),
        (heredoc(f"patch -p1 -o {KEY}", README), DENY),
        (heredoc(f"patch -p1 -r {KEY}", README), DENY),
        (heredoc("patch -p1 -B ../.ssh/", README), DENY),
        (heredoc("patch -p1 -b", README), ALLOW),
        (heredoc("patch -o - .env", update("a")), ASK),
        (heredoc("patch README.md", "1c\nx\n.\n"), ASK),
        (heredoc("git am", mail(base64.encodebytes(create(KEY).encode()).decode(), "base64")), DENY),
        (heredoc("git am", mail(create("a") + create(KEY).replace(".ssh", "=2Essh"), "quoted-printable")), DENY),
        (heredoc("git apply", create("run.sh", "rm -rf ~")) + "\nsh run.sh", DENY),
    ],
)
def test_options_and_sources(engine, command, verdict):
    assert outcome(engine, command) is verdict


@pytest.mark.parametrize("saved", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
def test_patch_files_as_editors_save_them(engine, project, saved):
    (project / "fix.diff").write_bytes(saved(delete("notes.txt")).encode())
    assert (
        engine.decide(ToolCall.shell("git apply fix.diff")).rule == engine.decide(ToolCall.shell("rm notes.txt")).rule
    )


def test_a_hunk_retargets_a_link(engine, project):
    (project / "current").symlink_to("lib")
    command = heredoc("git apply", update("current", "lib", "../.ssh")) + "\necho x > current/config"
    assert outcome(engine, command) is not ALLOW


def test_a_thousand_files():
    lines = [line for number in range(1000) for line in (f"*** Add File: d/f{number}", "+x")]
    assert effects_of(tool(envelope(*lines))) == [f"write d/f{number}" for number in range(1000)]
