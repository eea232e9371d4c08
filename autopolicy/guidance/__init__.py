"""Advice for the agent: reminders, nudges and help with encodings. None of it is authority or changes a verdict."""


class GuidanceError(Exception):
    """Something that the user must put right. The message names the cause."""
