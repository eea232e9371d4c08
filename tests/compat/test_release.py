import subprocess
import zipfile

import pytest
from click.testing import CliRunner

from autopolicy.doctor import compatibility
from autopolicy.doctor.attestation import Result, signature_path
from compat import release
from compat.scenarios import SCENARIOS
from tests.support.evidence import Evidence

FULL_RUN = [
    Result(
        host=target.name,
        version=target.release.version,
        scenario=scenario.name,
        status="not exercised" if scenario.why_not(target) else "passed",
        reason=scenario.why_not(target) or "",
    )
    for target in compatibility.load().targets()
    for scenario in sorted(SCENARIOS.values(), key=lambda scenario: scenario.name != "routine")
]


@pytest.fixture
def evidence(tmp_path):
    return Evidence(tmp_path, results=FULL_RUN)


@pytest.fixture
def check(project):
    def check(evidence, tag="v1.2.0", repository=project):
        options = [f"--attestation={evidence.file}", f"--public-key={evidence.public_key}", f"--tag={tag}"]
        result = CliRunner().invoke(release.main, [str(evidence.wheel), *options, f"--repository={repository}"])
        assert isinstance(result.exception, SystemExit | None)
        return result.exit_code, result.output

    return check


def refused(outcome, message):
    return outcome[0] == 1 and message in outcome[1]


def test_a_full_run_may_be_released(check, evidence, git):
    for tag in ("v1.1.9", "v1.2.0rc1", "v1.2.0", "v2.0.0a1"):
        git("tag", tag)
    assert check(evidence)[0] == 0


def test_another_wheel_is_refused(check, evidence):
    with zipfile.ZipFile(evidence.wheel, "a") as archive:
        archive.writestr("autopolicy/extra.py", "")
    assert refused(check(evidence), "not the attested wheel")


def test_an_unsigned_run_is_refused(check, evidence):
    signature_path(evidence.file).unlink()
    assert refused(check(evidence), "Cannot read")


def first_as(status):
    return FULL_RUN[0].model_copy(update={"status": status, "reason": "Some reason."})


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([first_as("failed"), *FULL_RUN[1:]], "routine is recorded as failed"),
        ([first_as("not exercised"), *FULL_RUN[1:]], "routine is recorded as not exercised"),
        ([first_as("failed"), *FULL_RUN], "failed and passed"),
        (FULL_RUN[1:], "routine is recorded as not run"),
        ([result for result in FULL_RUN if result.version != "0.166.0"], "codex@0.166.0"),
        ([result.model_copy(update={"status": "passed"}) for result in FULL_RUN], "patch is recorded as passed"),
        ([], "not run"),
    ],
)
def test_anything_short_of_a_full_pass_is_refused(check, evidence, results, message):
    evidence.attest(results)
    assert refused(check(evidence), message)


@pytest.mark.parametrize("tag", ["v1.2.1", "1.2.0", "v1.2", "main"])
def test_the_tag_must_be_the_version(check, evidence, tag):
    assert refused(check(evidence, tag), "but the wheel's version is 1.2.0")


def test_a_renamed_wheel_is_refused(check, evidence):
    evidence.wheel = evidence.wheel.rename(evidence.wheel.with_name("autopolicy-1.3.0-py3-none-any.whl"))
    assert refused(check(evidence, "v1.3.0"), "not a wheel of autopolicy")


@pytest.mark.parametrize("earlier", ["v1.10.0", "v1.2.1", "v1.2", "v1.2.0.post1", "v2-final"])
def test_a_stable_version_never_goes_down(check, evidence, git, earlier):
    git("tag", earlier)
    assert refused(check(evidence), earlier)


def test_a_prerelease_may_be_below_a_stable_release(check, tmp_path, git):
    git("tag", "v2.0.0")
    assert check(Evidence(tmp_path, "1.2.0rc1", FULL_RUN), "v1.2.0rc1")[0] == 0


def test_unknown_earlier_releases_are_refused(check, evidence, project, tmp_path):
    subprocess.run(["git", "clone", "--quiet", "--depth=1", project.as_uri(), tmp_path / "shallow"], check=True)
    assert refused(check(evidence, repository=tmp_path / "shallow"), "shallow clone")
    assert refused(check(evidence, repository="/"), "failed")
