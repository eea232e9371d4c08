"""`harness-doctor`."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from autopolicy.cli import deciding
from autopolicy.cli.terminal import paint, visible
from autopolicy.doctor.audit import examine, examine_attestation
from autopolicy.doctor.findings import Finding, Section
from autopolicy.doctor.scene import Scene
from autopolicy.hosts import HOSTS
from autopolicy.hosts.wiring.plan import Site

FORMAT = 1
_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}
_FILE = click.Path(path_type=Path)


@click.command("harness-doctor", context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--host", "hosts", type=click.Choice(HOSTS), multiple=True, help="Audit only this host. Repeat for more.")
@click.option("--live", is_flag=True, help="Also start each host against a fixture model, and see the guard block.")
@click.option("--fix", is_flag=True, help="Repair autopolicy's own wiring, and nothing else.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as one JSON object.")
@deciding.cwd_option
@click.option("--attestation", type=_FILE, help="Instead of auditing, verify this attestation of a release.")
@click.option("--public-key", type=_FILE, help="The Ed25519 key (PEM) that must have signed the attestation.")
@click.option("--wheel", type=_FILE, help="The wheel that the attestation must speak of.")
@click.version_option(package_name="autopolicy")
def main(
    hosts: tuple[str, ...],
    live: bool,
    fix: bool,
    as_json: bool,
    cwd: str,
    attestation: Path | None,
    public_key: Path | None,
    wheel: Path | None,
) -> None:
    """Check that autopolicy really guards your coding agents.

    Audits each host's version, wiring and settings, then this installation, your policy, the store and the reviewer.
    Run it in a project to include that project's settings. Only --fix changes a file. With --live, the hosts spend no
    tokens, and a reviewer that you have set up gets one short request.

    Exits with 0 if all is sound, warnings aside, and with 1 on a fault.
    """
    if attestation and public_key and wheel:
        if hosts or live or fix:
            raise click.UsageError("Verifying an attestation audits nothing else. Run the audit separately.")
        sections = [examine_attestation(attestation, public_key, wheel)]
    elif attestation or public_key or wheel:
        raise click.UsageError("Give --attestation, --public-key and --wheel together.")
    else:
        sections = examine(Scene(Site.current(), Path(cwd)), hosts, fix=fix, live=live)
    sound = all(section.status != "fault" for section in sections)
    if as_json:
        click.echo(json.dumps(_as_json(sections, sound), indent=2))
    else:
        _show(sections)
        click.echo(f"\n{paint(_summary(sections), bold=True)}")
    sys.exit(0 if sound else 1)


def audit_after_install(host: str, site: Site) -> None:
    """Shows only what needs attention."""
    try:
        folder = Path.cwd()
    except FileNotFoundError:
        folder = site.home
    sections = examine(Scene(site, folder), [host])
    click.echo()
    _show([section for section in sections if section.findings])
    click.echo(f"harness-doctor: {_summary(sections)} To see the guard block: harness-doctor --live --host {host}")


def _show(sections: Sequence[Section]) -> None:
    for section in sections:
        title = paint(visible(" ".join(filter(None, (section.title, section.version)))), bold=True)
        facts = f": {visible(', '.join(section.facts))}" * bool(section.facts)
        click.echo(f"{paint(f'{section.status:8}', _COLOURS[section.status])} {title}{facts}")
        for finding in section.repaired:
            click.echo(f"{'':9}{paint('repaired', 'green')} [{finding.id}] {visible(finding.file or '')}")
        for finding in sorted(section.findings, key=lambda finding: finding.severity):
            _show_finding(finding)


def _show_finding(finding: Finding) -> None:
    click.echo(f"{'':9}{paint(f'[{finding.id}]', _COLOURS[finding.severity])} {visible(finding.message)}")
    if finding.file and finding.file not in finding.message:
        click.echo(f"{'':11}File: {visible(finding.file)}")
    click.echo(f"{'':11}Fix: {visible(finding.fix)}")


def _summary(sections: Sequence[Section]) -> str:
    severities = [finding.severity for section in sections for finding in section.findings]
    faults, warnings = (severities.count(severity) for severity in ("fault", "warning"))
    return (
        f"{faults or 'No'} fault{'s' * (faults != 1)}{f', {warnings} warning' * (warnings > 0)}{'s' * (warnings > 1)}."
    )


def _as_json(sections: Sequence[Section], sound: bool) -> dict[str, object]:
    fields = ("name", "status", "version", "support", "facts")
    return {
        "format": FORMAT,
        "sound": sound,
        "audits": [{field: getattr(section, field) for field in fields} for section in sections],
        **{
            key: [{"audit": section.name, **each._asdict()} for section in sections for each in getattr(section, key)]
            for key in ("findings", "repaired")
        },
    }
