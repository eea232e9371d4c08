"""`autopolicy trust`."""

import json
import sys
from collections.abc import Iterator

import click

from autopolicy.cli import deciding
from autopolicy.cli.terminal import paint, paint_verdict, visible, warn
from autopolicy.decision import Verdict
from autopolicy.engine import Engine
from autopolicy.facts.locations import PROJECT_POLICY_NAME
from autopolicy.facts.places import Places
from autopolicy.facts.workspace import find_workspace
from autopolicy.rules.policy import Policy, PolicyFiles, Scope, Source
from autopolicy.rules.policy.examples import run_examples
from autopolicy.rules.policy.source import PolicyError


@click.command("trust")
@deciding.cwd_option
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--revoke", is_flag=True, help="Withdraw trust, so that the file only tightens again.")
def command(cwd: str, yes: bool, revoke: bool) -> None:
    """Let this project's .autopolicy.toml loosen the policy.

    Until then, only its review, ask and deny rules hold. This shows its allow rules, roots and programs, checks its
    examples, and pins its exact bytes: after any edit, the file only tightens again.
    """
    home = deciding.home_folder()
    workspace = find_workspace(cwd, home)
    files = PolicyFiles(workspace, home)
    try:
        if revoke:
            click.echo("The project's policy now only tightens." if files.distrust() else "It was not trusted.")
        else:
            _trust(files, workspace, home, yes)
    except PolicyError as error:
        raise click.ClickException(visible(f"{PROJECT_POLICY_NAME}: {error}")) from None
    except OSError as error:
        raise click.ClickException(visible(f"Cannot change the pin: {error}")) from None


def _trust(files: PolicyFiles, workspace: str, home: str, yes: bool) -> None:
    source = next((source for source in files.current().sources if source.scope is Scope.PROJECT), None)
    if source is None:
        raise click.ClickException(visible(f"There is no {PROJECT_POLICY_NAME} in {workspace}."))
    name = visible(source.path)
    policy = _checked(source, workspace, home)
    changes = list(_loosenings(policy))
    if not changes:
        click.echo(f"{name} only tightens the policy, so it needs no trust.")
        return
    click.echo("\n".join([paint(f"{name} loosens the policy:", bold=True), "", *changes, ""]))
    if source.trusted:
        click.echo("It is trusted already.")
        return
    if not yes:
        if not sys.stdin.isatty():
            raise click.UsageError("There is no terminal to ask in. Pass --yes to trust the file as shown above.")
        click.confirm("Trust it?", abort=True)
    files.trust(source.content)  # the bytes that were shown, whatever the file holds by now
    click.echo("Trusted, until the file changes.")


class _Trial(PolicyFiles):
    """One file alone, as it would be once trusted."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def current(self) -> Policy:
        return self._policy


def _checked(source: Source, workspace: str, home: str) -> Policy:
    policy = Policy([source._replace(trusted=True)], workspace, home)
    if policy.broken:
        raise click.ClickException(visible(policy.broken, keep="\n"))
    engine = Engine(workspace, policy_files=_Trial(policy))
    if failures := run_examples(policy.rules, engine.decide, Places(engine.facts, [workspace, *policy.roots])):
        raise click.ClickException("\n".join(["Its examples fail:", *map(visible, failures)]))
    for note in policy.notes:
        warn(note)
    return policy


def _loosenings(policy: Policy) -> Iterator[str]:
    for rule in policy.rules:
        if rule.verdict is Verdict.ALLOW:
            yield f"  {paint_verdict(Verdict.ALLOW)}    {visible(str(rule))}"
    for root in policy.roots:
        yield f"  {paint('root', bold=True)}     {visible(root)} counts as part of the workspace"
    for header, table in policy.programs.items():
        description = {key: value for key, value in table.items() if key != "examples"}
        yield f"  {paint('program', bold=True)}  `{visible(header)}` does only this: {json.dumps(description)}"
