"""The path of one call: action, effects, findings, decision."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple

from autopolicy.call import PathLike, ToolCall
from autopolicy.decision import Decision, strictest
from autopolicy.effects.actions import effects_of
from autopolicy.effects.catalog import Catalog
from autopolicy.effects.trace import Surroundings
from autopolicy.facts.disk import DiskFacts, real_path
from autopolicy.facts.interface import Facts, Memory, NoMemory
from autopolicy.facts.places import Places
from autopolicy.facts.secret_search import SecretSearch
from autopolicy.rules import habits
from autopolicy.rules.default import DefaultPolicy
from autopolicy.rules.policy import Policy, PolicyFiles
from autopolicy.rules.reference import finding

if TYPE_CHECKING:
    from autopolicy.review import Reviewer
    from autopolicy.session import Session

_NO_MEMORY = NoMemory()


class _Prepared(NamedTuple):
    policy: Policy
    surroundings: Surroundings
    defaults: DefaultPolicy


class Engine:
    """Decides the calls of agents that work in `workspace`. It keeps no verdicts, and threads may share it."""

    def __init__(
        self, workspace: PathLike = ".", *, facts: Facts | None = None, policy_files: PolicyFiles | None = None
    ) -> None:
        self.facts: Facts = facts or DiskFacts()
        self.workspace = real_path(workspace) if isinstance(self.facts, DiskFacts) else os.fspath(workspace)
        self._policy_files = policy_files or PolicyFiles(self.workspace, self.facts.home)
        self._prepared: _Prepared | None = None

    def policy(self) -> Policy:
        """The policy files as they are now."""
        return self._policy_files.current()

    def decide(self, call: ToolCall, memory: Memory | None = None) -> Decision:
        """Judge a call by the rules alone: no model is asked, and nothing is stored."""
        policy, surroundings, defaults = self._prepare()
        effects = effects_of(call, surroundings, memory or _NO_MEMORY)
        findings = defaults.findings(call, effects) + habits.findings(call, effects, policy.guidance, self.facts)
        findings = policy.apply(call, effects, findings, surroundings.places)
        if policy.broken:
            findings.insert(0, finding("broken-policy", None, policy.broken))
        return strictest(findings, effects)

    def session(self, id: str, *, host: str = "", reviewer: Reviewer | None = None) -> Session:
        """The whole flow for one agent session: user messages, review, grants and the log."""
        from autopolicy.session import Session

        return Session(self, id, host=host, reviewer=reviewer)

    def _prepare(self) -> _Prepared:
        policy, prepared = self.policy(), self._prepared
        if prepared is None or prepared.policy is not policy:
            places = Places(self.facts, (self.workspace, *policy.roots))
            surroundings = Surroundings(places, Catalog(policy.programs), SecretSearch(places))
            prepared = self._prepared = _Prepared(policy, surroundings, DefaultPolicy(places))
        return prepared
