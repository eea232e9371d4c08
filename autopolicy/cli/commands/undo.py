"""`autopolicy undo`"""

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

import click

from autopolicy.cli.terminal import paint, visible, warn
from autopolicy.facts import paths
from autopolicy.facts.disk import DiskFacts, real_path
from autopolicy.facts.workspace import find_workspace
from autopolicy.review import redact
from autopolicy.rules.policy import PolicyFiles
from autopolicy.rules.policy.settings import Undo
from autopolicy.session.store import StoreError
from autopolicy.session.undo.contents import UndoError
from autopolicy.session.undo.restoring import Restoration, latest_loss
from autopolicy.session.undo.vault import State, vault_of

_LISTED_COPIES = 20
_LISTED_NAMES = 5
_CALL_WIDTH = 100
_REMARKS = {
    State.REFUSED: "the call was refused or failed",
    State.RESTORED: "restored before",
    State.NEWER: "the newer work that it replaced",
}


@click.command("undo")
@click.argument("id", required=False, type=int)
@click.option("-y", "--yes", is_flag=True, help="With no ID, restore the latest loss.")
@click.option("--all", "everything", is_flag=True, help="List every copy, and every name in it.")
def command(id: int | None, yes: bool, everything: bool) -> None:
    """List what tool calls have destroyed, or bring it back.

    A copy is kept before a call deletes or overwrites unsaved work. Restoring first keeps a copy of any newer work that
    is in the way, so it can be undone too.

    \b
    Examples:
      autopolicy undo          list, the newest first
      autopolicy undo --yes    restore the latest loss
      autopolicy undo 12       restore copy 12
    """
    facts, folder = DiskFacts(), _current_folder()
    vault, policy = vault_of(facts.home), PolicyFiles(find_workspace(folder, facts.home), facts.home).current()
    restorations: list[Restoration] = []
    try:
        if facts.kind(vault.store.path) is not None:
            if not policy.broken:
                with suppress(StoreError):  # On a full disk, copies can still be read.
                    vault.prune(policy.undo)
            restorations = [Restoration(copy, facts) for copy in vault.copies()]
        if id is None and not yes:
            _list(restorations, latest_loss(restorations, folder), everything)
        else:
            chosen = _latest(restorations, folder) if id is None else _named(restorations, id)
            _restore(chosen, policy.undo, everything)
    except StoreError as error:
        raise click.ClickException(f"{visible(str(error))}.") from None


def _current_folder() -> str:
    try:
        return real_path(".")
    except FileNotFoundError:  # It may be the very folder to restore.
        return "/"


def _list(restorations: Sequence[Restoration], latest: Restoration | None, everything: bool) -> None:
    restorable = (each for each in restorations if not each.missing.is_empty)
    listed = list(islice(restorable, None if everything else _LISTED_COPIES))
    for each in listed:
        _show(each, everything)
    if not listed:
        click.echo("Nothing to restore.")
        return
    if next(restorable, None) is not None:
        click.echo("There are older copies: add --all.")
    shortcut = f"`autopolicy undo --yes` restores {latest.copy.id}. " if latest else ""
    click.echo(f"\n{shortcut}`autopolicy undo ID` restores the one that you choose.")


def _show(restoration: Restoration, everything: bool) -> None:
    copy = restoration.copy
    moment = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(copy.time))
    call = copy.cause.call if everything or len(copy.cause.call) <= _CALL_WIDTH else copy.cause.call[:_CALL_WIDTH] + "…"
    remark = _REMARKS.get(copy.state) or ("" if restoration.is_loss else "the call may not have run")
    click.echo(f"{paint(f'{copy.id:<5}', bold=True)} {moment}  {visible(call)}{f'  ({remark})' * bool(remark)}")
    names = _names(restoration)
    shown = names if everything else names[:_LISTED_NAMES]
    lines = [f"in {copy.cause.workspace}", *shown]
    lines += [f"and {len(names) - len(shown):,} more"] * (len(names) > len(shown))
    lines += [f"This is not all that was lost: {copy.lacks}."] * bool(copy.lacks)
    for line in lines:
        click.echo(f"      {visible(redact(line))}")


def _names(restoration: Restoration) -> list[str]:
    entries, repositories = restoration.missing
    workspace, names = restoration.copy.cause.workspace, []
    for state in repositories:
        for name, value in state.refs.items():
            place = f"on {value.removeprefix('refs/heads/')}" if value.startswith("refs/") else f"at {value[:10]}"
            names.append(f"{name.replace('refs/heads/', 'branch ').replace('refs/tags/', 'tag ')} {place}")
        names += (f"stash {message}" for message in state.stashes.values())
        names += [f"the index ({_count(len(state.index_entries), 'path')})"] * bool(state.index_entries)
    parents = set(map(paths.parent, entries))
    for path, entry in entries.items():
        if path not in parents:
            name = (paths.relative(path, workspace) or ".") if paths.is_within(path, workspace) else path
            names.append(name + {"folder": "/", "absent": " (was not there)"}.get(entry.kind, ""))
    return names


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _latest(restorations: Sequence[Restoration], folder: str) -> Restoration:
    latest = latest_loss(restorations, folder)
    for each in restorations[: restorations.index(latest) if latest else _LISTED_COPIES]:
        if each.copy.state in (State.ASKED, State.QUIET) and not each.missing.is_empty and not each.is_loss:
            warn(f"Copy {each.copy.id} is passed over, as its call may not have run. To restore it, give its ID.")
    if latest is None:
        raise click.ClickException("There is no loss to undo. `autopolicy undo` lists all that can be restored.")
    return latest


def _named(restorations: Sequence[Restoration], id: int) -> Restoration:
    for each in restorations:
        if each.copy.id == id:
            return each
    raise click.ClickException(f"There is no copy {id}: it may have expired. `autopolicy undo` lists those there are.")


def _restore(restoration: Restoration, bounds: Undo, everything: bool) -> None:
    id = restoration.copy.id
    if restoration.missing.is_empty:
        click.echo(f"All that copy {id} holds is in place already.")
        return
    _show(restoration, everything)
    try:
        newer, failures = restoration.restore(bounds)
    except UndoError as error:
        raise click.ClickException(f"Nothing was restored, as {visible(redact(str(error)))}.") from None
    if not failures:
        click.echo(paint(f"Restored {id}.", "green", bold=True))
    if newer is not None:
        click.echo(f"What it replaced is kept: `autopolicy undo {newer}` brings that back.")
    for path, cause in islice(failures.items(), None if everything else _LISTED_NAMES):
        click.echo(visible(redact(f"{path}: {cause}.")), err=True)
    if failures:
        raise click.ClickException(
            f"{_count(len(failures), 'path')} could not be restored. The rest is back, and the copy is still kept."
        )
