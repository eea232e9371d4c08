"""The command behind scripts/matrix."""

from __future__ import annotations

import platform
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import click

from autopolicy.doctor import attestation, compatibility
from autopolicy.doctor.attestation import Attestation, AttestationError, Result
from autopolicy.doctor.compatibility import Target
from compat import cache, controls, product
from compat.job import Job
from compat.scenarios import SCENARIOS

KEEP_SECONDS = 24 * 3600
FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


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


def run_job(job: Job) -> list[Result]:
    """A result for each of the job's scenarios. One that was never reached has failed."""
    started = time.monotonic()
    output = job.run_jailed("compat.inside")
    lines = job.results_file.read_text().splitlines() if job.results_file.exists() else []
    results = [Result.model_validate_json(line) for line in lines]
    host, _, version = job.selector.partition("@")
    for name in job.scenarios[len(results) :]:
        results.append(Result(host=host, version=version, scenario=name, status="failed", reason="Never finished."))
    report = [f"{job.selector} ({time.monotonic() - started:.0f} s)", *output.splitlines()]
    report += [f"  {result.status:13} {result.scenario}{result.reason and ': '}{result.reason}" for result in results]
    click.echo("\n".join(report))
    return results


def attest(wheel: Path, results: list[Result]) -> Attestation:
    return Attestation(
        wheel=wheel.name,
        wheel_sha256=attestation.sha256(wheel),
        finished=datetime.now(UTC).replace(microsecond=0),
        system=f"{platform.system()} {platform.machine()}",
        python=platform.python_version(),
        scenarios={name: scenario.claim for name, scenario in SCENARIOS.items()},
        results=tuple(results),
    )


def select(selectors: tuple[str, ...]) -> list[Target]:
    try:
        chosen = [target for selector in selectors or ("",) for target in compatibility.load().targets(selector)]
    except LookupError as error:
        raise click.UsageError(str(error)) from None
    return list({str(target): target for target in chosen}.values())


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("selectors", nargs=-1, metavar="[HOST[@VERSION]]...")
@click.option("-s", "--scenario", "names", multiple=True, type=click.Choice(list(SCENARIOS)), help="Run only these.")
@click.option("--wheel", type=FILE, help="Test this wheel instead of building one.")
@click.option("--tree", is_flag=True, help="Test the working tree with no wheel. Quicker, and attests nothing.")
@click.option("--control", type=click.Choice(controls.NAMES), help="Break the guard, to see scenarios fail.")
@click.option("--keep", is_flag=True, help="Keep the run's files even if nothing failed.")
@click.option("--jobs", type=click.IntRange(1), default=2, show_default=True, help="Host versions to run at once.")
@click.option("--key", type=FILE, help="Sign the attestation with this Ed25519 private key (PEM).")
@click.option(
    "--attestation",
    "attestation_file",
    type=click.Path(dir_okay=False, path_type=Path),
    default=product.CHECKOUT / "build/attestation.json",
    help="Where to write it.  [default: build/attestation.json]",
)
def main(
    selectors: tuple[str, ...],
    names: tuple[str, ...],
    wheel: Path | None,
    tree: bool,
    control: str | None,
    keep: bool,
    jobs: int,
    key: Path | None,
    attestation_file: Path,
) -> None:
    """Run the product test: every scenario on every host version in compatibility.json, or on those named."""
    targets = select(selectors)
    if tree and wheel:
        raise click.UsageError("Give --tree or --wheel, not both.")
    if key and (tree or control):
        raise click.UsageError("A run with --tree or --control attests nothing, so there is nothing to sign.")
    if sys.platform != "linux":
        raise click.ClickException("The matrix needs Linux, whose namespaces keep the hosts from your files.")
    try:
        signing_key = attestation.load_private_key(key) if key else None
        run = new_run_folder()
        scenarios = list(dict.fromkeys(names or SCENARIOS))
        queue = [job_for(target, run, scenarios, guarded=control != controls.UNGUARDED) for target in targets]
        if tree:
            product.install_tree(run / "product")
        else:
            wheel = wheel or product.build_wheel(run / "wheel")
            product.install_wheel(wheel, run / "product")
    except (cache.SetupError, AttestationError) as error:
        raise click.ClickException(str(error)) from None
    if control:
        controls.sabotage(product.package_in(run / "product"), control)
    with ThreadPoolExecutor(jobs) as pool:
        results = [result for results in pool.map(run_job, queue) for result in results]
    if wheel and not control:
        attestation.write(attest(wheel, results), attestation_file, signing_key)
        click.echo(f"{'Signed' if key else 'Unsigned'} attestation: {attestation_file}")
    counts = Counter(result.status for result in results)
    if keep or counts["failed"]:
        click.echo(f"The run's files: {run}")
    else:
        shutil.rmtree(run)
    click.echo(f"{counts['passed']} passed, {counts['failed']} failed, {counts['not exercised']} skipped")
    sys.exit(1 if counts["failed"] else 0)


if __name__ == "__main__":
    main(prog_name="scripts/matrix")
