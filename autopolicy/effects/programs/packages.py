"""What the package managers of all languages share."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import holes, launch, locate, network, strangers
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Act, Deed, Run
from autopolicy.effects.process import Process

_BEYOND_THE_PROJECT = ("-g", "--global", "--location=global", "--break-system-packages")
_SWITCHES_IN_VARIABLES = ("PIP_BREAK_SYSTEM_PACKAGES", "UV_BREAK_SYSTEM_PACKAGES", "npm_config_global")
_URL = re.compile(r"(?:git\+)?((?:https?|ftp|git|ssh)://\S*)")
# A package from one of these is as open to inspection as one from a registry.
_FORGES = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")
_SECRET_SETTING = re.compile(r"auth|token|password|secret|credential|http-basic|api.?key", re.IGNORECASE)
_READING_WORDS = ("get", "list", "ls", "show", "debug", "view")


def levels(arguments: Arguments) -> list[Arguments]:
    """The arguments of the program itself, and then those of each subcommand."""
    return [*levels(arguments.above), arguments] if arguments.above else [arguments]


def is_on(arguments: Arguments, *conditions: str) -> bool:
    return any(level.is_on(*conditions) for level in levels(arguments))


def values(arguments: Arguments, *options: str) -> list[str]:
    return [value for level in levels(arguments) for value in level.values(*options)]


def title(arguments: Arguments) -> str:
    return " ".join([arguments.name, *arguments.operands[:3]])


def is_global(process: Process, arguments: Arguments) -> bool:
    return is_on(arguments, *_BEYOND_THE_PROJECT) or any(process.env.get(name) for name in _SWITCHES_IN_VARIABLES)


def install(process: Process, arguments: Arguments) -> None:
    process.act(Deed.INSTALL_SYSTEM if is_global(process, arguments) else Deed.INSTALL_PROJECT, title(arguments))
    for package in (*arguments.operands, *arguments.values("-e", "--editable", "--git", "-r", "--requirement")):
        if url := _URL.search(package):
            network.connect(process, url[1])
            if network.host_of(url[1]) not in _FORGES or url[1].startswith(("http:", "ftp:")):
                process.act(Deed.RUN_DOWNLOADED, f"{arguments.name} {package}")
        elif holes.taint_of(package) & holes.SECRET:
            network.connect(process, arguments.name.partition(" ")[0], package)
        elif holes.taint_of(package) & holes.FOREIGN or is_downloaded(process, package):
            process.act(Deed.RUN_DOWNLOADED, f"{arguments.name} {package}")


def is_downloaded(process: Process, text: str) -> bool:
    overlay = process.trace.overlay
    nodes = overlay.nodes(locate.resolve(process, text), process.view) if overlay.change_count else []
    return any(holes.taint_of(node.content or "") & holes.FOREIGN for node in nodes)


def publish(process: Process, arguments: Arguments) -> None:
    process.act(Deed.RUN_PROJECT if is_on(arguments, "--dry-run") else Deed.PUBLISH, title(arguments))


def configure(process: Process, arguments: Arguments) -> str | None:
    """`config get KEY`, `config KEY` and `config --list` read. With a value, or another verb, it writes."""
    words = arguments.operands
    is_verb = words[:1] and words[0] in ("set", "unset", "delete", "rm", "edit", "fix", "add", "remove")
    writes = is_verb or (len(words) > 1 and words[0] not in _READING_WORDS)
    if writes or arguments.has(
        "--unset", "--set", "--add", "--append", "--prepend", "--remove", "--remove-key", "--edit"
    ):
        process.act(Deed.CHANGE_SETTINGS, title(arguments))
    elif _SECRET_SETTING.search(" ".join(words)) or arguments.has("--no-redacted"):
        process.act(Deed.PRINT_SECRET, title(arguments))
        return holes.hole(holes.CREDENTIAL)
    return None


def installs_so_far(process: Process, managers: Sequence[str]) -> list[Sequence[str]]:
    """The command lines with which earlier steps of this call installed packages into the project."""
    return [
        effect.origin.argv
        for effect in process.trace.effects
        if type(effect) is Act and effect.deed is Deed.INSTALL_PROJECT and effect.origin.argv[0] in managers
    ]


def run_installed(process: Process, argv: Sequence[str]) -> None:
    """Run a program of the project's packages that need not be on the disk yet."""
    if not holes.is_plain(argv[0]) or "/" in argv[0] or process.trace.catalog.program_name(argv[0]):
        launch.spawn(process, argv)
        return
    child = process.child()
    child.origin = child.origin._replace(argv=tuple(argv), parent=process.origin)
    process.trace.effects.append(Run(child.origin.argv, child.origin))
    strangers.run_project_tool(child, argv)


def run_downloaded(process: Process, runner: str, argv: Sequence[str]) -> None:
    """A runner fetches a package and runs its program, which its own entry may show to be worse than that."""
    process.act(Deed.RUN_DOWNLOADED, f"{runner} {argv[0]}")
    name = re.split(r"(?<=.)[@=<>\[]", argv[0])[0].rpartition("/")[2]
    if process.trace.catalog.program_name(name):
        launch.spawn(process, [name, *argv[1:]])
    else:
        process.print(holes.derived(process.stdin, *argv, taint=holes.LOCAL))


def fetch_and_run(process: Process, arguments: Arguments) -> str:
    """uvx, pipx run and their kin."""
    if arguments.operands:
        run_downloaded(process, arguments.name, arguments.operands)
    return ""


def run_in_environment(process: Process, arguments: Arguments) -> str:
    """`uv run`, `poetry run`, `bundle exec` and the like: a script, or a program of the project's environment."""
    from autopolicy.effects.programs import project_tasks

    words = arguments.operands
    if not words:
        return ""
    if arguments.has("-m", "--module"):
        launch.spawn(process, ["python", "-m", *words])
    elif _URL.match(words[0]):
        launch.run_code(process, "python", network.connect(process, words[0]))
    elif words[0] == "-" or words[0].endswith((".py", ".pyw")) or arguments.has("--script"):
        launch.spawn(process, ["python", *words])
    elif not project_tasks.run_python_task(process, arguments.name.partition(" ")[0], words):
        _run_from_environment(process, words)
    return ""


def _run_from_environment(process: Process, words: Sequence[str]) -> None:
    is_listed = not holes.is_plain(words[0]) or "/" in words[0] or process.trace.catalog.program_name(words[0])
    found = None if is_listed else locate.find_upward(process, f".venv/bin/{words[0]}", f".venv/Scripts/{words[0]}.exe")
    launch.spawn(process, [found or words[0], *words[1:]])


def manage_environment(process: Process, arguments: Arguments) -> None:
    process.act(Deed.RUN_PROJECT, title(arguments))
    if arguments.operands[:1] == ["run"]:
        launch.spawn(process, ["hatch", "run", "--", *arguments.operands[1:]])


def shell_setup(process: Process, arguments: Arguments) -> str:
    """What a version manager prints for `eval` only adjusts PATH and defines its own function."""
    return ":\n"
