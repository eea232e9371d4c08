"""Copies of what calls destroy: `keeping` makes them, and `restoring` brings them back. Only a loss loads this."""
