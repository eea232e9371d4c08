"""The time and the peak memory of whole runs of the command line."""

import subprocess
import sys
from typing import NamedTuple

from bench.harness import BIN

# A child's peak starts at its parent's size, so a small process starts the one that is measured.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Usage(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float


def measure(*arguments: object) -> Usage:
    command = [sys.executable, "-S", "-c", _LAUNCHER, str(BIN / "autopolicy"), *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, processor_seconds, peak = map(float, done.stderr.splitlines()[-1].split())
    return Usage(seconds, processor_seconds, peak / (1 << 20 if sys.platform == "darwin" else 1 << 10))


def compare(label: str, tenth: Usage, whole: Usage) -> None:
    """The ratio is of processor time, which other work on the machine disturbs less."""
    times = f"{whole.seconds:6.1f} s ({whole.processor_seconds:5.1f} s of processor)"
    ratio = f"{whole.processor_seconds / tenth.processor_seconds:5.1f}x a tenth of it"
    print(f"  {label:44}{times}{ratio}   {whole.megabytes:.0f} MB, a tenth {tenth.megabytes:.0f} MB", flush=True)
