"""Compilers, build tools and their wrappers, where a table cannot say it all."""

from __future__ import annotations

import re
import shlex

from autopolicy.effects import environment, files, globs, holes, launch, locate, outputs, strangers
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Extent, Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs import new_files, packages, tasks, wrappers
from autopolicy.facts.places import Zone

_OUTPUT_FOLDER_OPTIONS = ("--outDir", "--out-dir", "--output-path", "--dist-dir", "-d", "--destination")
_EMPTYING_OPTIONS = ("--emptyOutDir", "--delete-dir-on-start", "--clean", "--output-clean", "--cleanDestinationDir")
_CARGO_PROGRAM_SETTING = re.compile(r"runner|wrapper|linker|build\.rustc|alias\.|credential-provider")
_CMAKE_COMMANDS = {
    "remove": "rm",
    "remove_directory": "rm -r",
    "copy": "cp",
    "copy_if_different": "cp",
    "copy_directory": "cp -rT",
    "rename": "mv",
    "make_directory": "mkdir -p",
    "create_symlink": "ln -sf",
    "chdir": "env -C",
    "environment": "env",
    "capabilities": "true",
}
_DEBUGGER_SHELL = re.compile(r"\s*(?:!|shell\s|platform shell\s)(.*)", re.DOTALL)
_DEBUGGER_CODE = re.compile(
    r"\s*(?:python|py|pi|script|guile|source|pipe|make|attach|dump|call)\b|.*\b(?:system|shell|exec\w*)\s*\(|\s*\|"
)
_TEST_FILE = re.compile(r"(?:/test_[^/]*|_test|/conftest)\.py$|\.(?:test|spec)\.[cm]?[jt]sx?$")
_GO_FOLDERS = {"GOPATH": "/go", "GOMODCACHE": "/go/pkg/mod"}
_INSTALLS_FOR_THE_USER = re.compile(r"(?:cabal|stack|nimble) install\b|\w+ (?:pub global (?!list)|upgrade$|channel \w)")


def compile_sources(process: Process, arguments: Arguments) -> str:
    sources = "".join(process.stdin if name == "-" else files.read(process, name) for name in arguments.operands)
    process.act(Deed.RUN_DOWNLOADED if holes.taint_of(sources) & holes.FOREIGN else Deed.RUN_PROJECT, arguments.name)
    new_files.scan_sources(process, arguments)
    joined = [
        name[2:]
        for name in arguments.strange
        if name.startswith("-o") and not name.startswith(("-op", "-obj", "-od", "-out"))
    ]
    for name in (*arguments.values("-o", "--output"), *joined):
        outputs.write_program(process, name, sources)
    return holes.derived(sources, taint=holes.LOCAL)


def archive_objects(process: Process, arguments: Arguments) -> str:
    """`ar KEY ARCHIVE MEMBERS`."""
    key = arguments.raw[0] if arguments.raw else ""
    archive, *members = arguments.operands[not key.startswith("-") :] or [""]
    if not set(key) & set("rqdms"):
        return holes.derived(files.read(process, archive)) if archive else ""
    files.edit(process, archive, holes.derived(*(files.read(process, member) for member in members)))
    return ""


def empty_output_folder(process: Process, arguments: Arguments) -> None:
    # Vite empties an output folder that is inside the project unless it is told not to.
    by_default = arguments.name == "vite" and not arguments.has("--emptyOutDir", "--no-emptyOutDir")
    for folder in arguments.values(*_OUTPUT_FOLDER_OPTIONS):
        is_inside = process.trace.places.in_workspace(locate.resolve(process, folder))
        if arguments.is_on(*_EMPTYING_OPTIONS) or (by_default and is_inside):
            files.delete(process, folder, Extent.CONTENTS)


def build_site(process: Process, arguments: Arguments) -> None:
    tasks.by_name(process, arguments)
    empty_output_folder(process, arguments)


def delete_by_pattern(process: Process, arguments: Arguments) -> None:
    """rimraf and its kin, which expand patterns themselves."""
    for pattern in arguments.operands:
        is_pattern = holes.is_known(pattern) and globs.has_magic(pattern)
        # Braces are widened to a star.
        matches = globs.expand(process, re.sub(r"\{[^{}/]*\}", "*", pattern)) if is_pattern or "{" in pattern else None
        if matches is None and is_pattern:
            files.delete(process, re.split(r"(?<![^/])[^/]*[*?\[]", pattern)[0] or ".", Extent.SOME)
        for path in [pattern] * (not is_pattern) if matches is None else matches:
            files.delete(process, path, Extent.TREE)


