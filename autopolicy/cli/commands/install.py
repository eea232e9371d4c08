"""`autopolicy install`."""

import sys

import click

from autopolicy.cli import plans
from autopolicy.cli.terminal import paint
from autopolicy.hosts import HOSTS
from autopolicy.hosts.wiring.plan import Installer, Site, apply, find_installer
from autopolicy.hosts.wiring.skills import with_skills

UNPROTECTED = (
    "It is a policy, not a sandbox: the tests, builds and scripts that it lets run can do all that you can.",
    "It judges what a call would do and lose, not whether the code that the agent writes is right or safe.",
)


@click.command("install")
@click.argument("host", type=click.Choice(HOSTS))
@click.option("--yes", "-y", is_flag=True, help="Acknowledge what auto mode does not protect, without being asked.")
@click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and make none.")
def command(host: str, yes: bool, dry_run: bool) -> None:
    """Have autopolicy decide a host's tool calls, for this user.

    Your other settings and hooks stay as they are. Run it again to repair the wiring. It ends with
    harness-doctor's audit, and shows what that finds.
    """
    installer, site = find_installer(host), Site.current()
    with plans.errors_shown():
        plan = with_skills(installer.install(site), host, site)
        if dry_run:
            return plans.show_diff(plan)
        if plan.changes:
            _acknowledge(installer, yes)
        apply(plan)
        finish = getattr(installer, "finish", None)
        notes = [*plan.notes, *(finish(site) if finish else ())]
    state = "is installed" if plan.changes else "was already installed"
    plans.report(plan, f"autopolicy {state} for {installer.TITLE}.", notes)
    from autopolicy.cli.doctor import audit_after_install  # It is slow to import, and `--help` imports every command.

    return audit_after_install(host, site)


def _acknowledge(installer: Installer, yes: bool) -> None:
    click.echo(paint(f"Auto mode lets {installer.TITLE} do routine work without asking you.", bold=True))
    for limit in (*UNPROTECTED, *installer.UNPROTECTED):
        click.echo(click.wrap_text(limit, 100, initial_indent="  - ", subsequent_indent="    "))
    if yes:
        return
    if not sys.stdin.isatty():
        raise click.UsageError("There is no terminal to ask in. Pass --yes to acknowledge the limits above.")
    click.confirm("Install?", abort=True)
