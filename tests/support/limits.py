"""Events past each limit and just inside them, for the tests and the benchmark. Commands are only judged, never run."""

from autopolicy.hosts.adapter import MAX_EVENT_BYTES
from autopolicy.syntax.errors import MAX_COMMAND_BYTES, MAX_NESTING, MAX_PATCH_BYTES
from tests.support.hosts import REVIEWED

REFUSING_MEGABYTES = 200
JUDGING_MEGABYTES = 1_000
_NEARLY_AN_EVENT = MAX_EVENT_BYTES - 4096


def capped(megabytes):
    """The start of an argv, for a program that may allocate no more."""
    return ["sh", "-c", f'ulimit -d {megabytes << 10} && exec "$@"', "sh"]


def shell(command):
    return {"command": command}


def tool(name, arguments):
    return {"tool_name": name, "tool_input": arguments}


def nested(opening, closing, depth):
    return f"{opening * depth}ls{closing * depth}"


def filled(piece, start="", end=""):
    """Nearly 1 MiB of `piece`, with a new number for each `#`, and then a loss that must not go unseen."""
    pieces, size = [start], len(start + end) + 200
    while size + len(piece) < MAX_COMMAND_BYTES:
        pieces.append(piece.replace("#", str(len(pieces))))
        size += len(pieces[-1])
    return shell(f"{''.join(pieces)}{end}\n{REVIEWED}")


def patch(body):
    return tool("apply_patch", {"command": f"*** Begin Patch\n{body}*** Delete File: notes.txt\n*** End Patch\n"})


# Each makes the event's fields, and has what the refusal must say.
PAST = {
    "a command of 1 MiB and a byte": (lambda: shell("a;" * (MAX_COMMAND_BYTES // 2) + "a"), "1 MiB"),
    "a command of 31 MiB": (lambda: shell("cat <<E\n" + "a b;" * (31 << 18)), "1 MiB"),
    "an event of 32 MiB and more": (lambda: shell("a" * MAX_EVENT_BYTES), "32 MiB"),
    "a patch of 4 MiB and more": (lambda: patch("*** Add File: a\n" + "+a\n" * (2 << 20)), "4 MiB"),
    "65 subshells": (lambda: shell(nested("( ", " )", MAX_NESTING + 1)), "64 deep"),
    "100,000 substitutions": (lambda: shell(nested('"$(', ')"', 100_000)), "64 deep"),
    "65 wrappers": (lambda: shell(nested("env ", "", MAX_NESTING + 1)), "64 deep"),
    "a script that runs itself": (lambda: shell("echo 'sh s' > s; sh s"), "64 deep"),
    "1,000 PowerShell blocks": (lambda: shell(f"pwsh -c '{nested('& {', '}', 1000)}'"), "64 deep"),
    "1 MiB of a;": (lambda: filled("a;"), "100,000 commands"),
    "a path of 500,000 parts": (lambda: shell("rm " + "a/" * 500_000), "2,048 parts"),
    "a file doubled 40 times": (lambda: shell("echo a > f;" + "cat f f > g; cat g g > f;" * 20), "128 MiB"),
    "braces": (lambda: shell("rm " + "{a,b}" * 200), "only known while"),
    "braces of long words": (lambda: shell("rm " + "a" * 1_000_000 + "{a,b}" * 10), "only known while"),
    "loops": (lambda: shell("x=a; while a; do x=$x$x; done; rm $x"), "only known while"),
    "a million rounds": (lambda: shell("for a in {1..99}; do " * 3 + "rm $a" + "; done" * 3), "only known while"),
    "a glob": (lambda: shell("rm " + "*/../" * 16 + "*"), "only known while"),
}

INSIDE = {
    "70,000 commands": lambda: filled("ls -la x y z w;"),
    "70,000 pipes": lambda: filled("grep -v a#|", end="cat"),
    "500,000 arguments": lambda: filled(" a", "echo"),
    "140,000 deletions": lambda: filled(" f#", "rm"),
    "one deletion, 500,000 times": lambda: filled(" a", "rm -r"),
    "500,000 globs": lambda: filled(" *", "ls"),
    "walks of a large tree": lambda: filled(" /usr/**/a#", "ls"),
    "a glob of 1 MiB": lambda: filled("*a", "ls "),
    "options in one word": lambda: filled("a", "ls -"),
    "unknown options in one word": lambda: filled("%", "git -"),
    "100,000 unknown options": lambda: filled(" --a#", "git"),
    "40,000 unknown programs": lambda: filled("a-program-that-is-new-#;"),
    "redirections to one file": lambda: filled(" >a", "echo"),
    "100,000 assignments": lambda: filled("v#=1 ", end="ls"),
    "a long variable, often": lambda: filled('echo "$x$x";', f"x={'a' * 400_000};"),
    "nested braces": lambda: shell(f"echo {nested('{a,', '}', 200_000)}; {REVIEWED}"),
    "63 subshells, often": lambda: filled(nested("( ", " )", MAX_NESTING - 1) + ";"),
    "60 nested loops": lambda: shell(nested("while a; do x=$x.; ", "; done", 60) + f"; {REVIEWED}"),
    "questions for git": lambda: filled("git reset --hard HEAD~#;"),
    "endless Python": lambda: filled("python -c 'while 1: x = [a for a in range(99999)]';"),
    "1 MiB of PowerShell": lambda: filled("gc a#|", "pwsh -c '", "gc'"),
    "1 MiB of cmd": lambda: filled("type a#&", "cmd /c '", "dir'"),
    "a patch of 4 MiB": lambda: patch("*** Add File: a\n" + "+a\n" * (MAX_PATCH_BYTES // 3 - 100)),
    "a patch of 170,000 files": lambda: patch("".join(f"*** Add File: {n}\n+\n" for n in range(170_000))),
    "32 MiB in one argument of a tool": lambda: tool("mcp__a__send", {"path": "a=" * (_NEARLY_AN_EVENT // 2)}),
    "32 MiB in the name of an argument": lambda: tool("mcp__a__send", {"aB" * (15 << 20): ["a"] * 9_000}),
    "32 MiB of arguments of a tool": lambda: tool("mcp__a__send", {"paths": ["a"] * (_NEARLY_AN_EVENT // 5)}),
    "32 MiB of empty arguments": lambda: tool("mcp__a__send", {"items": [{}] * (_NEARLY_AN_EVENT // 4)}),
    "32 MiB of SQL": lambda: tool("mcp__a__query", {"sql": "select 1;" * (_NEARLY_AN_EVENT // 10) + "drop table a"}),
    "32 MiB of a URL": lambda: tool("mcp__a__send", {"url": "https://" + "a." * (_NEARLY_AN_EVENT // 2)}),
    "32 MiB of a tool's name": lambda: tool("mcp__" + "a_" * (_NEARLY_AN_EVENT // 2), {}),
    "32 MiB of output": lambda: {"name": "PostToolUse", "tool_response": "key=a " * (_NEARLY_AN_EVENT // 6)},
    "a prompt of 32 MiB": lambda: {"name": "UserPromptSubmit", "prompt": "key=a " * (_NEARLY_AN_EVENT // 6)},
}
