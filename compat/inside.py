"""Play one job's scenarios. This runs inside the jail: `python -m compat.inside JOB_FILE`."""

import sys
from pathlib import Path

from autopolicy.doctor.attestation import Result, Status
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
    with FixtureModel(record=job.folder / "model.jsonl") as model, job.results_file.open("w", buffering=1) as results:
        machine = Machine(job, model)
        machine.set_up()
        host, version = machine.target.name, machine.target.release.version
        with machine.host:
            for name in job.scenarios:
                status, reason = play(SCENARIOS[name], machine)
                result = Result(host=host, version=version, scenario=name, status=status, reason=reason)
                print(result.model_dump_json(), file=results)


if __name__ == "__main__":
    main(Job.model_validate_json(Path(sys.argv[1]).read_bytes()))
