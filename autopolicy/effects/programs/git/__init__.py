"""git's subcommands, judged by what they would lose."""
