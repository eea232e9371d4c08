"""Auto mode for coding agents. The public names load on first use, so that the hook starts fast."""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` for this would cost more than the hook's whole client.
if TYPE_CHECKING:
    from autopolicy.call import Escalation, ToolCall
    from autopolicy.decision import Decision, Finding, Verdict
    from autopolicy.engine import Engine

__all__ = ["Decision", "Engine", "Escalation", "Finding", "ToolCall", "Verdict"]

_MODULES = {
    "Decision": "decision",
    "Engine": "engine",
    "Escalation": "call",
    "Finding": "decision",
    "ToolCall": "call",
    "Verdict": "decision",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'autopolicy' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"autopolicy.{_MODULES[name]}"), name)
    return value
