"""`autopolicy launch`."""

import os
import shutil
import signal
import subprocess
import sys

import click

from autopolicy.cli import plans
from autopolicy.hosts.gemini.launch import prepare
from autopolicy.hosts.wiring.plan import Site, apply


@click.command("launch", context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("host", type=click.Choice(["gemini"]))
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(host: str, arguments: tuple[str, ...]) -> None:
    """Start Gemini CLI in auto mode, with any ARGUMENTS of its own.

    Its hooks cannot allow a call. So this checks that autopolicy's hook will run, and then passes a policy that lifts
    the host's prompts for this one run. The other hosts need no launcher.
    """
    program = shutil.which(host)
    if program is None:
        raise click.ClickException(f"`{host}` is not on PATH.")
    with plans.errors_shown():
        launch = prepare(Site.current(), os.getcwd(), arguments[1:] if arguments[:1] == ("--",) else arguments)
        apply(launch.plan)
    if sys.platform == "win32":  # There, `exec` would hand the console back to the shell.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([program, *launch.arguments], env=launch.env))
    os.execve(program, [program, *launch.arguments], launch.env)
