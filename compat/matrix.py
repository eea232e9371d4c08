"""The command behind scripts/matrix."""

from __future__ import annotations

import platform
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import click

from autopolicy.doctor import attestation
from autopolicy.doctor.attestation import Attestation, AttestationError, Result
from compat import controls, product
from compat.runs import FILE, HELP, finish, job_for, new_run_folder, select
from compat.scenarios import SCENARIOS

TIME_LIMIT = 1200  # seconds for one host version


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


@click.command(context_settings=HELP)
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
    try:
        signing_key = attestation.load_private_key(key) if key else None
        run = new_run_folder()
        scenarios = sorted(dict.fromkeys(names or SCENARIOS), key=lambda name: SCENARIOS[name].stops_host)
        queue = [job_for(target, run, scenarios, guarded=control != controls.UNGUARDED) for target in targets]
        if tree:
            product.install_tree(run / "product")
        else:
            # A copy, so that the file that is attested is the one that was installed.
            wheel = Path(shutil.copy(wheel, run)) if wheel else product.build_wheel(run)
            product.install_wheel(wheel, run / "product")
    except AttestationError as error:
        raise click.ClickException(str(error)) from None
    if control:
        controls.sabotage(product.package_in(run / "product"), control)
    with ThreadPoolExecutor(jobs) as pool:
        results = [
            result
            for results in pool.map(lambda job: job.run("compat.inside", TIME_LIMIT), queue)
            for result in results
        ]
    if wheel and not control:
        attestation.write(attest(wheel, results), attestation_file, signing_key)
        click.echo(f"{'Signed' if key else 'Unsigned'} attestation: {attestation_file}")
    if keep or any(result.status == "failed" for result in results):
        click.echo(f"The run's files: {run}")
    else:
        shutil.rmtree(run)
    finish(results)


if __name__ == "__main__":
    main(prog_name="scripts/matrix")
