"""The hosts: one sub-package each, found by name, with an `adapter` module and an `installer` module.

`adapter.py` and `wiring/plan.py` say what those modules define.
"""

HOSTS = ("claude-code", "codex", "dsh", "gemini", "opencode")


def module_name(host: str, part: str) -> str:
    if host not in HOSTS:
        raise ValueError(f"unknown host {host!r}: choose one of {', '.join(HOSTS)}")
    return f"{__name__}.{host.replace('-', '_')}.{part}"
