"""One host version's share of a run, and the folder that it leaves."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

from autopolicy.doctor import compatibility
from autopolicy.doctor.compatibility import Record, Target
from compat import jail

TIME_LIMIT = 1200  # seconds


class Job(Record):
    selector: str  # HOST@VERSION
    scenarios: list[str]
    guarded: bool  # False leaves autopolicy uninstalled
    folder: Path
    product: Path
    programs: dict[str, Path]  # the host and the tools that it needs, by the name that each has on PATH

    @property
    def target(self) -> Target:
        return compatibility.load().targets(self.selector)[0]

    @property
    def results_file(self) -> Path:
        return self.folder / "results.jsonl"

    def run_jailed(self, module: str) -> str:
        """Run `python -m module JOB_FILE` in the jail, and return what it printed."""
        home, own_product, job_file = self.folder / "home", self.folder / "product", self.folder / "job.json"
        home.mkdir(parents=True)
        (self.folder / "bin").mkdir()
        for name, program in self.programs.items():
            (self.folder / "bin" / name).symlink_to(program)
        # Scenarios take the installation away for a while, so each job has its own.
        shutil.copytree(self.product, own_product, symlinks=True, copy_function=os.link)
        job_file.write_text(self.model_dump_json(indent=1))
        writable = {self.folder: self.folder, jail.HOME: home, self.product: own_product}
        command = jail.jailed([sys.executable, "-m", module, job_file], self.programs["bwrap"], writable)
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TIME_LIMIT)
        except subprocess.TimeoutExpired:
            return f"Stopped after {TIME_LIMIT} s."
        finally:
            shutil.rmtree(own_product)
        return done.stdout + done.stderr
