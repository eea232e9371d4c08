"""The `autopolicy` command, which imports a subcommand only when it is used."""

import pkgutil
from importlib import import_module

import click

from autopolicy.cli import commands


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="autopolicy")
def autopolicy() -> None:
    """Auto mode for coding agents: allow, review, ask or deny each tool call."""
