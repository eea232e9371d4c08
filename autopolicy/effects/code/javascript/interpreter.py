"""Code that names nothing of interest is the project's own. Any other is an unknown."""

import re
from collections.abc import Sequence

from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process


def evaluate(process: Process, code: str, arguments: Sequence[str]) -> None:
    process.act(Deed.RUN_PROJECT, "node")
    if re.search(
        r"\b(?:os|shutil|subprocess|pathlib|open|exec|eval|socket|requests|urllib|fs|child_process|fetch)\b", code
    ):
        process.unknown(Gap.CODE, "javascript code")
