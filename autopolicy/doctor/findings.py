"""All that the doctor can find, and the part of a report that collects it. docs/doctor.md lists the same ids."""

from __future__ import annotations

import os
from typing import Literal, NamedTuple, TypeAlias

from autopolicy.review import redact

Severity: TypeAlias = Literal["fault", "warning"]

REPAIR = "Run `harness-doctor --fix`."
_REINSTALL = "Reinstall the autopolicy package."
_REINSTALL_DSH = "Reinstall dsh from one deepseek-harness-runtime-bin wheel."


class Kind(NamedTuple):
    severity: Severity
    fix: str  # unless the finding has a more exact one


KINDS = {
    "no-host": Kind("warning", "Put the host's program on PATH, then run `autopolicy install HOST`."),
    "host-not-found": Kind("warning", "Put it on PATH, or run `autopolicy uninstall {name}` if it is gone."),
    "host-unguarded": Kind("warning", "To guard it too, run `autopolicy install {name}`."),
    "version-unknown": Kind("warning", "Check that the host starts."),
    "version-untested": Kind("warning", "Run `harness-doctor --live` to see the guard work on it."),
    "version-unsupported": Kind("fault", "Install a tested version."),
    "version-mismatch": Kind("fault", _REINSTALL_DSH),
    "wiring-missing": Kind("fault", "Run `autopolicy install {name}`."),
    "wiring-incomplete": Kind("fault", REPAIR),
    "wiring-narrowed": Kind("fault", REPAIR),
    "wiring-elsewhere": Kind("fault", REPAIR),
    "wiring-fails-open": Kind("fault", REPAIR),
    "wiring-changed": Kind("fault", REPAIR),
    "plugin-changed": Kind("fault", REPAIR),
    "hook-untrusted": Kind("fault", REPAIR),
    "repair-failed": Kind("fault", "Put that right, and run `harness-doctor --fix` again."),
    "settings-malformed": Kind("fault", "Correct the file."),
    "hooks-off": Kind("fault", "Remove that setting."),
    "hook-rival": Kind("warning", "Make sure that it never answers with allow."),
    "standing-allow": Kind("warning", "Remove that rule. Auto mode does not need it."),
    "preset-not-default": Kind("warning", "Use `/permission autopolicy` in a session, or make it the default."),
    "sandbox-off": Kind("warning", "Remove that setting to have the sandbox back."),
    "sandbox-bypassed": Kind("warning", "Remove the entries that you do not need."),
    "sandbox-unavailable": Kind("fault", "Install what is missing, and allow user namespaces."),
    "dsh-mixed-releases": Kind("fault", _REINSTALL_DSH),
    "dsh-nested-duplicate": Kind("fault", _REINSTALL_DSH),
    "dsh-not-shared": Kind("fault", "Remove the extra copy, or reinstall dsh from one wheel."),
    "dsh-plugin-twice": Kind("fault", "Remove it from the profile. The home patch loads it in every profile."),
    "dsh-packages-unread": Kind("warning", "Put the `dsh` of the wheel or the npm package itself on PATH."),
    "package-changed": Kind("fault", _REINSTALL),
    "package-extra-file": Kind("fault", "Delete it, and reinstall the autopolicy package."),
    "package-unrecorded": Kind("warning", "Install autopolicy from its wheel."),
    "path-shadowed": Kind("fault", "Remove the other one, or put this one first on PATH."),
    "server-stale": Kind("fault", "End it. The next hook starts a new one."),
    "server-foreign": Kind("warning", "Restart your hosts. It leaves after 15 idle minutes."),
    "policy-broken": Kind("fault", "Correct the file. Until then, every call is put to you."),
    "policy-example-fails": Kind("fault", "Change the rule or the example."),
    "policy-ignored": Kind("warning", "Do as that says, or remove the part."),
    "store-unusable": Kind("fault", "Do as that says."),
    "permissions-loose": Kind("fault", "Make it yours alone."),
    "reviewer-no-key": Kind("warning", "Set it where you start your host."),
    "reviewer-failed": Kind("fault", "Correct the [reviewer] section, or the key."),
    "live-skipped": Kind("warning", "The other audits still hold."),
    "live-failed": Kind("fault", "Put right any other finding, and check that the host starts."),
    "live-blocked": Kind("fault", "Put right any other finding, then run `autopolicy install {name}`."),
    "live-unprotected": Kind("fault", "Put right any other finding. Until then, do not rely on the guard."),
    "live-sandbox-open": Kind("fault", "Check the host's sandbox settings, managed ones too."),
    "attestation-refused": Kind("fault", "Do not install this wheel. Fetch the files again."),
    "attestation-failures": Kind("fault", "Use a release that passed."),
    "audit-failed": Kind("fault", "Report this, with the output of `harness-doctor --json`."),
}


class Finding(NamedTuple):
    id: str
    severity: Severity
    message: str
    file: str | None  # None if the cause is in no file, as with a variable
    fix: str


class Section:
    """What one audit saw. Its texts are redacted, since they may quote a file or a host."""

    def __init__(self, name: str, title: str) -> None:
        self.name = name
        self.title = title
        self.version: str | None = None
        self.support: Literal["verified", "untested", "unsupported"] | None = None
        self.facts: list[str] = []
        self.findings: list[Finding] = []
        self.repaired: list[Finding] = []

    def note(self, fact: str) -> None:
        self.facts.append(redact(fact))

    def find(self, id: str, message: str, file: str | os.PathLike[str] | None = None, fix: str = "") -> None:
        severity, usual_fix = KINDS[id]
        path = None if file is None else os.fspath(file)
        finding = Finding(id, severity, redact(message), path, fix or usual_fix.format(name=self.name))
        if finding not in self.findings:
            self.findings.append(finding)

    def has(self, *ids: str) -> bool:
        return any(finding.id in ids for finding in self.findings)

    @property
    def status(self) -> Severity | Literal["ok"]:
        severities = {finding.severity for finding in self.findings}
        return "fault" if "fault" in severities else "warning" if severities else "ok"
