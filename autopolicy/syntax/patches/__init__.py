"""Finding every file that a patch touches. Where programs or their versions disagree, each reading is given."""

from autopolicy.syntax.patches.diffs import git_targets, gnu_targets, holds_ed_script
from autopolicy.syntax.patches.envelope import Envelope, parse_envelope
from autopolicy.syntax.patches.targets import Operation, Target

__all__ = ["Envelope", "Operation", "Target", "git_targets", "gnu_targets", "holds_ed_script", "parse_envelope"]
