"""The files taken together.

An allow rule lifts only what the default policy found, never another rule's finding. So the order of rules and files
does not matter, and no file can loosen another.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from autopolicy.call import ToolCall
from autopolicy.decision import Finding, Verdict
from autopolicy.effects.model import Effect
from autopolicy.facts import paths
from autopolicy.rules.policy.settings import Guidance, Reviewer, Undo
from autopolicy.rules.policy.source import Scope, Source

if TYPE_CHECKING:
    from autopolicy.facts.places import Places
    from autopolicy.rules.policy.rule import Rule
    from autopolicy.rules.policy.scene import Scene

_PROJECT_KEYS = ("version", "rules", "roots", "programs")


class Policy:
    """While `broken` is set, nothing loosens, and the sound files still tighten."""

    def __init__(self, sources: Sequence[Source] = (), workspace: str = "/", home: str = "/") -> None:
        """`sources` come in the order system, user, project."""
        self.sources = tuple(sources)
        self.rules = tuple(_rules(sources, workspace, home))  # all of them, in force or not
        problems = [f"{source.path}: {source.problem}" for source in sources if source.problem]
        trusted = [source for source in sources if source.trusted]
        roots = _roots(trusted, workspace, home, problems)
        self.broken: str | None = "\n".join(problems) or None
        if self.broken:
            trusted, roots = [], ()

        self.roots: tuple[str, ...] = roots
        self.programs: Mapping[str, Mapping[str, object]] = {
            header: table for source in trusted[::-1] for header, table in source.document.get("programs", {}).items()
        }
        self.reviewer = Reviewer(**table) if (table := _section(trusted, "reviewer")) else None
        self.guidance = Guidance(**_section(trusted, "guidance"))
        self.undo = Undo(**_section(trusted, "undo"))

        self.notes = tuple(note for source in sources for note in _ignored_parts(source))
        self._tightening = [rule for rule in self.rules if rule.verdict is not Verdict.ALLOW]
        self._loosening = [rule for rule in self.rules if rule.verdict is Verdict.ALLOW and rule.source in trusted]

    def apply(
        self, call: ToolCall, effects: Sequence[Effect], findings: Sequence[Finding], places: Places
    ) -> list[Finding]:
        """The default `findings` with the policy's own. One that is lifted becomes an allow, which names the rule."""
        if not self.rules:
            return list(findings)
        from autopolicy.rules.policy.scene import Scene

        scene = Scene(call, effects, places)
        first: list[Finding] = []
        last: list[Finding] = []  # Among equal verdicts, an untrusted file's words never replace ours.
        for rule in self._tightening:
            if finding := rule.find(scene):
                (first if rule.source.trusted else last).append(finding)
        return [*first, *(self._lifted(finding, scene) for finding in findings), *last]

    def _lifted(self, finding: Finding, scene: Scene) -> Finding:
        if finding.effect is not None and not finding.hard:
            for rule in self._loosening:
                if rule.covers(finding.effect, scene):
                    return rule.finding(finding.effect)
        return finding


def _rules(sources: Sequence[Source], workspace: str, home: str) -> Iterator[Rule]:
    for source in sources:
        for number, table in enumerate(source.document.get("rules", ()), 1):
            from autopolicy.rules.policy.rule import Rule  # Here and below: with no rules, nothing is imported.

            yield Rule(table, number, source, workspace, home)


def _section(sources: Sequence[Source], name: str) -> Mapping[str, Any]:
    """The system file's settings section, or else the user's. A project has no say."""
    tables = (source.document.get(name) for source in sources if source.scope is not Scope.PROJECT)
    return next(filter(None, tables), {})


def _roots(sources: Sequence[Source], workspace: str, home: str, problems: list[str]) -> tuple[str, ...]:
    roots: dict[str, None] = {}
    for source in sources:
        for root in source.document.get("roots", ()):
            from autopolicy.rules.policy.globs import absolute, resolved

            real = resolved(absolute(root, workspace, home))
            if paths.is_within(home, real) or paths.parent(real) == real:
                problems.append(f"{source.path}: roots: {root!r} takes in all of home or a disk. Name a project.")
            roots[real] = None
    return tuple(roots)


def _ignored_parts(source: Source) -> list[str]:
    if source.scope is not Scope.PROJECT:
        return []
    notes = [
        f"{source.path}: [{key}] is ignored, as a project cannot set it. Move it to your own policy file."
        for key in source.document
        if key not in _PROJECT_KEYS
    ]
    if not source.trusted and (parts := loosening_parts(source)):
        notes.append(
            f"{source.path} is not trusted as it stands, so its {' and '.join(parts)} are ignored. "
            "Run `autopolicy trust` to look them over."
        )
    return notes


def loosening_parts(source: Source) -> list[str]:
    allows = any(table["verdict"] == "allow" for table in source.document.get("rules", ()))
    return ["allow rules"] * allows + [key for key in ("roots", "programs") if source.document.get(key)]
