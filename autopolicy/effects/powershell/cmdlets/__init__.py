"""Cmdlets: `table.toml` describes them, and the modules here are its handlers."""
