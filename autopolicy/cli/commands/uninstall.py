"""`autopolicy uninstall`."""

import click

from autopolicy.cli import plans
from autopolicy.hosts import HOSTS
from autopolicy.hosts.wiring.plan import Site, apply, find_installer
from autopolicy.hosts.wiring.skills import without_skills


@click.command("uninstall")
@click.argument("host", type=click.Choice(HOSTS))
@click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and make none.")
def command(host: str, dry_run: bool) -> None:
    """Take autopolicy out of a host, which goes back to its own prompts.

    Your other settings and hooks stay, and so do your policy and log. Run this before you remove the package: while the
    wiring is there and autopolicy is not, the host blocks every call.
    """
    installer, site = find_installer(host), Site.current()
    with plans.errors_shown():
        plan = without_skills(installer.uninstall(site), host, site)
        if dry_run:
            return plans.show_diff(plan)
        apply(plan)
    state = "is removed from" if plan.changes else "was not installed for"
    return plans.report(plan, f"autopolicy {state} {installer.TITLE}.", plan.notes)
