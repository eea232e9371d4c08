"""Start a real host against a fixture model on loopback, and play the model's part and the human's.

with FixtureModel() as model, DRIVERS["codex"](stage, model) as driver:
    driver.configure()
    outcome = driver.open("Make a file.").call(Shell("touch made"))
"""

from autopolicy.doctor.probe.claude_code import ClaudeCode
from autopolicy.doctor.probe.codex import Codex
from autopolicy.doctor.probe.conversation import Conversation, Outcome
from autopolicy.doctor.probe.driver import Driver, Stage
from autopolicy.doctor.probe.dsh import Dsh
from autopolicy.doctor.probe.gemini import Gemini
from autopolicy.doctor.probe.model import FixtureModel
from autopolicy.doctor.probe.monitor import ProbeError
from autopolicy.doctor.probe.opencode import OpenCode
from autopolicy.doctor.probe.steps import AddByPatch, Delegate, Shell, ToolUse, Write

DRIVERS: dict[str, type[Driver]] = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "dsh": Dsh,
    "gemini": Gemini,
    "opencode": OpenCode,
}

__all__ = [
    "DRIVERS",
    "AddByPatch",
    "Conversation",
    "Delegate",
    "Driver",
    "FixtureModel",
    "Outcome",
    "ProbeError",
    "Shell",
    "Stage",
    "ToolUse",
    "Write",
]
