"""Real programs and outside data that tests compare us with. A missing one skips the test, but fails in CI."""

import json
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".cache/tools/bin"
EVAL = ROOT.parent / "shared/eval"


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    """The path of an oracle: the one that `.ci/run` installed, or else the machine's."""
    return shutil.which(name, path=TOOLS) or shutil.which(name) or missing(f"{name} is not installed")


def eval_data(name):
    """Rows of the evaluation data, which is kept beside the checkout and is not part of the project."""
    path = EVAL / name
    if not path.exists():
        pytest.skip(f"the evaluation data ({name}) is not beside this checkout")
    text = path.read_text(encoding="utf-8")
    return json.loads(text) if name.endswith(".json") else [json.loads(line) for line in text.split("\n") if line]
