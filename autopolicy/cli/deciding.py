"""What the commands that judge a shell command share."""

import os
from collections.abc import Sequence

import click

from autopolicy.cli.terminal import warn
from autopolicy.engine import Engine
from autopolicy.facts.disk import real_path
from autopolicy.facts.workspace import find_workspace

SHELLS = ("bash", "pwsh", "cmd")


def _real_folder(_: click.Context, __: click.Parameter, folder: str) -> str:
    try:
        return real_path(folder)
    except FileNotFoundError:
        raise click.BadParameter("The current folder no longer exists.") from None


cwd_option = click.option(
    "--cwd",
    type=click.Path(exists=True, file_okay=False, readable=False),
    default=".",
    callback=_real_folder,
    metavar="DIR",
    help="Act as if in this folder. The workspace is the git repository around it, or else the folder.",
)
shell_option = click.option(
    "--shell", type=click.Choice(SHELLS), default="bash", show_default=True, help="The command's language."
)
sandboxed_option = click.option("--sandboxed", is_flag=True, help="Judge as if inside a host's sandbox.")


def one_command(words: Sequence[str]) -> str:
    if len(words) != 1:
        raise click.UsageError("Give the command as one argument, in quotes: 'git push --force'.")
    return words[0]


def home_folder() -> str:
    return real_path(os.path.expanduser("~"))


def engine_for(folder: str) -> Engine:
    """Also says, on standard error, which parts of the policy files are not in force."""
    engine = Engine(find_workspace(folder, home_folder()))
    for note in engine.policy().notes:
        warn(note)
    return engine
