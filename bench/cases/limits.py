"""The hook, with no server and under a memory cap, on events past each limit and just inside them."""

import os
import re
import time
from pathlib import Path

import autopolicy
from bench.harness import Bench
from tests.support.hook_client import Hook
from tests.support.limits import INSIDE, JUDGING_MEGABYTES, PAST, REFUSING_MEGABYTES, capped


def run(bench: Bench) -> None:
    hook = Hook(Path(autopolicy.__file__).parent, bench.home)
    hook.argv = [word for word in hook.argv if word not in ("-X", "importtime")]
    past = {label: make for label, (make, _) in PAST.items()}
    for title, megabytes, events in (("past", REFUSING_MEGABYTES, past), ("inside", JUDGING_MEGABYTES, INSIDE)):
        print(f"  {title} a limit, in at most {megabytes:,} MB")
        hook.wrapper = capped(megabytes)
        for label, make in list(events.items())[:: 5 if bench.quick else 1]:
            print(f"    {label:36}{_measured(hook, hook.event(**make()))}", flush=True)
            bench.stop_server()


def _measured(hook: Hook, event: bytes) -> str:
    started, before = time.perf_counter(), os.times()
    process = hook.begin_with(event)
    text = "".join(process.communicate())
    seconds, after = time.perf_counter() - started, os.times()
    processor = after.children_user + after.children_system - before.children_user - before.children_system
    reason = re.sub(r".*(?:not to run this call\.|Reason\":|past a limit:) ", "", text.strip())
    return f"{seconds:5.1f} s ({processor:4.1f} s of processor)   exit {process.returncode}   {reason[:70]}"
