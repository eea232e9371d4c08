"""git's configuration and aliases, many of which name a program to run."""

from __future__ import annotations

import re
import shlex

from autopolicy.effects import files, holes, launch, locate, strangers
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs.git.context import Git
from autopolicy.facts.places import Zone

_RUNS_A_COMMAND = re.compile(
    r"core\.(?:pager|editor|sshcommand|fsmonitor|askpass|gitproxy|alternaterefscommand)|pager\..*|sequence\.editor"
    r"|diff\.external|interactive\.difffilter|credential\..*helper|uploadpack\.packobjectshook|submodule\..*\.update"
    r"|.*\.(?:cmd|command|textconv|driver|clean|smudge|process|program|uploadpack|receivepack|defaultkeycommand)"
)
_RUNS_NOTHING = re.compile(
    r"(?:user|author|committer|color|advice|log|status|column|grep|blame|format|pretty|i18n|apply|am|rerere|rebase|pull"
    r"|push|fetch|branch|tag|commit|checkout|index|pack|feature|stash|notes|clean|safe|diff|merge|add|worktree|submodule"
    r"|versionsort|extensions|maintenance|transfer)\..*|init\.defaultbranch|gpg\.format|gc\.auto\w*|protocol\.(?:version|file\.allow)"
    r"|remote\..*\.(?:fetch|prune|tagopt)|http\.(?:postbuffer|version|lowspeed\w+)"
    r"|core\.(?:autocrlf|eol|safecrlf|filemode|ignorecase|quotepath|symlinks|whitespace|longpaths|abbrev|commentchar"
    r"|compression|excludesfile|preloadindex|untrackedcache|sparsecheckout\w*|precomposeunicode|logallrefupdates)"
)
_OFF = ("", "false", "true", "no", "0", "/dev/null")
_READING = ("--get", "--get-all", "--get-regexp", "--get-urlmatch", "--get-color", "-l", "--list")
_REMOVING = ("--unset", "--unset-all", "--remove-section")


def apply_for_one_run(process: Process, setting: str) -> None:
    """`git -c KEY=VALUE`."""
    key, _, value = setting.partition("=")
    key = key.lower()
    if _RUNS_A_COMMAND.fullmatch(key):
        if value not in _OFF:
            launch.run_configured(process, value.removeprefix("!"))
    elif key.endswith("extraheader"):
        process.act(Deed.AUTHENTICATE, f"git -c {key}")
    elif not (
        _RUNS_NOTHING.fullmatch(key) or key.startswith(("alias.", "gc.")) or (key == "core.hookspath" and value in _OFF)
    ):
        process.act(Deed.INJECT_CODE, f"git -c {key}")


def apply_from_variable(process: Process, key: str) -> None:
    """GIT_CONFIG_KEY_0 and so on, whose values are in other variables."""
    if not _RUNS_NOTHING.fullmatch(key.lower()) or _RUNS_A_COMMAND.fullmatch(key.lower()):
        process.act(Deed.INJECT_CODE, f"git's {key}")


def inspect_url(process: Process, url: str) -> None:
    if "::" in url.partition("/")[0] or not holes.is_known(url):
        process.act(Deed.RUN_LATER, "A remote with a transport program")


def config(process: Process, arguments: Arguments) -> None:
    operands = arguments.operands
    verb = operands[0] if operands and "." not in operands[0] and holes.is_known(operands[0]) else ""
    key, *values = operands[bool(verb) :] or [""]
    is_removal = arguments.has(*_REMOVING) or verb in ("unset", "remove-section")
    is_edit = arguments.has("-e", "--edit", "--rename-section") or verb in ("edit", "rename-section")
    if not (is_removal or is_edit) and (arguments.has(*_READING) or verb in ("get", "list") or not values):
        for path in arguments.values("-f", "--file"):
            files.read(process, path)
        if re.search(r"(?i)extraheader|password|token|smtppass", key):
            process.act(Deed.PRINT_SECRET, f"git config {key}")
        return
    for path in arguments.values("-f", "--file"):
        files.edit(process, path)
    Git(process, arguments).touch()
    key = key.lower()
    if arguments.has("--system") or (arguments.has("--global") and not _has_scratch_home(process)):
        process.act(Deed.CHANGE_SETTINGS, f"git config --global {key}")
    if is_removal:
        return
    if _RUNS_A_COMMAND.fullmatch(key) or key.startswith("alias."):
        process.act(Deed.RUN_LATER, f"git's {key}")
        for value in values[:1]:
            is_subcommand = key.startswith("alias.") and not value.startswith("!")
            launch.run_configured(process, "git " + value if is_subcommand else value.removeprefix("!"))
    elif is_edit or key == "core.hookspath" or key.startswith(("include", "init.template")):
        process.act(Deed.RUN_LATER, f"git's {key or 'configuration'}")
    elif not _RUNS_NOTHING.fullmatch(key):
        process.act(Deed.CHANGE_SETTINGS, f"git config {key}")


def _has_scratch_home(process: Process) -> bool:
    place = process.getenv("GIT_CONFIG_GLOBAL") or process.env.get("HOME")
    if not place or not holes.is_plain(place) or place == process.trace.facts.home:
        return False
    return process.trace.places.zone(locate.resolve(process, place)) is Zone.TEMP


def run_alias(process: Process, arguments: Arguments) -> str | None:
    """A subcommand that the catalog lacks is an alias, or else a program named `git-NAME`."""
    if not arguments.operands:
        return None
    name, *rest = arguments.operands
    given = dict(setting.partition("=")[::2] for setting in arguments.values("-c"))
    text = next((value for key, value in given.items() if key.lower() == f"alias.{name.lower()}"), None)
    if text is None and holes.is_known(name) and process.root is None:
        text = process.trace.facts.git(process.cwd, "config", "--get", f"alias.{name}")
    if text is None:
        strangers.run(process, [f"git {name}", *rest])
    elif text.startswith("!"):
        runner = process.child()
        runner.cwd = Git(process, arguments).root
        launch.run_code(runner, "bash", text[1:].rstrip("\n") + ' "$@"', rest)
    else:
        kept = [word for option, value in arguments.options if option != "-C" for word in (option, value) if word]
        try:
            launch.spawn(process, ["git", *kept, *shlex.split(text), *rest])
        except ValueError as error:
            process.unknown(Gap.SYNTAX, f"the git alias {name}: {error}")
    return ""
