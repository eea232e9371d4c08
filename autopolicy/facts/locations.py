"""Where autopolicy keeps its own files.

Only the home folder moves them. Hosts load a project's `.env` into the hook's environment, so no other variable may.
"""

import sys

PROJECT_POLICY_NAME = ".autopolicy.toml"
SYSTEM_FOLDER = "C:/ProgramData/autopolicy" if sys.platform == "win32" else "/etc/autopolicy"


def config_folder(home: str) -> str:
    """Holds the user's `policy.toml` and the pins of trusted project policies."""
    return f"{home}/.config/autopolicy"


def reminders_file(home: str) -> str:
    return f"{state_folder(home)}/guidance/reminders.json"


def nudge_bell(home: str) -> str:
    """A file that exists only while a nudge may be waiting, and changes with each new one."""
    return f"{state_folder(home)}/guidance/bell"


def state_folder(home: str) -> str:
    """Holds the store, undo copies, reminders, caches and the server's socket."""
    return f"{home}/.local/state/autopolicy"
