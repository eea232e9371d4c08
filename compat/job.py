"""One host version's share of a run, and the folder that it leaves."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import click

from autopolicy.doctor import compatibility
from autopolicy.doctor.attestation import Result, Status
from autopolicy.doctor.compatibility import Record, Target
from compat import jail


class Job(Record):
    selector: str  # HOST@VERSION
    scenarios: list[str]
    guarded: bool  # False leaves autopolicy uninstalled
    attempts: int = 1  # at getting a real model to take a branch
    folder: Path
    product: Path
    programs: dict[str, Path]  # the host and the tools that it needs, by the name that each has on PATH

    @property
    def target(self) -> Target:
        return compatibility.load().targets(self.selector)[0]

    @property
    def results_file(self) -> Path:
        return self.folder / "results.jsonl"

    def record(self, scenario: str, status: Status, reason: str) -> None:
        host, _, version = self.selector.partition("@")
        result = Result(host=host, version=version, scenario=scenario, status=status, reason=reason)
        with self.results_file.open("a", encoding="utf-8") as results:
            print(result.model_dump_json(), file=results)

    def run(self, module: str, seconds: int) -> list[Result]:
        """Run `python -m module JOB_FILE` in the jail, and print each result. A scenario with none has failed."""
        started = time.monotonic()
        output = self._run_jailed(module, seconds)
        for name in self.scenarios[len(self._results()) :]:
            self.record(name, "failed", "It never finished.")
        results = self._results()
        report = [f"{self.selector} ({time.monotonic() - started:.0f} s)", *output.splitlines()]
        report += [f"  {each.status:13} {each.scenario}{each.reason and ': '}{each.reason}" for each in results]
        # A host's output may hold control sequences.
        click.echo(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", "\n".join(report)))
        return results

    def _results(self) -> list[Result]:
        lines = self.results_file.read_bytes().splitlines() if self.results_file.exists() else []
        return [Result.model_validate_json(line) for line in lines]

    def _run_jailed(self, module: str, seconds: int) -> str:
        home, own_product, job_file = self.folder / "home", self.folder / "product", self.folder / "job.json"
        home.mkdir(parents=True)
        (self.folder / "bin").mkdir()
        for name, program in self.programs.items():
            (self.folder / "bin" / name).symlink_to(program)
        # Scenarios take the installation away for a while, so each job has its own.
        shutil.copytree(self.product, own_product, symlinks=True, copy_function=os.link)
        job_file.write_text(self.model_dump_json(indent=1))
        writable = {self.folder: self.folder, jail.HOME: home, self.product: own_product}
        command = jail.jailed([sys.executable, "-m", module, job_file], self.programs, writable)
        try:
            done = subprocess.run(
                command, env=jail.ENVIRONMENT, input="", capture_output=True, text=True, timeout=seconds
            )
        except subprocess.TimeoutExpired:
            return f"Stopped after {seconds} s."
        finally:
            shutil.rmtree(own_product)
        return done.stdout + done.stderr
