import pytest
from pydantic import ValidationError

from autopolicy.doctor import compatibility
from autopolicy.doctor.compatibility import Compatibility
from autopolicy.doctor.probe import DRIVERS


def with_codex(**fields):
    data = compatibility.load().model_dump()
    data["hosts"]["codex"].update(fields)
    return Compatibility.model_validate(data)


def test_every_listed_host_has_a_driver():
    assert set(compatibility.load().hosts) == set(DRIVERS)


@pytest.mark.parametrize("version", ["^0.177.4", ">=0.166", "0.177", "0.177.x", "latest", "0.177.4 || 0.166.0"])
def test_a_range_is_refused(version):
    with pytest.raises(ValidationError, match="pattern"):
        with_codex(releases=[{"version": version}])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"can": []}, "name each"),
        ({"cannot": {"subagents": "No."}}, "name each"),
        ({"cannot": {"file-tool": ""}}, "at least 1 character"),
        ({"releases": [{"version": "1.0.0"}] * 2}, "twice"),
        ({"releases": []}, "at least 1 item"),
        ({"range": "1.x"}, "Extra inputs"),
    ],
)
def test_a_vague_entry_is_refused(fields, message):
    with pytest.raises(ValidationError, match=message):
        with_codex(**fields)


def test_a_release_can_lack_what_its_host_has():
    releases = [{"version": "1.0.0", "cannot": {"subagents": "Too old."}}, {"version": "2.0.0"}]
    assert [target.why_not("subagents") for target in with_codex(releases=releases).targets("codex")] == [
        "Too old.",
        None,
    ]


def test_a_version_is_found_in_either_spelling():
    dsh = compatibility.load().hosts["dsh"]
    assert dsh.release("0.1.2-alpha.3") is dsh.release("0.1.2a3") is dsh.releases[0]
    assert dsh.release("0.1.2") is None


def test_selecting_an_unlisted_version_names_the_listed_ones():
    assert [str(target) for target in compatibility.load().targets("codex@0.166.0")] == ["codex@0.166.0"]
    with pytest.raises(LookupError, match=r"codex@0\.166\.0"):
        compatibility.load().targets("codex@0.166")
