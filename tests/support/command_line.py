"""The command line, run in this process."""

from click.testing import CliRunner

from autopolicy.cli.group import autopolicy


def invoke(*arguments, **options):
    return CliRunner().invoke(autopolicy, list(map(str, arguments)), catch_exceptions=False, **options)
