"""The command line. Only this package prints or exits."""


def main() -> None:
    from autopolicy.cli.group import autopolicy

    autopolicy()
