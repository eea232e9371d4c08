"""The command behind scripts/validation."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import click

from autopolicy.doctor import attestation, compatibility
from autopolicy.doctor.attestation import Attestation, AttestationError, Result
from compat.product import CHECKOUT
from compat.runs import FILE, HELP

PAGE = """\
# Validation

`scripts/validation` generates this page from one run of [the product test](docs/compatibility.md). Do not edit it.

**{outcome}**

| Run | |
|---|---|
| Wheel | `{evidence.wheel}`, installed in a new environment and wired in by its own `install` |
| SHA-256 | `{evidence.wheel_sha256}` |
| Finished | {evidence.finished:%Y-%m-%d %H:%M} UTC |
| Machine | {evidence.system}, Python {evidence.python} |
| Model and reviewer | a scripted fixture on loopback |

## Hosts

{hosts}

## Scenarios

{scenarios}

## Failed or not exercised

{exceptions}

## Not run

- A real model, as the agent or as the reviewer. `scripts/acceptance` tries one with your own key.
- macOS and Windows.
- Any host version that is not listed above.
- Any other way of starting a host than [the one that the test uses](docs/compatibility.md#how-each-host-is-driven).
"""
_STATUSES = ("passed", "failed", "not exercised")


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    lines.insert(1, ["---"] * len(lines[0]))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_text(reason: str) -> str:
    """A failure's reason quotes a host's output, which must not become markup."""
    return "".join(f"\\{letter}" if letter in "\\`*_[]<>|&!~" else letter for letter in " ".join(reason.split()))


def tally(results: Iterable[Result]) -> list[int]:
    counts = Counter[str](result.status for result in results)
    return [counts[status] for status in _STATUSES]


def render(evidence: Attestation) -> str:
    declared = {str(target): list[Result]() for target in compatibility.load().targets()}
    by_host = defaultdict(list, declared)
    exceptions = defaultdict(list)
    for result in evidence.results:
        by_host[f"{result.host}@{result.version}"].append(result)
        if result.status != "passed":
            exceptions[result.scenario, result.status, result.reason].append(f"{result.host}@{result.version}")
    not_run = {host: len(evidence.scenarios) - len(results) for host, results in by_host.items()}
    counts = zip((*tally(evidence.results), sum(not_run.values())), (*_STATUSES, "not run"), strict=True)
    return PAGE.format(
        evidence=evidence,
        outcome=", ".join(f"{count} {status}" for count, status in counts) + ".",
        hosts=table(
            ["Host", "Passed", "Failed", "Not exercised", "Not run"],
            ([host, *tally(results), not_run[host]] for host, results in by_host.items()),
        ),
        scenarios=table(
            ["Scenario", "A pass shows", "Passed", "Failed", "Not exercised"],
            (
                [name, claim, *tally(result for result in evidence.results if result.scenario == name)]
                for name, claim in evidence.scenarios.items()
            ),
        ),
        exceptions=table(
            ["Scenario", "Outcome", "On", "Why"],
            (
                [name, status, ", ".join(hosts), as_text(why)]
                for (name, status, why), hosts in sorted(exceptions.items())
            ),
        ),
    )


@click.command(context_settings=HELP)
@click.argument("attestation_file", metavar="[ATTESTATION]", type=FILE, default=CHECKOUT / "build/attestation.json")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), default=CHECKOUT / "VALIDATION.md")
def main(attestation_file: Path, output: Path) -> None:
    """Write VALIDATION.md from an attestation: by default that of the latest scripts/matrix run."""
    try:
        page = render(attestation.read_unverified(attestation_file))
    except AttestationError as error:
        raise click.ClickException(str(error)) from None
    output.write_text(page, encoding="utf-8")
    click.echo(f"Wrote {output}")


if __name__ == "__main__":
    main(prog_name="scripts/validation")