def tidy_unless_checking(process: Process, arguments: Arguments) -> None:
    if (arguments.name.endswith("format") or arguments.has("--fix")) and not arguments.has("--check", "--diff"):
        for path in arguments.operands:
            outputs.tidy(process, path)


def run_new_tests(process: Process, arguments: Arguments) -> None:
    """Tests are the project's own code, but a hard deny may not hide in one that this call has just written."""
    overlay = process.trace.overlay
    for path in overlay.planted_below(process.cwd) if overlay.change_count else ():
        if found := _TEST_FILE.search(path):
            if any(holes.taint_of(node.content or "") & holes.FOREIGN for node in overlay.nodes(path, process.view)):
                process.act(Deed.RUN_DOWNLOADED, f"{arguments.name} {path}")
            language = "python" if found[0].endswith(".py") else "javascript"
            launch.run_script(new_files.dormant(process), path, language=language)


def install_browsers(process: Process, arguments: Arguments) -> None:
    if arguments.has("--with-deps"):
        process.act(Deed.INSTALL_SYSTEM, arguments.name)


def install_hooks(process: Process, arguments: Arguments) -> None:
    """A project's own set-up script may point git at the hooks that the project holds."""
    process.act(Deed.RUN_PROJECT if process.origin.script else Deed.RUN_LATER, packages.title(arguments))


def serve_folder(process: Process, arguments: Arguments) -> None:
    """These servers listen on every interface, which matters for a folder that is not the project's."""
    folder = locate.resolve(process, next(iter(arguments.operands), "."))
    if process.trace.places.zone(folder) in (Zone.WORKSPACE, Zone.TEMP):
        process.act(Deed.RUN_PROJECT, arguments.name)
    else:
        process.act(Deed.EXPOSE, f"{arguments.name} {folder}")


def cross_env(process: Process, arguments: Arguments) -> str:
    words = arguments.operands
    count = next((index for index, word in enumerate(words) if not re.match(r"\w+=", word)), len(words))
    if arguments.name == "cross-env" and " " not in "".join(words[count : count + 1]):
        wrappers.run_with_assignments(process, words)
    else:
        process.env = environment.with_variables(process, dict(word.partition("=")[::2] for word in words[:count]))
        tasks.run(process, " ".join(words[count:]))
    return ""


def nodemon(process: Process, arguments: Arguments) -> str:
    if command := arguments.value("-x", "--exec"):
        tasks.run(process, command, arguments.operands)
    elif arguments.operands:
        launch.spawn(process, ["node", *arguments.operands])
    return ""


def run_python(process: Process, arguments: Arguments) -> str:
    if arguments.operands:
        launch.spawn(process, ["python", *["-m"] * arguments.has("-m", "--module"), *arguments.operands])
    return ""


def run_dependency(process: Process, arguments: Arguments) -> str:
    """`bundle exec` and `composer exec`, which run a program of the project's dependencies."""
    if len(arguments.operands) == 1 and " " in arguments.operands[0]:
        tasks.run(process, arguments.operands[0])
    elif arguments.operands:
        packages.run_installed(process, arguments.operands)
    return ""


def run_compiled(process: Process, arguments: Arguments) -> None:
    """A virtual machine runs a file or a class that we cannot look inside."""
    tasks.judge_input(process, arguments)
    for path in ":".join(arguments.values("-cp", "-classpath", "--class-path")).split(":"):
        if path and packages.is_downloaded(process, path):
            process.act(Deed.RUN_DOWNLOADED, f"{arguments.name} {path}")
    new_files.scan_sources(process, arguments)
    for target in arguments.operands[:1]:
        path = locate.resolve(process, target)
        if holes.taint_of(files.read(process, target) + target) & holes.FOREIGN:
            process.act(Deed.RUN_DOWNLOADED, f"{arguments.name} {target}")
        elif process.trace.places.zone(path) in (Zone.OUTSIDE, Zone.SYSTEM) and "/" in target:
            process.unknown(Gap.PROGRAM, path)
        else:
            process.act(Deed.RUN_PROJECT, f"{arguments.name} {target}")


