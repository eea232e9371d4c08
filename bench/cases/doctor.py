"""A whole `harness-doctor` process beside `autopolicy check`, and its audits on large inputs.

The hosts are stand-ins that answer at once, so a real host's own start comes on top.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from unittest import mock

from autopolicy.doctor import scene
from autopolicy.doctor.audit import examine
from autopolicy.hosts import HOSTS
from autopolicy.hosts.wiring.plan import Site
from bench.harness import BIN, Bench, in_turns, report
from tests.support.clinic import DSH_PACKAGES, VERSIONS, Clinic
from tests.support.policies import rule

# The entry point, kept from this machine's managed settings.
_DOCTOR = """
import pathlib, sys
from autopolicy.cli.doctor import main
from autopolicy.doctor import scene
scene.SYSTEM_ROOT = pathlib.Path(sys.argv.pop(1))
main()
"""


def run(bench: Bench) -> None:
    clinic = Clinic(bench.home)
    for host in HOSTS:
        clinic.install(host)

    def process(*command: str | Path) -> Callable[[int], object]:
        return lambda _: subprocess.run(command, env=clinic.env, check=True, capture_output=True)

    doctor = (sys.executable, "-c", _DOCTOR, clinic.system)
    contenders = {
        "five hosts": process(*doctor),
        "one host": process(*doctor, "--host", "claude-code"),
        "autopolicy check": process(BIN / "autopolicy", "check", "ls"),
    }
    in_turns(contenders, [0])
    report(in_turns(contenders, range(3 if bench.quick else 10)))

    def audit(host: str, name: str, text: Callable[[int], str]) -> Callable[[int], Callable[[], object]]:
        def prepare(size: int) -> Callable[[], object]:
            project = clinic.add(f"{host}-{size}/{name}", text(size)).parents[name.count("/")]
            return lambda: examine(scene.Scene(Site(clinic.home, clinic.env), project), [host])[0].status

        return prepare

    def settings(size: int) -> str:
        return json.dumps({"permissions": {"allow": [f"Bash(tool{number} *)" for number in range(size)]}}, indent=2)

    def policy(size: int) -> str:
        return "".join(rule("deny", command=f"tool{number}", matches=[f"tool{number} a"]) for number in range(size))

    def packages(size: int) -> Callable[[], object]:
        more = {f"@deepseek-ai/dsh-{number}": VERSIONS["dsh"] for number in range(size)}
        program = clinic.host("dsh", packages=DSH_PACKAGES | more)
        folder = clinic.bin / str(size)
        folder.mkdir()
        program.rename(folder / "dsh")
        site = Site(clinic.home, {"PATH": f"{folder}:{clinic.bin}"})
        return lambda: examine(scene.Scene(site, clinic.project), ["dsh"])[0].status

    with mock.patch.object(scene, "SYSTEM_ROOT", clinic.system):
        bench.scaling("settings with {:,} rules", 20_000, audit("claude-code", ".claude/settings.json", settings))
        bench.scaling("a policy with {:,} examples", 500, audit("opencode", ".autopolicy.toml", policy))
        bench.scaling("dsh with {:,} packages", 3000, packages)
