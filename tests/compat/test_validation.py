from autopolicy.doctor.attestation import Result
from compat.validation import render
from tests.support.evidence import ONE_PASS, Evidence


def test_the_page_counts_each_outcome_and_shows_what_was_not_run(tmp_path):
    codex = {"host": "codex", "version": "0.177.4"}
    results = [
        *ONE_PASS,
        Result(**codex, scenario="cleanup", status="failed", reason="It said:\n<img src=x> | [a](b)"),
        Result(**codex, scenario="patch", status="not exercised", reason="No such tool."),
    ]
    evidence = Evidence(tmp_path, results=results).attestation
    page = render(evidence)
    assert "**1 passed, 1 failed, 1 not exercised, 33 not run.**" in page
    assert evidence.wheel_sha256 in page
    assert "| codex@0.177.4 | 1 | 1 | 1 | 0 |\n" in page
    assert "| codex@0.166.0 | 0 | 0 | 0 | 3 |\n" in page
    assert "| patch | not exercised | codex@0.177.4 | No such tool. |\n" in page
    assert r"| It said: \<img src=x\> \| \[a\](b) |" in page
