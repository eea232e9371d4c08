"""The command behind scripts/release-check."""

from __future__ import annotations

import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from email.parser import BytesHeaderParser
from pathlib import Path

import click
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion, Version
from pydantic import ValidationError

from autopolicy.doctor import attestation
from autopolicy.doctor.attestation import Attestation, AttestationError
from autopolicy.doctor.compatibility import Compatibility
from compat.cache import run
from compat.product import CHECKOUT
from compat.runs import FILE, HELP
from compat.scenarios import SCENARIOS


def read_wheel(wheel: Path) -> tuple[Version, Compatibility]:
    """The version and the hosts that the wheel itself declares."""
    try:
        name, version, _, _ = parse_wheel_filename(wheel.name)
        with zipfile.ZipFile(wheel) as archive:
            metadata = BytesHeaderParser().parsebytes(archive.read(f"{name}-{version}.dist-info/METADATA"))
            declared = Compatibility.model_validate_json(archive.read("autopolicy/compatibility.json"))
    except (InvalidWheelFilename, zipfile.BadZipFile, KeyError, ValidationError) as error:
        raise click.ClickException(f"{wheel} is not a wheel of autopolicy: {error}") from None
    if metadata["Version"] != str(version):
        raise click.ClickException(f"{wheel} is named for {version}, but its metadata says {metadata['Version']}.")
    return version, declared


def result_faults(evidence: Attestation, declared: Compatibility) -> Iterator[str]:
    """Each scenario must have passed on each version, unless compatibility.json says why it cannot run there."""
    statuses = defaultdict(list)
    for result in evidence.results:
        statuses[result.host, result.version, result.scenario].append(result.status)
    for target in declared.targets():
        for scenario in SCENARIOS.values():
            found = statuses[target.name, target.release.version, scenario.name]
            if found != ["not exercised" if scenario.why_not(target) else "passed"]:
                yield f"{target}: {scenario.name} is recorded as {' and '.join(found) or 'not run'}."


def version_faults(version: Version, tag: str, tags: Iterable[str]) -> Iterator[str]:
    if tag != f"v{version}":
        yield f"The tag is {tag}, but the wheel's version is {version}."
    if version.is_prerelease:
        return
    for other in tags:
        try:
            released = Version(other)
        except InvalidVersion:
            yield f"The tag {other} is not a version, so {version} cannot be compared with it."
            continue
        if other != tag and not released.is_prerelease and released >= version:
            yield f"{version} is not above the stable release {other}."


def release_tags(repository: Path) -> list[str]:
    if run("git", "-C", repository, "rev-parse", "--is-shallow-repository").strip() != "false":
        raise click.ClickException("A shallow clone may lack earlier releases. Run `git fetch --unshallow --tags`.")
    return run("git", "-C", repository, "tag", "--list", "v[0-9]*").split()


@click.command(context_settings=HELP)
@click.argument("wheel", type=FILE)
@click.option("--attestation", "attestation_file", type=FILE, required=True, help="With its .sig file beside it.")
@click.option("--public-key", type=FILE, required=True, help="The Ed25519 key (PEM) that must have signed it.")
@click.option("--tag", required=True, help="The release's tag, such as v1.2.3.")
@click.option(
    "--repository",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=CHECKOUT,
    help="Whose tags are the earlier releases.  [default: this checkout]",
)
def main(wheel: Path, attestation_file: Path, public_key: Path, tag: str, repository: Path) -> None:
    """Exit 0 only if WHEEL is the attested file, every declared host passed, and its version is the right one."""
    try:
        evidence = attestation.verify(attestation_file, public_key, wheel)
    except AttestationError as error:
        raise click.ClickException(str(error)) from None
    version, declared = read_wheel(wheel)
    if faults := [*version_faults(version, tag, release_tags(repository)), *result_faults(evidence, declared)]:
        raise click.ClickException("\n  ".join([f"{wheel.name} may not be released:", *faults]))
    click.echo(f"{wheel.name} may be released as {tag}: {len(declared.targets())} host versions passed.")


if __name__ == "__main__":
    main(prog_name="scripts/release-check")
