"""Evaluating bash without running it."""
