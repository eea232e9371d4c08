"""A whole `autopolicy check` process, without and with a policy file, beside `nah test`."""

import subprocess
from collections.abc import Callable

from bench import rivals
from bench.harness import BIN, Bench, in_turns, report
from tests.support.project import write_files


def run(bench: Bench) -> None:
    other = bench.home / "other"
    write_files(other, {".autopolicy.toml": '[[rules]]\ncommand = "git push"\nverdict = "deny"\n'})
    contenders = {
        "autopolicy check": _running("autopolicy", "check", "--"),
        "with a policy file": _running("autopolicy", "check", "--cwd", str(other), "--"),
        rivals.NAH: _running("nah", "test", "--"),
    }
    in_turns(contenders, ["true"])
    report(in_turns(contenders, bench.commands[: 6 if bench.quick else 30]))


def _running(program: str, *arguments: str) -> Callable[[str], None]:
    def call(command: str) -> None:
        done = subprocess.run([BIN / program, *arguments, command], capture_output=True)
        if not done.stdout:
            raise RuntimeError(f"{program} gave no verdict: {done.stderr.decode()}")

    return call
