"""Time autopolicy beside other tools. Only ratios within one run mean anything."""

import argparse
import ast
import os
import platform
import sys
import traceback
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main() -> int:
    sys.path.append(str(ROOT))  # last, so that it is the installed autopolicy that is timed
    from bench.harness import read_commands, scratch_bench

    cases = {path.stem: path for path in sorted(ROOT.glob("bench/cases/[!_]*.py"))}
    arguments = _parse_arguments(cases)
    commands = read_commands(arguments.commands)
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    print(f"{len(commands):,} distinct commands from {arguments.commands.name}{' (quick run)' * arguments.quick}")
    failed = False
    for name in arguments.cases or cases:
        print(f"\n{name}: {_summary(cases[name])}", flush=True)
        try:
            with scratch_bench(commands, quick=arguments.quick) as bench:
                import_module(f"bench.cases.{name}").run(bench)
        except Exception:  # The other cases are still worth their figures.
            traceback.print_exc()
            failed = True
    return int(failed)


def _summary(case: Path) -> str:
    return (ast.get_docstring(ast.parse(case.read_bytes())) or "").partition("\n")[0]


def _parse_arguments(cases: dict[str, Path]) -> argparse.Namespace:
    corpus = ROOT.parent / "shared/eval/real-bash.jsonl"
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog="cases:\n" + "\n".join(f"  {name:12}{_summary(path)}" for name, path in cases.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="all of them by default")
    parser.add_argument(
        "--commands",
        type=Path,
        default=corpus if corpus.exists() else ROOT / "fixtures/bench-commands.jsonl",
        metavar="FILE",
        help='JSON lines with a bash "command" each; none is ever run',
    )
    parser.add_argument("--quick", action="store_true", help="fewer samples and smaller inputs")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in cases]:
        parser.error(f"there is no case {unknown[0]}; choose from {', '.join(cases)}")
    if not arguments.commands.is_file():
        parser.error(f"{arguments.commands} is not a file")
    return arguments


sys.exit(main())
