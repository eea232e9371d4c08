"""One run of the doctor."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from autopolicy.doctor import compatibility, installation, policies, stores
from autopolicy.doctor.findings import REPAIR, Section
from autopolicy.doctor.hosts import AUDITS
from autopolicy.doctor.hosts.base import HostAudit
from autopolicy.doctor.live import probe
from autopolicy.doctor.scene import Scene
from autopolicy.hosts.wiring.plan import WiringError, apply


def examine(scene: Scene, hosts: Sequence[str] = (), *, fix: bool = False, live: bool = False) -> list[Section]:
    """With no `hosts` named, it audits each that is on PATH or has our wiring. Only `fix` changes a file."""
    listed = compatibility.load().hosts
    audits = [AUDITS[name](scene, listed[name]) for name in dict.fromkeys(hosts or AUDITS)]
    audits = [audit for audit in audits if hosts or audit.program or audit.is_wired]
    required = bool(hosts) or not any(audit.is_wired for audit in audits)
    with ThreadPoolExecutor() as pool:  # Most of the time goes in waiting for the hosts to start.
        audits = list(pool.map(partial(_examine_host, required=required, fix=fix), audits))
    for audit in audits:
        if live and audit.is_wired and not audit.section.has("audit-failed"):
            with _reported(audit.section):
                probe(audit)
    sections = [audit.section for audit in audits]
    if not audits:
        sections.append(Section("hosts", "Hosts"))
        sections[0].find("no-host", f"None of {', '.join(host.program for host in listed.values())} is on PATH.")
    checks: dict[str, Callable[[Scene, Section], None]] = {
        "installation": installation.audit,
        "policy": policies.audit,
        "store": stores.audit,
        "reviewer": partial(policies.audit_reviewer, live=live),
    }
    for name, check in checks.items():
        sections.append(Section(name, name.title()))
        with _reported(sections[-1]):
            check(scene, sections[-1])
    return sections


def examine_attestation(file: Path, public_key: Path, wheel: Path) -> Section:
    from autopolicy.doctor.attestation import AttestationError, verify  # The other audits need no cryptography.

    section = Section("attestation", "Attestation")
    try:
        results = verify(file, public_key, wheel).results
    except AttestationError as error:
        section.find("attestation-refused", str(error), file)
        return section
    failed = [f"{each.scenario} on {each.host} {each.version}" for each in results if each.status == "failed"]
    passed = [each for each in results if each.status == "passed"]
    versions = len({(each.host, each.version) for each in passed})
    section.note(f"signed by that key, for that wheel; scenarios passed: {len(passed)}, on host versions: {versions}")
    if failed:
        section.find("attestation-failures", f"It records failures ({len(failed)}), such as {failed[0]}.", file)
    elif not passed:
        section.find("attestation-failures", "It records no scenario as passed.", file)
    return section


def _examine_host(audit: HostAudit, *, required: bool, fix: bool) -> HostAudit:
    with _reported(audit.section):
        audit.examine(required=required)
        if fix and any(finding.fix == REPAIR for finding in audit.section.findings):
            return _repaired(audit)
    return audit


def _repaired(audit: HostAudit) -> HostAudit:
    """Does what `install` does, and audits afresh."""
    installer, mended = audit.installer, [finding for finding in audit.section.findings if finding.fix == REPAIR]
    failure = None
    try:
        apply(installer.install(audit.site))
        if finish := getattr(installer, "finish", None):
            finish(audit.site)
    except WiringError as error:
        failure = str(error)
    again = type(audit)(audit.scene, audit.host)
    again.examine(required=True)
    again.section.repaired = [finding for finding in mended if not again.section.has(finding.id)]
    if failure:
        again.section.find("repair-failed", failure, again.wiring_file)
    return again


@contextmanager
def _reported(section: Section) -> Iterator[None]:
    """A failure in one audit must not hide the others, or pass for a clean result."""
    try:
        yield
    except OSError as error:
        message = f"The audit stopped: {error.strerror or type(error).__name__}."
        section.find(
            "audit-failed", message, error.filename and str(error.filename), "Put that right, and run it again."
        )
    except Exception as error:  # Its message could quote anything.
        section.find("audit-failed", f"The audit stopped on an unexpected {type(error).__name__}.")
