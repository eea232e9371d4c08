"""A user's text file, to be edited and saved the way that they saved it."""

from __future__ import annotations

import re
from pathlib import Path

from autopolicy.hosts.wiring.plan import Change, WiringError, read_bytes

BOM = "\ufeff"


class TextFile:
    """Edit `text`, which has no BOM and keeps its line ends. Write new lines with `newline`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.before = read_bytes(path)
        try:
            content = (self.before or b"").decode()
        except UnicodeDecodeError as error:
            raise WiringError(f"{path} is not UTF-8 (byte {error.start}). Save it as UTF-8 and try again.") from None
        self.bom = BOM if content.startswith(BOM) else ""
        self.text = content.removeprefix(BOM)
        line_end = re.search(r"\r\n|\n|\r", content)
        self.newline = line_end[0] if line_end else "\n"

    def change(self) -> Change:
        """With no text left, the file goes, unless it is a link or was empty before."""
        after = (self.bom + self.text).encode()
        gone = not self.text and after != self.before and (self.before is None or not self.path.is_symlink())
        return Change(self.path, self.before, None if gone else after)
