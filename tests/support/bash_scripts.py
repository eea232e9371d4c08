"""Bash scripts for tests, and real bash to compare with. The scripts name only stand-in programs and relative files."""

import json
import re
import subprocess

from hypothesis import strategies as st

from tests.support.oracles import ROOT, program

CASES = json.loads((ROOT / "fixtures/syntax/bash.json").read_text(encoding="utf-8"))

# C stands for a command and W for a word. `u` is unset and `y` is 1.
_COMMANDS = (
    *("a W", "b W W", "x=W a", "x=W", "x=(W W)", "x[W]=W", "a <<<W", "a 2>&1 W", "a W >f", "declare x=(W)"),
    *("C; C", "C\nC", "C && C", "C || C", "{ C; } | { C; }", "( C )", "! { C; }", "time { C; }", "{ C; } & wait"),
    *("if C; then C; else C; fi", "for x in W; do C; done", "while C; do C; break; done", "a # W\nC"),
    *("case W in W) C;& *) C;; esac", "[[ W == W ]]", "[[ -n W && W =~ W ]]", "(( W ))", "g() { a W; }; g; C"),
    *("{ a <<E\nW\nE\n}", "{ a <<-'E'; b\n\tW\n\tE\n}", "a \\\nW"),
)
_WORDS = (
    *("WW", '"W"', "$( C )", "$( C )", "<( C )", "{W,W}", "$(( W ))"),
    *("${u:-W}", '"${u:-W}"', "${y:+W}", "${y#W}", '"${y%W}"', "${y/W/W}", "${y[W]}", "${y:0:W}"),
)
_LEAVES = {
    "C": ("a", "b", "c", "true", "false", "'a'", "\\b"),
    "W": ("1", "$y", "$(c)", "`d`", "'$(e)'", "\\$y", "$'\\''", "'#'", '""', "x\\\ny"),
}


@st.composite
def scripts(draw, kind="C", depth=3):
    """Mostly valid scripts that end by themselves."""
    if depth <= 0:
        return draw(st.sampled_from(_LEAVES[kind]))
    template = draw(st.sampled_from(_COMMANDS if kind == "C" else _WORDS))
    return re.sub("[CW]", lambda hole: draw(scripts(hole[0], depth - draw(st.integers(1, 3)))), template)


def bash_accepts(script):
    """Whether `bash -n` finds no fault, with extglob on or off. It reports a bad `[[` without failing."""
    for option in ("-O", "+O"):
        check = subprocess.run(
            [program("bash"), option, "extglob", "-n"], input=script.encode(), capture_output=True, env={}
        )
        if check.returncode == 0 and all(b"warning" in line for line in check.stderr.splitlines()[:1]):
            return True
    return False


def programs_started(script, folder):
    """Run a script where no program can be found, and return the names that bash looked for."""
    log = folder / "started"
    log.write_text("")
    environment = {
        "PATH": str(folder / "empty"),
        "HOME": str(folder),
        "LOG": str(log),
        "y": "1",
        "BASH_FUNC_command_not_found_handle%%": '() { printf "%s\\n" "$1" >>"$LOG"; }',
    }
    # Capturing the output waits for process substitutions and background jobs too.
    command = [program("bash"), "--norc", "-c", "--", script]
    subprocess.run(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    return set(log.read_bytes().decode().split("\n")[:-1])
