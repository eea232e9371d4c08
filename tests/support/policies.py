"""Policy files in a scratch home."""

import json

from autopolicy import Engine, ToolCall
from autopolicy.rules.policy import PolicyFiles


def rule(verdict, **keys):
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in {**keys, "verdict": verdict}.items()]
    return "\n".join(["[[rules]]", *lines, ""])


class Policies:
    def __init__(self, home, workspace):
        self.paths = {
            "system": home.parent / "etc/policy.toml",
            "user": home / ".config/autopolicy/policy.toml",
            "project": workspace / ".autopolicy.toml",
        }
        self.files = PolicyFiles(str(workspace), str(home), system_folder=str(home.parent / "etc"))
        self.engine = Engine(workspace, policy_files=self.files)

    def write(self, **contents):
        for scope, content in contents.items():
            self.paths[scope].parent.mkdir(parents=True, exist_ok=True)
            self.paths[scope].write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.files.current()

    def trust(self):
        self.files.trust(self.paths["project"].read_bytes())

    def decide(self, call):
        return self.engine.decide(ToolCall.shell(call) if isinstance(call, str) else call)

    def verdict(self, call):
        return str(self.decide(call).verdict)
