"""What the commands share: choosing hosts, a run's folder, a job for each host version, and the last line."""

from __future__ import annotations

import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NoReturn

import click

from autopolicy.doctor import compatibility
from autopolicy.doctor.attestation import Result
from autopolicy.doctor.compatibility import Target
from compat import cache
from compat.job import Job

KEEP_SECONDS = 24 * 3600
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
HELP = {"help_option_names": ["-h", "--help"]}


def select(selectors: tuple[str, ...]) -> list[Target]:
    try:
        chosen = [target for selector in selectors or ("",) for target in compatibility.load().targets(selector)]
    except LookupError as error:
        raise click.UsageError(str(error)) from None
    return list({str(target): target for target in chosen}.values())


def new_run_folder() -> Path:
    runs = cache.ROOT / "runs"
    runs.mkdir(parents=True, exist_ok=True)
    for old in runs.iterdir():
        if old.name < time.strftime("%Y%m%d-%H%M%S", time.gmtime(time.time() - KEEP_SECONDS)):
            shutil.rmtree(old, ignore_errors=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-", time.gmtime()), dir=runs))


def job_for(target: Target, run: Path, scenarios: list[str], *, guarded: bool = True) -> Job:
    tools = cache.tools()
    programs = {**tools, target.host.program: cache.host_program(target, tools)}
    del programs["npm"]
    return Job(
        selector=str(target),
        scenarios=scenarios,
        guarded=guarded,
        folder=run / str(target),
        product=run / "product",
        programs=programs,
    )


def finish(results: list[Result]) -> NoReturn:
    counts = Counter(result.status for result in results)
    click.echo(f"{counts['passed']} passed, {counts['failed']} failed, {counts['not exercised']} skipped")
    sys.exit(1 if counts["failed"] else 0)
