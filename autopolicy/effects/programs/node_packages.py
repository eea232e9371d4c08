"""npm, pnpm, yarn and bun, and the tools that run package.json scripts for them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import files, holes, launch, locate, outputs
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs import new_files, node_manifests, packages, tasks
from autopolicy.effects.programs.node_manifests import TOOLS, Manifest
from autopolicy.facts import paths
from autopolicy.facts.places import Zone

_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_ON_INSTALL = ("preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare")
_LIFECYCLES = {
    "pack": ("prepack", "prepare", "postpack"),
    "publish": ("prepublishOnly", "prepack", "prepare", "postpack", "publish", "postpublish"),
    "version": ("preversion", "version", "postversion"),
}
_SCRIPT_ALIASES = {"t": "test", "tst": "test"}
_PACKAGE_OF_PROGRAM = {
    "tsc": "typescript",
    "playwright": "@playwright/test",
    "ng": "@angular/cli",
    "biome": "@biomejs/biome",
    "changeset": "@changesets/cli",
}
_PROGRAM_OF_PACKAGE = {package: program for program, package in _PACKAGE_OF_PROGRAM.items()}
_SCRIPT_FILE = re.compile(r"\.(?:[cm]?[jt]sx?|sh|html)$|^\.{0,2}/")


def _program(arguments: Arguments) -> str:
    return arguments.name.partition(" ")[0]


def _selected(process: Process, arguments: Arguments) -> list[Manifest]:
    is_npm = _program(arguments) in ("npm", "npx")
    selectors = packages.values(arguments, "--filter", "-F", "--workspace", "--scope", *["-w"] * is_npm)
    is_all = packages.is_on(arguments, "-r", "--recursive", "--workspaces", "-ws", "--ws", "-w", "--workspace-root")
    if selectors or is_all or "foreach" in arguments.name or _program(arguments) in ("turbo", "lerna", "nx"):
        return node_manifests.members(process, selectors)
    return node_manifests.nearest(process)


def _run_lifecycle(process: Process, arguments: Arguments, names: Sequence[str]) -> None:
    if not packages.is_on(arguments, "--ignore-scripts"):
        for manifest in _selected(process, arguments):
            node_manifests.run_scripts(process, manifest, names)


def install(process: Process, arguments: Arguments) -> None:
    packages.install(process, arguments)
    if packages.is_global(process, arguments):
        return
    if process.trace.places.zone(process.cwd) in (Zone.OUTSIDE, Zone.SYSTEM) and locate.is_folder(process, "."):
        outputs.fill_folder(process, "node_modules")
    # npm runs the project's own scripts only when it is given no package to add.
    if not arguments.operands or _program(arguments) != "npm":
        _run_lifecycle(process, arguments, _ON_INSTALL)


def pack(process: Process, arguments: Arguments) -> None:
    """pack, publish and version."""
    command = arguments.name.rpartition(" ")[2]
    if command == "publish":
        packages.publish(process, arguments)
    if command != "version" or arguments.operands:
        _run_lifecycle(process, arguments, _LIFECYCLES[command])


def create(process: Process, arguments: Arguments) -> None:
    """With a name, `npm init` fetches and runs the package create-NAME."""
    if arguments.operands:
        process.act(Deed.RUN_DOWNLOADED, packages.title(arguments))
    else:
        outputs.tidy(process, "package.json")


def edit_manifest(process: Process, arguments: Arguments) -> None:
    """`npm pkg set scripts.NAME=CODE` matters to a later step that runs the script."""
    settings = [word.partition("=") for word in arguments.operands if word.startswith("scripts") and "=" in word]
    scripts = {key.removeprefix("scripts").strip(".[]\"'"): code for key, _, code in settings}
    for manifest in _selected(process, arguments) if scripts else ():
        node_manifests.set_scripts(process, manifest, scripts)


def named_script(process: Process, arguments: Arguments) -> str | None:
    """`npm test` and `npm start`."""
    command = arguments.name.rpartition(" ")[2]
    return _run(process, arguments, [_SCRIPT_ALIASES.get(command, command), *arguments.operands])


def run(process: Process, arguments: Arguments) -> str | None:
    """`npm run NAME`, and `pnpm NAME`, where the name may also be that of an installed program."""
    if arguments.operands:
        return _run(process, arguments, arguments.operands)
    if arguments.name == "yarn" and not arguments.has("-v", "-h"):
        install(process, arguments)
    return None


def _run(process: Process, arguments: Arguments, words: Sequence[str]) -> str | None:
    name, extra = words[0], words[2:] if words[1:2] == ["--"] else words[1:]
    process.act(Deed.RUN_PROJECT, f"{_program(arguments)} {name}")
    for shell in packages.values(arguments, "--script-shell"):
        launch.spawn(process.perhaps(), [shell, "-c", ":"])
    if node_manifests.run_script(process, _selected(process, arguments), name, extra):
        return ""
    if _program(arguments) == "npm":
        return _print_environment(process, extra) if name == "env" else None
    if extra and arguments.strange:  # What we took for the name may be that option's value.
        process.unknown(Gap.OPTION, arguments.strange[0])
    is_installed = holes.is_plain(name) and locate.find_upward(process, f"{TOOLS}/{name}") is not None
    if is_installed or _is_command(process, name):
        _execute(process, [name, *extra])
        return ""
    return None


def _is_command(process: Process, name: str) -> bool:
    """Whether a name that is no script here is a known program. Scripts are often called `install` or `format`."""
    return (
        name not in ("env", "install", "format", "release", "link")
        and process.trace.catalog.program_name(name) is not None
    )


def _print_environment(process: Process, extra: Sequence[str]) -> str:
    launch.spawn(process, ["env", *extra])
    return ""


def _execute(process: Process, words: Sequence[str]) -> None:
    runner = process.child()
    tasks.put_on_path(runner, TOOLS, {})
    if locate.find_upward(process, f"{TOOLS}/{words[0]}") is None and _was_installed(process, words[0]):
        packages.run_installed(runner, words)
    else:
        launch.spawn(runner, words)


def _was_installed(process: Process, name: str) -> bool:
    """Whether an earlier step of this call installs the package of this program."""
    installs = packages.installs_so_far(process, _MANAGERS)
    if not installs:
        return False
    listed = [_without_version(word) for argv in installs for word in argv[2:]]
    listed += [package for manifest in node_manifests.nearest(process) for package in manifest.dependencies]
    return not {name, _PACKAGE_OF_PROGRAM.get(name), f"@{name}/cli", f"@{name}js/{name}"}.isdisjoint(listed)


def _without_version(package: str) -> str:
    return package[:1] + package[1:].partition("@")[0]


def execute(process: Process, arguments: Arguments) -> str:
    """`pnpm exec` and `yarn exec`, which download nothing."""
    is_spread = packages.is_on(arguments, "-r", "--recursive") or bool(packages.values(arguments, "--filter", "-F"))
    is_spread = is_spread or _program(arguments) == "lerna"
    folders = [paths.parent(one.path) for one in _selected(process, arguments)] if is_spread else []
    for folder in (folders or [process.cwd]) if arguments.operands else ():
        runner = process.perhaps() if folders else process.child()
        runner.cwd = folder
        if packages.is_on(arguments, "-c", "--shell-mode") or " " in arguments.operands[0]:
            tasks.put_on_path(runner, TOOLS, {})
            tasks.run(runner, " ".join(arguments.operands))
        else:
            _execute(runner, arguments.operands)
    return ""


def fetch_and_execute(process: Process, arguments: Arguments) -> str:
    """npx and its kin, which download a program unless it is installed."""
    words, wanted = arguments.operands, arguments.values("-p", "--package")
    words = [words[0], *words[2:]] if words[1:2] == ["--"] and arguments.above else words
    always_fetches = arguments.name.endswith(("dlx", "pnpx"))
    for package in wanted:
        if always_fetches or not _is_at_hand(process, package):
            process.act(Deed.RUN_DOWNLOADED, f"{arguments.name} {package}")
    for code in arguments.values("-c", "--call"):
        tasks.put_on_path(process, TOOLS, {})
        tasks.run(process, code)
    if not words:
        return ""
    if wanted or arguments.has("--no-install", "--no", "--offline") or words[0].startswith(("./", "/")):
        _execute(process, words)
    elif not always_fetches and (words[0] == _program(arguments)[:3] or _is_at_hand(process, words[0])):
        _execute(process, [_PROGRAM_OF_PACKAGE.get(words[0]) or words[0].rpartition("/")[2], *words[1:]])
    else:
        packages.run_downloaded(process, arguments.name, words)
    return ""


def _is_at_hand(process: Process, name: str) -> bool:
    if not holes.is_plain(name) or name != _without_version(name) or ".." in name:
        return False
    program = _PROGRAM_OF_PACKAGE.get(name, name)
    installed = locate.find_upward(process, f"{TOOLS}/{program}", f"node_modules/{name}/package.json")
    return installed is not None or _was_installed(process, name)


def in_workspace(process: Process, arguments: Arguments) -> str:
    """`yarn workspace NAME COMMAND`."""
    selector, *words = arguments.operands or [""]
    for folder in [paths.parent(one.path) for one in node_manifests.members(process, [selector])] or [process.cwd]:
        runner = process.child()
        runner.cwd = folder
        dispatch.run_as(runner, "yarn", words)
    return ""


def in_each_workspace(process: Process, arguments: Arguments) -> str:
    """`yarn workspaces foreach COMMAND`."""
    for folder in [paths.parent(one.path) for one in node_manifests.members(process)] or [process.cwd]:
        runner = process.perhaps()
        runner.cwd = folder
        dispatch.run_as(runner, "yarn", arguments.operands)
    return ""


def bun(process: Process, arguments: Arguments) -> str | None:
    """`bun NAME` and `bun run NAME`: inline code, a file, a script or an installed program."""
    words, inline = arguments.operands, packages.values(arguments, "-e", "--eval", "-p", "--print")
    for code in inline:
        launch.run_code(process, "javascript", code, words)
    if inline or not words:
        return "" if inline else None
    if words[0] == "-":
        launch.run_code(process, "javascript", process.stdin, words[1:])
    elif _SCRIPT_FILE.search(words[0]) or not holes.is_plain(words[0]):
        if not arguments.has("--check"):
            launch.run_script(process, words[0], words[1:], "bash" if words[0].endswith(".sh") else "javascript")
    else:
        return _run(process, arguments, words)
    return ""


def bundle(process: Process, arguments: Arguments) -> None:
    """`bun build`. What it compiles is the project's own program, in which only a hard deny counts."""
    for name in arguments.values("--outfile"):
        if arguments.has("--compile"):
            for source in arguments.operands:
                launch.run_script(new_files.dormant(process), source, language="javascript")
            outputs.write_program(process, name, "".join(files.read(process, source) for source in arguments.operands))
        else:
            outputs.write_file(process, name)


def run_several(process: Process, arguments: Arguments) -> None:
    """npm-run-all, turbo and lerna, whose operands are all names of scripts."""
    split = len(arguments.operands) if arguments.after_dashes is None else arguments.after_dashes
    names, extra = arguments.operands[:split], arguments.operands[split:]
    process.act(Deed.RUN_PROJECT, arguments.name)
    manifests = _selected(process, arguments) if names and not arguments.has("--dry-run", "--dry") else []
    for text in names:
        name, *own = text.rpartition("#")[2].split() or [""]
        node_manifests.run_script(process, manifests, name, [*(word for word in own if word != "--"), *extra])


def concurrently(process: Process, arguments: Arguments) -> str:
    for command in arguments.operands:
        if shorthand := re.match(r"(?:npm|pnpm|yarn|bun):(\S+)(.*)", command):
            command = f"npm run '{shorthand[1]}'{shorthand[2]}"
        tasks.run(process, command)
    return ""


def start_and_test(process: Process, arguments: Arguments) -> str:
    """Each operand is a script's name, a command, or an address to wait for."""
    for word in arguments.operands:
        if not node_manifests.run_script(process, node_manifests.nearest(process), word) and " " in word:
            tasks.run(process, word)
    return ""
