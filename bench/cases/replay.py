"""`autopolicy replay` on 100,000 calls and on a tenth of that. The aim is under a minute, in flat memory."""

import subprocess
from itertools import cycle, islice
from pathlib import Path

from bench.harness import Bench
from bench.usage import compare, measure
from tests.support.histories import START, claude_history, codex_rows, codex_script, write_rows
from tests.support.project import write_files

SESSION = 250  # calls
OUTPUT = "a line of a tool's output\n" * 80


def run(bench: Bench) -> None:
    size = 10_000 if bench.quick else 100_000
    trial = bench.home / "trial.toml"
    trial.write_text('[[rules]]\ncommand = "git status *"\nverdict = "ask"\n')
    sizes = (size // 10, size)

    claude = [_claude(bench, count) for count in sizes]
    for label, options in {"": [], ", --html": ["--html", "-"], ", --policy": ["--policy", trial]}.items():
        compare(f"Claude Code, {size:,} calls{label}", *(measure("replay", folder, *options) for folder in claude))
    compare(f"Codex's code mode, {size:,} calls", *(measure("replay", _codex(bench, count)) for count in sizes))
    searches = (_searches(bench, count // 10) for count in sizes)
    compare(
        f"{size // 10:,} searches and writes, {size // 50:,} folders", *(measure("replay", one) for one in searches)
    )


def _sessions(bench: Bench, count: int) -> list[list[str]]:
    """No two commands are the same, so that nothing gains from remembering one."""
    commands = [f"{command} # {number}" for number, command in enumerate(islice(cycle(bench.commands), count))]
    return [commands[start : start + SESSION] for start in range(0, count, SESSION)]


def _claude(bench: Bench, count: int) -> Path:
    folder = bench.home / f"claude-{count}"
    for number, commands in enumerate(_sessions(bench, count)):
        start = START + number * 20_000
        claude_history(folder, bench.project, commands, session=f"s{number}", start=start, output=OUTPUT)
    return folder


def _codex(bench: Bench, count: int) -> Path:
    folder = bench.home / f"codex-{count}"
    for number, commands in enumerate(_sessions(bench, count)):
        scripts = (codex_script(f"text(await tools.exec_command({{cmd: {command!r}}}))") for command in commands)
        write_rows(folder / f"{number}.jsonl", codex_rows(bench.project, scripts, session=f"s{number}"))
    return folder


def _searches(bench: Bench, count: int) -> Path:
    """A recursive search looks for secret files in all that it would read, and a write asks git what it replaces."""
    folder = bench.home / f"searches-{count}"
    names = [f"src/{number // 40}/{number}/a.py" for number in range(count // 5)]
    write_files(folder / "work", dict.fromkeys(names, "old\n"))
    for arguments in (["init"], ["add", "."], ["-c", "gc.auto=0", "commit", "--message=All"]):
        subprocess.run(["git", *arguments], cwd=folder / "work", check=True, capture_output=True)
    writes = [("Write", {"file_path": name, "content": "new\n"}) for name in names]
    searches = [("Grep", {"pattern": f"name{number}"}) for number in range(count - len(writes))]
    return claude_history(folder, folder / "work", [*writes, *searches])
