"""Parsing bash, beside the whole of nah's decision."""

from contextlib import suppress

from autopolicy.syntax.bash import parse
from autopolicy.syntax.errors import ParseError
from bench import rivals
from bench.harness import Bench, in_turns, report


def run(bench: Bench) -> None:
    def ours(command: str) -> None:
        with suppress(ParseError):
            parse(command)

    contenders = {"autopolicy's parser": ours, rivals.NAH: rivals.nah_library()}
    in_turns(contenders, ["true | cat"])
    report(in_turns(contenders, bench.commands[: 400 if bench.quick else None], turn=20), tail=True)
