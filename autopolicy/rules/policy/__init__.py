"""Policy files: the system's, the user's and the project's. `schema.py` defines the format."""

from autopolicy.rules.policy.files import PolicyFiles
from autopolicy.rules.policy.merged import Policy
from autopolicy.rules.policy.settings import Reviewer
from autopolicy.rules.policy.source import Scope, Source

__all__ = ["Policy", "PolicyFiles", "Reviewer", "Scope", "Source"]