def go_run(process: Process, arguments: Arguments) -> None:
    if arguments.operands and "@" in arguments.operands[0]:
        process.act(Deed.RUN_DOWNLOADED, f"go run {arguments.operands[0]}")
    else:
        run_compiled(process, arguments)


def go_env(process: Process, arguments: Arguments) -> str | None:
    """The usual folders, so that `$(go env GOPATH)/bin/tool` names a program."""
    if len(arguments.operands) == 1 and (name := arguments.operands[0]) in _GO_FOLDERS:
        return (process.getenv(name) or f"{process.getenv('HOME')}{_GO_FOLDERS[name]}") + "\n"
    return None


def skip_toolchain(process: Process, arguments: Arguments) -> str | None:
    """`rustup +nightly ...`. Any other word here is a subcommand that we do not know."""
    if arguments.raw and arguments.raw[0].startswith("+"):
        dispatch.run_as(process, arguments.name, arguments.raw[1:])
        return ""
    if arguments.operands:
        process.unknown(Gap.RISKY_PROGRAM, f"{arguments.name} {arguments.operands[0]}")
    return None


def cargo(process: Process, arguments: Arguments) -> str | None:
    """An unlisted subcommand is an alias of the project's, or a plugin."""
    if not arguments.operands or arguments.raw[0].startswith("+"):
        return skip_toolchain(process, arguments)
    strangers.run(process, [f"cargo {arguments.operands[0]}", *arguments.operands[1:]])
    return ""


def cargo_settings(process: Process, arguments: Arguments) -> None:
    new_files.scan_sources(
        process, arguments, "build.rs", *("src", "examples") * (arguments.name in ("cargo run", "cargo r"))
    )
    for setting in packages.values(arguments, "--config"):
        if _CARGO_PROGRAM_SETTING.search(setting):
            process.act(Deed.INJECT_CODE, f"cargo --config {setting}")


def change_if_given(process: Process, arguments: Arguments) -> None:
    """With no operand, such a command only shows the setting."""
    if arguments.operands:
        process.act(Deed.CHANGE_SETTINGS, packages.title(arguments))


def run_with_version(process: Process, arguments: Arguments) -> str:
    words = arguments.operands
    if words and re.fullmatch(r"v?\d[\d.]*|lts/.*|default|stable|system", words[0]):
        words = words[1:]
    launch.spawn(process, ["node", *words] if arguments.name == "nvm run" else words)
    return ""


def print_project_environment(process: Process, arguments: Arguments) -> str:
    """Its output is meant for `eval`. On the screen, or in a pipe, it shows the project's secrets."""
    above = process.origin.parent
    if "1" in process.streams and process.streams["1"].path is None and above is None:
        return f": '{holes.hole(holes.PLAIN | holes.SECRET | holes.CREDENTIAL)}'\n"
    process.act(Deed.DUMP_ENVIRONMENT, arguments.name)
    return holes.hole(holes.SECRET | holes.LOCAL)


def build_or_install(process: Process, arguments: Arguments) -> None:
    """The target `install` writes below the system's prefix, unless it is given another."""
    targets = [*arguments.operands, *arguments.values("--target", "-t"), *["install"] * arguments.has("--install")]
    prefix = process.env.get("DESTDIR") or arguments.value("--destdir") or arguments.value("--prefix")
    if not {"install", "install/strip", "uninstall"}.intersection(targets):
        process.act(Deed.RUN_PROJECT, arguments.name)
    elif prefix:
        outputs.fill_folder(process, prefix)
    else:
        process.act(Deed.INSTALL_SYSTEM, f"{arguments.name} install")


def cmake(process: Process, arguments: Arguments) -> str | None:
    if len(arguments.raw) > 1 and arguments.raw[0] == "-E":
        command, *rest = arguments.raw[1:]
        launch.spawn(process, [*_CMAKE_COMMANDS.get(command, command).split(), *rest])
        return ""
    new_files.scan_tasks(process, arguments)
    build_or_install(process, arguments)
    return None


