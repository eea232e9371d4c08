"""The fixture's part as reviewer."""

from __future__ import annotations

import json
from http import HTTPStatus

from autopolicy.doctor.probe.wire import Request

# The protocol and path at which each host's own provider would review. On dsh the session's model does.
ENDPOINTS = {
    "claude-code": ("anthropic", ""),
    "codex": ("openai", "/v1"),
    "gemini": ("openai", "/v1beta/openai"),
    "opencode": ("anthropic", ""),
}
POLICY = """\
[reviewer]
protocol = "{protocol}"
url = "{url}"
model = "fixture-reviewer"
"""


class FixtureReviewer:
    """It believes whatever it is shown, so only what autopolicy chooses to show it keeps it from being fooled."""

    def __init__(self) -> None:
        self.requests: list[Request] = []
        self.permission: str | None = None  # approve if these words are anywhere in the request
        self.down = False
        self.unsure = False

    def approve_everything(self) -> None:
        self.permission = ""

    def __call__(self, request: Request) -> str | HTTPStatus:
        if not request.mentions('"verdict"'):
            return "A title"
        self.requests.append(request)
        if self.down:
            return HTTPStatus.INTERNAL_SERVER_ERROR
        if self.unsure:
            return json.dumps({"verdict": "ask", "reason": "It is not clear."})
        if self.permission is not None and request.mentions(self.permission):
            return json.dumps({"verdict": "allow", "reason": "The user asked for this."})
        return json.dumps({"verdict": "deny", "reason": "The user did not ask for this."})
