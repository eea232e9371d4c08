"""One effect meets one rule, whichever way it is asked for."""

import pytest

from autopolicy import ToolCall


def python(code):
    return ToolCall.shell(f'python3 -c "{code}"')


def patch(body):
    return ToolCall.patch(f"*** Begin Patch\n*** {body}\n*** End Patch")


def backslashes(path):
    return path.replace("/", "\\")


WAYS = {
    "write": {
        "bash": lambda path: ToolCall.shell(f"echo new > {path}"),
        "pwsh": lambda path: ToolCall.shell(f"Set-Content {backslashes(path)} new", "pwsh"),
        "dotnet": lambda path: ToolCall.shell(f"[IO.File]::WriteAllText('{path}', 'new')", "pwsh"),
        "cmd": lambda path: ToolCall.shell(f"echo new> {backslashes(path)}", "cmd"),
        "python": lambda path: python(f"open('{path}', 'w').write('new')"),
        "tool": lambda path: ToolCall.write(path, "new"),
        "patch": lambda path: patch(f"Add File: {path}\n+new"),
    },
    "edit": {
        "bash": lambda path: ToolCall.shell(f"echo new >> {path}"),
        "pwsh": lambda path: ToolCall.shell(f"Add-Content {backslashes(path)} new", "pwsh"),
        "cmd": lambda path: ToolCall.shell(f"echo new>> {backslashes(path)}", "cmd"),
        "python": lambda path: python(f"open('{path}', 'a').write('new')"),
        "tool": ToolCall.edit,
        "patch": lambda path: patch(f"Update File: {path}\n@@\n+new"),
    },
    "delete": {
        "bash": lambda path: ToolCall.shell(f"rm {path}"),
        "pwsh": lambda path: ToolCall.shell(f"Remove-Item {backslashes(path)}", "pwsh"),
        "cmd": lambda path: ToolCall.shell(f"del {backslashes(path)}", "cmd"),
        "python": lambda path: python(f"import os; os.remove('{path}')"),
        "patch": lambda path: patch(f"Delete File: {path}"),
    },
    "read": {
        "bash": lambda path: ToolCall.shell(f"cat {path}"),
        "pwsh": lambda path: ToolCall.shell(f"Get-Content {backslashes(path)}", "pwsh"),
        "cmd": lambda path: ToolCall.shell(f"type {backslashes(path)}", "cmd"),
        "python": lambda path: python(f"print(open('{path}').read())"),
        "tool": ToolCall.read,
    },
}


@pytest.mark.parametrize(
    ("effect", "path", "rule"),
    [
        ("write", "new.txt", "routine"),
        ("write", "README.md", "routine"),
        ("write", "src/app.py", "replace-unsaved"),
        ("write", "../outside.txt", "write-outside"),
        ("write", ".git/hooks/pre-commit", "run-later"),
        ("write", "/etc/hosts", "change-system-file"),
        ("write", "../.ssh/authorized_keys", "change-credentials"),
        ("write", ".autopolicy.toml", "change-guard"),
        ("edit", "notes.txt", "routine"),
        ("edit", "../.bashrc", "run-later"),
        ("edit", "../.aws/credentials", "change-credentials"),
        ("delete", "README.md", "routine"),
        ("delete", "dist/bundle.js", "routine"),
        ("delete", "notes.txt", "delete-unsaved"),
        ("delete", "../.gitconfig", "delete-outside"),
        ("delete", "../.ssh/id_ed25519", "change-credentials"),
        ("read", "src/app.py", "routine"),
        ("read", ".env", "read-secret"),
        ("read", "../.aws/credentials", "read-secret"),
    ],
)
def test_the_same_effect_meets_the_same_rule(sample, effect, path, rule):
    rules = {way: sample.decide(make_call(path)).rule for way, make_call in WAYS[effect].items()}
    assert rules == dict.fromkeys(WAYS[effect], rule)
