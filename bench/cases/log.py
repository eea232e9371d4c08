"""`autopolicy log` on a store of a million decisions, and on a tenth of that."""

import os
import time
from pathlib import Path
from unittest import mock

from autopolicy.session.log import Entry
from autopolicy.session.store import store_of
from bench.harness import Bench
from bench.usage import Usage, compare, measure

OPTIONS = (
    "",
    "--json",
    "-n 20",
    "--verdict deny",
    "--verdict deny -n 20",
    "--session s7-",
    "--session none -n 20",
    "--since 1h",
    "--html -",
    "--html - --verdict deny --since 7d",
)


def run(bench: Bench) -> None:
    size = 100_000 if bench.quick else 1_000_000
    homes = [_filled(bench, count) for count in (size // 10, size)]
    print(f"  {size:,} rows")
    for options in OPTIONS:
        compare(f"log {options}", *(_measure_in(home, options) for home in homes))


def _measure_in(home: Path, options: str) -> Usage:
    with mock.patch.dict(os.environ, HOME=str(home)):
        return measure("log", *options.split())


def _filled(bench: Bench, count: int) -> Path:
    """Over 80 days, with one call in ten stopped. The rows go in directly, as the store would prune itself."""
    home, now = bench.home / f"log-{count}", time.time()

    def entry(number: int) -> Entry:
        verdict = "deny" if number % 100 == 0 else "ask" if number % 10 == 0 else "allow"
        command = f"{bench.commands[number % len(bench.commands)][:2000]} # {number}"
        moment = now - 80 * 86_400 * (1 - number / count)
        rule, program = f"rule-{number % 37}", f"program{number % 501}"
        place = ("claude-code", f"s{number // 250}-", "", str(bench.project), "Bash")
        return Entry(moment, *place, command, verdict, rule, "A reason of some length. " * 3, "", 250, program)

    insert = f"INSERT INTO log ({', '.join(Entry._fields)}) VALUES ({', '.join('?' * len(Entry._fields))})"
    with store_of(str(home)).transaction() as database:
        database.executemany(insert, map(entry, range(count)))
    store_of(str(home)).close()
    return home
