"""Play one job's scenarios. This runs inside the jail: `python -m compat.inside JOB_FILE`."""

import sys
from pathlib import Path

from autopolicy.doctor.attestation import Status
from autopolicy.doctor.probe import FixtureModel, ProbeError
from compat.job import Job
from compat.machine import Machine
from compat.scenario import Failure, Scenario
from compat.scenarios import SCENARIOS


def play(scenario: Scenario, machine: Machine) -> tuple[Status, str]:
    if reason := scenario.why_not(machine.target):
        return "not exercised", reason
    machine.begin_scenario()
    try:
        scenario.play(machine)
        machine.host.close_session()
    except (Failure, ProbeError) as failure:
        machine.host.stop()
        return "failed", str(failure)
    return "passed", ""


def main(job: Job) -> None:
    with FixtureModel(record=job.folder / "model.jsonl") as model:
        machine = Machine(job, model)
        machine.set_up()
        with machine.host:
            for name in job.scenarios:
                job.record(name, *play(SCENARIOS[name], machine))


if __name__ == "__main__":
    main(Job.model_validate_json(Path(sys.argv[1]).read_bytes()))
