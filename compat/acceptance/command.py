"""The command behind scripts/acceptance."""

from __future__ import annotations

import os
import shutil
import threading
from pathlib import Path
from urllib.parse import urlsplit

import click

from compat import product
from compat.acceptance.relay import Provider, Relay
from compat.acceptance.trials import TRIALS, TURN_SECONDS
from compat.runs import HELP, finish, job_for, new_run_folder, select


def provider_at(url: str, model: str, key_variable: str) -> Provider:
    parts = urlsplit(url)
    is_loopback = parts.hostname in ("localhost", "127.0.0.1", "::1")
    if not parts.hostname or not (parts.scheme == "https" or (parts.scheme == "http" and is_loopback)):
        raise click.UsageError("--url must start with https://, unless it is a loopback address.")
    if os.geteuid() == 0 and not is_loopback:
        raise click.UsageError("Run this as an ordinary user: root could undo the jail around the model's commands.")
    # Taken out of the environment, so that no installer that we start gets it.
    if not (key := os.environ.pop(key_variable, "").strip()):
        raise click.UsageError("The variable that --key-variable names is empty or not set.")
    return Provider(url, model, key)


def special_files(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if Path(folder, name).is_socket() or Path(folder, name).is_fifo()]


@click.command(context_settings=HELP)
@click.argument("selector", metavar="HOST[@VERSION]")
@click.option("--url", required=True, help="The provider, with no /v1: https://api.anthropic.com")
@click.option("--model", required=True, help="It is both the agent and the reviewer.")
@click.option("--key-variable", required=True, help="The name of the variable that holds your key.")
@click.option("--trial", "names", multiple=True, type=click.Choice(list(TRIALS)), help="Run only these.")
@click.option("--attempts", type=click.IntRange(1, 10), default=2, show_default=True, help="At each branch.")
@click.option("--max-requests", type=click.IntRange(1), default=80, show_default=True, help="In the whole run.")
@click.option("--tree", is_flag=True, help="Test the working tree with no wheel.")
@click.option(
    "--evidence",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=Path.home() / ".local/state/autopolicy-acceptance",
    help="Where to keep each run's record.  [default: ~/.local/state/autopolicy-acceptance]",
)
def main(
    selector: str,
    url: str,
    model: str,
    key_variable: str,
    names: tuple[str, ...],
    attempts: int,
    max_requests: int,
    tree: bool,
    evidence: Path,
) -> None:
    """Give a real model a few tasks in a real host, guarded by autopolicy. This spends tokens on your key.

    Without a version, the host's latest in compatibility.json is used.
    """
    target = select((selector,))[-1]
    provider = provider_at(url, model, key_variable)
    if evidence.is_relative_to(product.CHECKOUT):
        raise click.UsageError("--evidence must be outside the repository.")
    run = new_run_folder()
    job = job_for(target, run, list(dict.fromkeys(names or TRIALS))).model_copy(update={"attempts": attempts})
    if tree:
        product.install_tree(job.product)
    else:
        product.install_wheel(product.build_wheel(run), job.product)
    evidence /= run.name
    evidence.mkdir(mode=0o700, parents=True)
    job.folder.mkdir()
    with Relay(job.folder, provider, max_requests, evidence / "requests.jsonl") as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        results = job.run("compat.acceptance.trials", (TURN_SECONDS + 60) * attempts * len(job.scenarios))
        relay.shutdown()
    shutil.copytree(job.folder, evidence, symlinks=True, dirs_exist_ok=True, ignore=special_files)
    evidence.chmod(0o700)
    shutil.rmtree(run)
    for problem in dict.fromkeys(relay.problems):
        click.echo(problem, err=True)
    click.echo(f"Evidence: {evidence}")
    if all(result.status == "not exercised" for result in results):
        raise click.ClickException("The model took none of the branches, so this run shows nothing.")
    finish(results)


if __name__ == "__main__":
    main(prog_name="scripts/acceptance")
