"""The host's `cordis.patch.yml`: a YAML list of rows. Ours stand between two comments, and no other byte changes."""

from __future__ import annotations

import re
import textwrap
from pathlib import Path
from typing import Any

import yaml

from autopolicy.hosts.wiring.plan import Change, WiringError
from autopolicy.hosts.wiring.text_file import TextFile

_BEGIN = "# autopolicy: begin. `autopolicy install dsh` rewrites these rows, so keep your own above."
_END = "# autopolicy: end"
_LINE_END = r"(?:\r\n|\n|\r)"
_OURS = re.compile(rf"{_LINE_END}?# autopolicy: begin\b.*?# autopolicy: end[ \t]*{_LINE_END}?", re.DOTALL)
_SCRIPT_TAG = "tag:yaml.org,2002:js"


class Script(str):
    """A value that the host computes: `!!js` in the file."""


class _Loader(yaml.SafeLoader):
    pass


class _Dumper(yaml.SafeDumper):
    pass


_Loader.add_constructor(_SCRIPT_TAG, lambda _, node: Script(node.value))
_Dumper.add_representer(Script, lambda dumper, script: dumper.represent_scalar(_SCRIPT_TAG, str(script), style='"'))


class PatchFile:
    """Opening one takes our rows out of it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = TextFile(path)
        self._file.text = _OURS.sub(self._gap, self._file.text)

    def rows(self) -> list[dict[str, Any]]:
        rows = load(self.path, self._file.text)
        if rows is not None and not (isinstance(rows, list) and all(isinstance(row, dict) for row in rows)):
            raise WiringError(f"{self.path} must be a YAML list of rows, such as `- id: NAME`. Fix it and try again.")
        return rows or []

    def append(self, rows: list[dict[str, Any]]) -> None:
        before, text = self.rows(), self._file.text
        node = yaml.compose(text, _Loader)
        position = node.end_mark.index if node else len(text)
        if isinstance(node, yaml.SequenceNode) and node.flow_style:
            position -= 1
            previous = [token for token in yaml.scan(text) if token.end_mark and token.end_mark.index <= position][-1]
            comma = "" if isinstance(previous, yaml.FlowEntryToken | yaml.FlowSequenceStartToken) else ", "
            body = "  " + comma + _dump(rows, flow=True).strip()[1:-1]
        else:
            column = node.start_mark.column if node else 0
            body = textwrap.indent(_dump(rows, flow=None), " " * column).rstrip()
        lines = [""] * bool(text) + [_BEGIN, *body.split("\n"), _END, ""]
        self._file.text = text[:position] + self._file.newline.join(lines) + text[position:]
        if self.rows() != before + rows:
            raise WiringError(f"No row can be added to the end of {self.path} without changing one of yours.")

    def change(self) -> Change:
        change = self._file.change()
        if change.after == b"" and change.before:  # The file is a link, and the host refuses an empty one.
            return change._replace(after=b"[]\n")
        return change

    def _gap(self, ours: re.Match[str]) -> str:
        """Keeps apart the rows that the user has put before and after ours."""
        before, after = ours.string[: ours.start()], ours.string[ours.end() :]
        return self._file.newline if before[-1:] not in "\r\n" and after[:1] not in "]" else ""


def load(path: Path, text: str) -> object:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"{getattr(error, 'problem', '')} (line {mark.line + 1})" if mark else str(error).partition("\n")[0]
        raise WiringError(f"{path} is not valid YAML: {cause}. Fix it and try again.") from None


def _dump(rows: list[dict[str, Any]], *, flow: bool | None) -> str:
    return yaml.dump(rows, Dumper=_Dumper, default_flow_style=flow, sort_keys=False, width=1 << 20)
