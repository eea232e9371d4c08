"""Variables that make a harmless program start another one."""

from __future__ import annotations

import re

from autopolicy.effects import holes, launch
from autopolicy.effects.model import Deed
from autopolicy.effects.process import Environment, Process
from autopolicy.lazy_pattern import lazy_pattern

_COMMANDS = frozenset(
    "BROWSER EDITOR FCEDIT GH_BROWSER GH_EDITOR GH_PAGER GIT_ASKPASS GIT_EDITOR GIT_EXTERNAL_DIFF GIT_PAGER "
    "GIT_PROXY_COMMAND GIT_SEQUENCE_EDITOR GIT_SSH GIT_SSH_COMMAND KUBE_EDITOR KUBECTL_EXTERNAL_DIFF "
    "LESSCLOSE LESSOPEN MANPAGER PAGER AWS_PAGER BAT_PAGER PSQL_PAGER SYSTEMD_PAGER PROMPT_COMMAND RSYNC_RSH "
    "RSYNC_CONNECT_PROG SSH_ASKPASS SUDO_ASKPASS SUDO_EDITOR VISUAL FZF_DEFAULT_COMMAND".split()
)
_SCRIPTS = frozenset({"BASH_ENV", "ENV"})
_INJECTING = lazy_pattern(
    r"LD_(?:PRELOAD|AUDIT)|DYLD_INSERT_LIBRARIES|GCONV_PATH|BASH_FUNC_.*|SHELLOPTS|BASHOPTS|ZDOTDIR|PERL5DB|TAR_OPTIONS"
    r"|GIT_(?:EXEC_PATH|TEMPLATE_DIR|CONFIG_PARAMETERS|CONFIG_GLOBAL|CONFIG_SYSTEM)|RIPGREP_CONFIG_PATH"
    r"|(?i:npm_config_script_shell)"
)
_OPTIONS_THAT_LOAD = {
    "NODE_OPTIONS": r"data:|https?:|(?:--require|--import|-r|loader)[= ]+/",
    "PERL5OPT": r"-[MmdI]",
    "RUBYOPT": r"-r\s*/",
    "JAVA_TOOL_OPTIONS": r"-(?:java)?agent|-XX:On",
    "PS4": r"\$\(|`",
}


def with_variables(process: Process, variables: Environment) -> Environment:
    """The environment of `process` with these variables, and the effects that they have on whatever runs under it."""
    for name, value in variables.items():
        if value:
            _inspect(process, name, value)
    return {**process.env, **variables}


def _inspect(process: Process, name: str, value: str) -> None:
    if name in _COMMANDS:
        launch.run_configured(process, value.lstrip("|"))
    elif name in _SCRIPTS:
        if name != "ENV" or "/" in value or "." in value:  # ENV is mostly a name such as `production`.
            launch.run_script(process.perhaps(), value, language="bash")
    elif name in _OPTIONS_THAT_LOAD:
        if re.search(_OPTIONS_THAT_LOAD[name], value) or holes.taint_of(value) & holes.FOREIGN:
            process.act(Deed.INJECT_CODE, name)
    elif name.startswith("GIT_CONFIG_KEY_"):
        from autopolicy.effects.programs.git.settings import apply_from_variable

        apply_from_variable(process, value)
    elif _INJECTING.fullmatch(name) and value != "/dev/null":
        process.act(Deed.INJECT_CODE, name)
