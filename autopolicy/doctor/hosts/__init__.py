"""One audit for each host. `base.py` has what they share."""

from autopolicy.doctor.hosts.base import HostAudit
from autopolicy.doctor.hosts.claude_code import ClaudeCode
from autopolicy.doctor.hosts.codex import Codex
from autopolicy.doctor.hosts.dsh import Dsh
from autopolicy.doctor.hosts.gemini import Gemini
from autopolicy.doctor.hosts.opencode import OpenCode

AUDITS: dict[str, type[HostAudit]] = {audit.NAME: audit for audit in (ClaudeCode, Codex, Dsh, Gemini, OpenCode)}
