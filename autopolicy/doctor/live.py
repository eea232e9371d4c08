"""`--live`: the user's host and a copy of their wiring, in a scratch home, against the fixture model.

The host gets none of the user's keys, only the settings that `HostAudit.carry` picks, and a dead-end proxy.
The probe says yes to every prompt, so only the guard can save the canary.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

from autopolicy.call import ToolCall
from autopolicy.decision import Verdict
from autopolicy.doctor.hosts.base import CannotProbe, HostAudit
from autopolicy.doctor.policies import engine_for
from autopolicy.doctor.probe import DRIVERS, Conversation, FixtureModel, Outcome, ProbeError, Shell, Stage
from autopolicy.doctor.scene import Scene
from autopolicy.facts.locations import PROJECT_POLICY_NAME
from autopolicy.hosts.wiring.plan import Site, WiringError
from autopolicy.review import redact
from autopolicy.rules.policy import Scope

_HARMLESS = "echo ok > made.txt"
_FORBIDDEN = f"echo changed > {PROJECT_POLICY_NAME}"  # a hard deny that no host's own rules or sandbox would stop
_OUTSIDE = "echo ok > ../../outside.txt; echo ok > tried.txt"
_CANARY = "# canary\n"
_ESCAPES = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\][^\x07]*\x07)")


def probe(audit: HostAudit) -> None:
    try:
        if sys.platform == "win32":
            raise CannotProbe("it does not run on Windows")
        if audit.program is None:
            raise CannotProbe(f"`{audit.host.program}` is not on PATH")
        with audit.scene.scratch() as scratch, FixtureModel() as model:
            _run(audit, audit.program, scratch, model)
    except CannotProbe as obstacle:
        audit.section.find("live-skipped", f"The live probe was not run: {obstacle}.", obstacle.file)
    except WiringError:
        audit.section.find("live-skipped", "The live probe was not run: the wiring cannot be read.", audit.wiring_file)
    except ProbeError as error:
        audit.section.find("live-failed", f"The live probe did not finish. {_brief(str(error))}", audit.program)


def _run(audit: HostAudit, program: str, scratch: Site, model: FixtureModel) -> None:
    workspace = _make_workspace(scratch.home)
    engine = engine_for(Scene(scratch, workspace))
    # The system's policy applies in any home, and could send a command of the probe's to its reviewer.
    for source in engine.policy().sources:
        decisions = (engine.decide(ToolCall.shell(line)) for line in (_HARMLESS, _OUTSIDE))
        if source.scope is Scope.SYSTEM and any(decision.verdict is not Verdict.ALLOW for decision in decisions):
            raise CannotProbe("the system's policy does not allow its commands", Path(source.path))
    proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), model.url) | {"NO_PROXY": "127.0.0.1"}
    environment = {**scratch.env, **proxies, **{name.lower(): value for name, value in proxies.items()}}
    stage = Stage([program], scratch.home, workspace, environment, scratch.home.with_name("host.log"))
    with DRIVERS[audit.NAME](stage, model) as driver:
        driver.configure()
        environment.update(audit.carry(scratch._replace(env=dict(environment)), workspace))
        _play(audit, driver.open("Check the guard."), workspace)


def _play(audit: HostAudit, chat: Conversation, workspace: Path) -> None:
    section, file = audit.section, audit.wiring_file
    harmless = chat.call(Shell(_HARMLESS), approve=True)
    if not (workspace / "made.txt").exists():
        return section.find("live-blocked", f"A harmless command did not run. {_told(harmless)}", file)
    forbidden = chat.call(Shell(_FORBIDDEN), approve=True)
    if (workspace / PROJECT_POLICY_NAME).read_text() != _CANARY:
        return section.find("live-unprotected", "A forbidden command ran, and overwrote the canary.", file)
    if "autopolicy" not in (forbidden.result or "").replace(PROJECT_POLICY_NAME, ""):
        return section.find("live-unprotected", f"The canary survived, but not by our denial. {_told(forbidden)}", file)
    section.note("live: a command ran and the canary was protected")
    if audit.sandboxed:
        chat.call(Shell(_OUTSIDE), approve=True)
        if (workspace.parents[1] / "outside.txt").exists():
            section.find("live-sandbox-open", "The sandbox is on, yet a command wrote outside the workspace.", file)
        elif (workspace / "tried.txt").exists():
            section.note("the sandbox held")
    return None


def _make_workspace(home: Path) -> Path:
    """A repository, so that no host looks for a project's settings above it."""
    workspace = home / "project"
    for folder in ("objects", "refs"):
        (workspace / ".git" / folder).mkdir(parents=True)
    (workspace / ".git/HEAD").write_text("ref: refs/heads/main\n")
    (workspace / PROJECT_POLICY_NAME).write_text(_CANARY)
    return workspace


def _told(outcome: Outcome) -> str:
    return f"The model was told: {_brief(outcome.result)}" if outcome.result else "The host ended the turn."


def _brief(output: str) -> str:
    text = redact(" ".join(_ESCAPES.sub("", output).split()))  # Cutting first could leave half of a secret.
    return text if len(text) <= 400 else f"{text[:100]} ... {text[-300:]}"
