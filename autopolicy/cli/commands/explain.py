"""`autopolicy explain`."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Iterator

import click

from autopolicy.call import Dialect, ToolCall
from autopolicy.cli import deciding
from autopolicy.cli.excerpt import excerpt
from autopolicy.cli.terminal import paint, paint_verdict, visible
from autopolicy.decision import Decision, Finding, Verdict
from autopolicy.effects.model import Delete, Effect, Write
from autopolicy.engine import Engine
from autopolicy.facts.loss_kinds import Stake
from autopolicy.rules.policy.files import user_policy_path
from autopolicy.rules.policy.suggestions import suggest

_MOST_EFFECTS = 20
_MOST_FINDINGS = 5


@click.command("explain")
@click.argument("words", metavar="COMMAND", nargs=-1)
@deciding.shell_option
@deciding.cwd_option
@deciding.sandboxed_option
def command(words: tuple[str, ...], shell: Dialect, cwd: str, sandboxed: bool) -> None:
    """Show why a shell command gets its verdict, without running it.

    Prints the command with the deciding parts underlined, its effects, the rule, and the policy lines that would
    change the verdict.

    \b
      autopolicy explain 'npm test && git push --force'
    """
    text = deciding.one_command(words)
    engine = deciding.engine_for(cwd)
    decision = engine.decide(ToolCall.shell(text, shell, cwd=cwd, sandboxed=sandboxed))
    click.echo("\n".join(_Page(engine, decision).lines(text)))


class _Page:
    def __init__(self, engine: Engine, decision: Decision) -> None:
        self._decision = decision
        self._policy = engine.policy()
        self._home = engine.facts.home
        self._workspace = engine.workspace
        self._columns = min(shutil.get_terminal_size().columns, 100)
        self._stops = [finding for finding in decision.findings if finding.verdict is not Verdict.ALLOW]

    def lines(self, text: str) -> Iterator[str]:
        decision = self._decision
        spans = [
            (finding.effect.origin.start, finding.effect.origin.end)
            for finding in decision.findings
            if finding.effect is not None and (finding.verdict, finding.hard) == (decision.verdict, decision.hard)
        ]
        verdict = paint_verdict(decision.verdict, "hard deny" if decision.hard else None)
        yield f"{verdict} {paint(f'[{visible(decision.rule)}]', dim=True)}"
        yield ""
        yield from ("  " + line for line in excerpt(text, spans, decision.verdict, self._columns - 2))
        yield ""
        yield from self._paragraph(decision.reason)
        yield from _section("Also found", self._other_findings())
        yield from _section("Effects", self._effects() or ["  none"])
        yield from _section("To change this", self._advice())

    def _paragraph(self, text: str, indent: str = "  ") -> list[str]:
        wrapper = textwrap.TextWrapper(self._columns, indent, indent, break_long_words=False, break_on_hyphens=False)
        return [row for line in text.split("\n") for row in wrapper.wrap(visible(line))]

    def _other_findings(self) -> Iterator[str]:
        others = list({(finding.rule, finding.reason): finding for finding in self._decision.findings}.values())[1:]
        for finding in others[:_MOST_FINDINGS]:
            yield f"  {paint_verdict(finding.verdict)} {paint(f'[{visible(finding.rule)}]', dim=True)}"
            yield from self._paragraph(finding.reason, "    ")
        yield from _more(len(others) - _MOST_FINDINGS)

    def _effects(self) -> list[str]:
        verdicts = {id(finding.effect): finding.verdict for finding in reversed(self._stops)}
        rows = list(dict.fromkeys((verdicts.get(id(effect)), self._describe(effect)) for effect in self._acting()))
        # In a long list, those that stop the call come before the rest are cut.
        shown = set(sorted(rows, key=lambda row: -(row[0] or 0))[:_MOST_EFFECTS])
        return [
            f"  {paint_verdict(verdict, f'{verdict!s:6}') if verdict else paint('ok    ', dim=True)}  {text}"
            for verdict, text in rows
            if (verdict, text) in shown
        ] + _more(len(rows) - _MOST_EFFECTS)

    def _acting(self) -> Iterator[Effect]:
        stopped = {id(finding.effect) for finding in self._stops}
        return (effect for effect in self._decision.effects if not effect.origin.dormant or id(effect) in stopped)

    def _describe(self, effect: Effect) -> str:
        remarks = []
        if isinstance(effect, Write | Delete) and effect.loss.stake is not Stake.ABSENT:
            remarks.append(str(effect.loss.stake))
        if effect.origin.script:
            remarks.append(f"in {self._short(effect.origin.script)}")
        text = visible(textwrap.shorten(self._short(str(effect)), 200, placeholder=" ..."))
        return text + (paint(f" ({visible(', '.join(remarks))})", dim=True) if remarks else "")

    def _short(self, text: str) -> str:
        for folder, name in ((self._workspace, ""), (self._home, "~/")):
            text = re.sub(rf"(?<!\S){re.escape(folder)}/(?=\S)", name, text)
        return text

    def _advice(self) -> Iterator[str]:
        if self._decision.hard:
            yield "  Nothing lifts a hard deny. If you mean it, run the command yourself."
            return
        if self._policy.broken:
            yield "  Correct the policy file."
            return
        deciding_findings = self._stops or self._decision.findings
        rules = {rule.id: rule for rule in self._policy.rules}
        for name in dict.fromkeys(finding.rule for finding in deciding_findings if finding.rule in rules):
            yield from self._paragraph(f"Change the rule for {rules[name]} in {self._short(rules[name].source.path)}.")
        yield from self._suggestions([finding for finding in self._stops if finding.rule not in rules])

    def _suggestions(self, findings: list[Finding]) -> Iterator[str]:
        tables = dict.fromkeys(suggest(finding, self._decision.effects) for finding in findings[:_MOST_EFFECTS])
        if any(finding.verdict is Verdict.DENY for finding in findings):
            yield "  Rewrite the command as the reason says."
        elif None in tables or len(findings) > _MOST_EFFECTS:
            yield from self._paragraph(
                "No rule is suggested: one that allowed this would also allow code or targets that you have not seen."
            )
        elif tables:
            yield f"  Add to {visible(self._short(user_policy_path(self._home)))}:"
            for table in filter(None, tables):
                yield ""
                yield from (f"    {paint(line, 'cyan')}" for line in table.split("\n"))


def _section(title: str, lines: Iterable[str]) -> list[str]:
    body = list(lines)
    return ["", paint(title, bold=True), *body] if body else []


def _more(count: int) -> list[str]:
    return [paint(f"  and {count:,} more", dim=True)] if count > 0 else []