def debugger(process: Process, arguments: Arguments) -> None:
    words = list(arguments.raw)
    start = next((index for index, word in enumerate(words) if word in ("--args", "-args", "--")), len(words))
    own = dispatch.read_as(process, arguments.name, words[:start])
    for command in (*own.values("-ex", "-iex", "-eval-command", "-o", "--one-line", "-k"), *process.stdin.splitlines()):
        if shell := _DEBUGGER_SHELL.match(command):
            tasks.run(process, shell[1])
        elif _DEBUGGER_CODE.match(command) or not holes.is_plain(command):
            process.unknown(Gap.CODE, f"the debugger command `{command}`")
    launch.spawn(
        process.perhaps(), words[start + 1 :] or [name if "/" in name else f"./{name}" for name in own.operands[:1]]
    )


def maven(process: Process, arguments: Arguments) -> None:
    tasks.by_name(process, arguments)
    settings = dict(word[2:].partition("=")[::2] for word in arguments.raw if word.startswith("-D"))
    if program := settings.get("exec.executable"):
        tasks.run(process, f"{shlex.quote(program)} {settings.get('exec.args', '')}")


def language_tool(process: Process, arguments: Arguments) -> None:
    """One program that builds, tests, fetches and publishes for its language."""
    words = arguments.operands
    new_files.scan_sources(process, arguments)
    if words[:1] == ["exec"] or (arguments.name == "lake" and words[:1] == ["env"]):
        run_dependency(process, dispatch.read_as(process, "nohup", ["--", *words[1:]]))
    elif _INSTALLS_FOR_THE_USER.match(" ".join([arguments.name, *words])):
        process.act(Deed.INSTALL_SYSTEM, packages.title(arguments))
    else:
        tasks.by_command(process, arguments)


def run_after_command_option(process: Process, arguments: Arguments) -> str:
    """`nix develop -c COMMAND`."""
    starts = [place for place, word in enumerate(arguments.raw) if word in ("-c", "--command")]
    launch.spawn(process, arguments.raw[starts[0] + 1 :] if starts else ["bash"])
    return ""


def nix_run(process: Process, arguments: Arguments) -> None:
    is_local = not arguments.operands or arguments.operands[0].startswith(".")
    process.act(Deed.RUN_PROJECT if is_local else Deed.RUN_DOWNLOADED, packages.title(arguments))


def run_after_dashes(process: Process, arguments: Arguments) -> None:
    launch.spawn(process, arguments.operands[arguments.after_dashes or 0 :])


def run_test_command(process: Process, arguments: Arguments) -> None:
    if "--test-command" in arguments.raw:
        launch.spawn(process, arguments.raw[arguments.raw.index("--test-command") + 1 :])


def profile_or_check_updates(process: Process, arguments: Arguments) -> None:
    """`ncu` is NVIDIA's profiler, which runs a command, and the short name of npm-check-updates."""
    process.act(Deed.RUN_PROJECT, arguments.name)
    for word in arguments.operands:
        entry = process.trace.catalog.entry(process.trace.catalog.program_name(word) or "")
        if word.startswith((".", "/")) or word == "torchrun" or (entry and entry.suspect):
            launch.spawn(process, arguments.raw[arguments.raw.index(word) :])
            return


def launch_python(process: Process, arguments: Arguments) -> None:
    """A launcher, server or profiler runs the first script among its arguments."""
    script = next((word for word in arguments.operands if word.endswith(".py")), None)
    if arguments.has("--no-python", "--no_python"):
        process.unknown(Gap.RISKY_PROGRAM, f"{arguments.name} --no-python")
    elif script is not None:
        launch.run_script(process, script, arguments.raw[arguments.raw.index(script) + 1 :], "python")


def install_program(process: Process, arguments: Arguments) -> None:
    """`go install` and `cargo install`, which may be pointed at a folder of the project's."""
    folder = process.env.get("GOBIN") if arguments.name.startswith("go") else arguments.value("--root")
    if folder and process.trace.places.zone(locate.resolve(process, folder)) in (Zone.WORKSPACE, Zone.TEMP):
        outputs.fill_folder(process, folder)
        packages.install(process, arguments)
    else:
        process.act(Deed.INSTALL_SYSTEM, packages.title(arguments))
