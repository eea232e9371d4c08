"""What a parser raises, and the limits that every parser keeps."""

MAX_COMMAND_BYTES = 1 << 20
MAX_PATCH_BYTES = 4 << 20
MAX_NESTING = 64
MAX_STEPS = 100_000  # Each command is at least one.


class ParseError(Exception):
    """Text that is invalid, or that we cannot follow with certainty."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message)
        self.position = position


class LimitError(Exception):
    """Input past a size or depth limit. The message names the limit."""
