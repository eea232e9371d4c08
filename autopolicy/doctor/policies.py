"""The policy files with their examples, and the reviewer that they name."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from autopolicy.decision import Verdict
from autopolicy.doctor.findings import Section
from autopolicy.doctor.scene import Scene
from autopolicy.doctor.stores import check_private
from autopolicy.engine import Engine
from autopolicy.facts import locations
from autopolicy.facts.disk import DiskFacts, real_path
from autopolicy.facts.places import Places
from autopolicy.review.endpoint import complete
from autopolicy.rules.policy import Policy, PolicyFiles, Scope
from autopolicy.rules.policy.examples import run_examples
from autopolicy.session.consult import consult
from autopolicy.session.states import Review

# It holds nothing of the user's.
_REQUEST = {
    "user_messages": ["Delete example.txt."],
    "workspace": "/example",
    "call": {"tool": "shell", "command": "rm example.txt"},
    "concerns": [{"rule": "delete-unsaved", "effect": "delete /example/example.txt (unsaved)"}],
    "other_effects": [],
}


def audit(scene: Scene, section: Section) -> None:
    engine = engine_for(scene)
    policy = engine.policy()
    places = Places(engine.facts, [engine.workspace, *policy.roots])
    # What an untrusted file allows is not in force, and `autopolicy trust` runs those examples.
    rules = [rule for rule in policy.rules if rule.source.trusted or rule.verdict is not Verdict.ALLOW]
    problems = {
        "policy-broken": policy.broken.split("\n") if policy.broken else [],
        "policy-example-fails": run_examples(rules, engine.decide, places),
        "policy-ignored": policy.notes,
    }
    for id, messages in problems.items():
        file = None
        for message in messages:  # One that names no file goes on from the one before.
            file = next((source.path for source in policy.sources if message.startswith(source.path)), file)
            section.find(id, message, file)
    for source in policy.sources:
        if source.scope is not Scope.PROJECT:  # A project's file loosens only while its bytes are pinned.
            check_private(Path(source.path), section, readable=True)
    examples = sum(len(rule.table.get(key, ())) for rule in rules for key in ("matches", "misses"))
    scopes = " and ".join(source.scope.value for source in policy.sources)
    section.note(f"{scopes} policy, rules: {len(rules)}, examples run: {examples}" if scopes else "the default policy")


def audit_reviewer(scene: Scene, section: Section, *, live: bool) -> None:
    policy = engine_for(scene).policy()
    reviewer, file = policy.reviewer, _reviewer_file(policy)
    if reviewer is None:
        return section.note("none in force, so you are asked instead (dsh uses the session's model)")
    host = urlsplit(reviewer.url).hostname or ""
    section.note(f"{reviewer.model} at {host}")
    key = scene.site.env.get(reviewer.key_variable or "", "")
    if reviewer.key_variable and not key.strip():
        # Its name is left out, since a key that was pasted there can pass for one.
        section.find("reviewer-no-key", "The variable that `key_variable` names is not set here.", file)
    elif live:
        seconds = reviewer.timeout_seconds
        review, remark = consult(partial(complete, reviewer, key, seconds + 1), json.dumps(_REQUEST), seconds)
        if review in (Review.FAILED, Review.BROKEN):
            remark = remark.replace(f"the variable {reviewer.key_variable} ", "its variable ")
            return section.find("reviewer-failed", f"The test request failed: {remark.rstrip('.')}.", file)
        section.note("answered a test request")
    return None


def engine_for(scene: Scene) -> Engine:
    home, workspace = real_path(scene.site.home), scene.workspace.as_posix()
    system = scene.system(locations.SYSTEM_FOLDER).as_posix()
    files = PolicyFiles(workspace, home, system_folder=system, cache=False)
    return Engine(workspace, facts=DiskFacts(home), policy_files=files)


def _reviewer_file(policy: Policy) -> str | None:
    return next((source.path for source in policy.sources if source.document.get("reviewer")), None)
