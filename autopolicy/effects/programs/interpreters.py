"""Finding the code that an interpreter is asked to run."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from autopolicy.effects import files, holes, launch, locate, network, strangers
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs import substitutions
from autopolicy.effects.trace import Stream
from autopolicy.facts import paths

# Python stops reading its own options after the value of -c or -m.
_LAST_PYTHON_OPTION = re.compile(r"-[bBdEiIOPqRsSuvx]*([cm])(.*)", re.DOTALL)
_PROGRAM_OF_MODULE = {"django": "django-admin", "sphinx": "sphinx-build", "IPython": "ipython", "awscli": "aws"}
_PACKAGE_FOLDERS = ("/node_modules/", "/site-packages/", "/.venv/bin/", "/venv/bin/", "/vendor/bin/")
_IPYTHON_ESCAPE = r"(?m)^[^\S\n]*+(?:[\w, ]++=\s*+)?(?:!+|%+(?:sx|system)?|(?=(?:rm|rmdir|mv|cp|cat|cd) +[^\s=(]))(.*)"
_PRINTING = r"print|\b(?:say|put[sc]|write|pp?|display)\b|<<"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def python(process: Process, arguments: Arguments) -> str:
    raw, flags = arguments.raw, []
    for position, word in enumerate(raw[: len(raw) - len(arguments.operands)]):
        found = _LAST_PYTHON_OPTION.fullmatch(word)
        flags += re.findall(r"^-([bBdEiIOPqRsSuvx]*)", word)
        if found:
            _run_python_option(process, found[1], [*filter(None, [found[2]]), *raw[position + 1 :]])
            break
    else:
        if arguments.has("-V", "--version", "-h", "--help"):
            return holes.OUTPUT
        _run_file_or_input(process, "python", arguments.operands)
    if "x" in "".join(flags):  # It skips the script's first line.
        process.unknown(Gap.OPTION, "-x")
    if "i" in "".join(flags):
        python_console(process, arguments)
    return ""


def _run_python_option(process: Process, letter: str, words: Sequence[str]) -> None:
    if words and letter == "c":
        launch.run_code(process, "python", words[0], words[1:])
    elif words:
        run_module(process, words[0], words[1:])


def run_module(process: Process, name: str, words: Sequence[str]) -> None:
    """`python -m NAME`."""
    if not holes.is_known(name):
        process.unknown(Gap.COMPUTED_PROGRAM, name)
        return
    stem, catalog = name.replace(".", "/"), process.trace.catalog
    roots = [".", "src", *filter(None, (process.getenv("PYTHONPATH") or "").split(":"))]
    candidates = (f"{root}/{stem}{ending}" for root in roots for ending in (".py", "/__main__.py"))
    script = next((path for path in candidates if holes.is_plain(path) and locate.exists(process, path)), None)
    if script is not None:
        launch.run_script(process, script, words, "python")
    package = name.removesuffix(".__main__").removesuffix("._internal")
    program = _PROGRAM_OF_MODULE.get(package, package.replace("_", "-"))
    if catalog.entry(f"python:{package}") is not None:
        dispatch.run_as(process, f"python:{package}", words)
    elif catalog.entry(program) is not None:
        launch.spawn(process, [program, *words])
    elif script is None:
        strangers.run_project_tool(process, [name, *words])


def python_tool(process: Process, arguments: Arguments) -> str:
    """A debugger or profiler, which runs a script or a module."""
    operands = arguments.operands
    if operands and (arguments.has("-m", "--module") or arguments.name == "python:runpy"):
        run_module(process, operands[0], operands[1:])
    elif operands:
        _run_file(process, "python", operands[0], operands[1:])
    if arguments.name == "python:pdb":
        for line in (*arguments.values("-c", "--command"), *process.stdin.splitlines()):
            launch.run_code(process.perhaps(), "python", re.sub(r"^\s*(?:!|pp? )", "", line))
    return ""


def time_python(process: Process, arguments: Arguments) -> str:
    launch.run_code(process, "python", "\n".join([*arguments.values("-s", "--setup"), *arguments.operands]))
    return holes.OUTPUT


def python_console(process: Process, _: Arguments) -> str:
    """A console carries on after a syntax error, so a fault in its input does not make the input harmless."""
    if process.stdin.strip():
        process.unknown(Gap.CODE, "what a Python console makes of its input")
        launch.run_code(process.perhaps(), "python", process.stdin)
    return ""


def ipython(process: Process, arguments: Arguments) -> str:
    if arguments.has("-m") or (arguments.operands and not arguments.has("-c")):
        return python(process, arguments)
    code = launch.prepare_code(process, arguments.value("-c") or process.stdin, is_shell=False)
    for command in re.findall(_IPYTHON_ESCAPE, code):
        process.unknown(Gap.CODE, "IPython's own commands")
        launch.run_code(process.perhaps(), "bash", command)
    launch.run_code(process, "python", re.sub(_IPYTHON_ESCAPE, "", code))
    return ""


def serve_folder(process: Process, arguments: Arguments) -> None:
    if arguments.value("-b", "--bind") not in _LOOPBACK:
        process.act(Deed.EXPOSE, "python -m http.server")


def node(process: Process, arguments: Arguments) -> str:
    operands = arguments.operands
    if arguments.has("-v", "--version", "-h", "--help", "-c", "--check"):
        return holes.OUTPUT
    for name, value in arguments.options:
        if name.startswith("--inspect") and value and ":" in value and network.host_of(value) not in _LOOPBACK:
            process.act(Deed.EXPOSE, f"node {name}")
    for module in arguments.values("-r", "--require", "--import", "--loader", "--experimental-loader"):
        if module.startswith((".", "/")):
            _run_file(process, "javascript", module, ())
        elif module.startswith(("data:", "http:", "https:", "file:")) or not holes.is_known(module):
            process.act(Deed.INJECT_CODE, module)
    code = arguments.value("-e", "--eval", "-pe")
    if task := arguments.value("--run"):
        launch.spawn(process, ["npm", "run", task, "--", *operands])
    elif arguments.has("-p", "--print", "-pe"):
        if code is None:
            code, operands = operands[0] if operands else process.stdin, operands[1:]
        launch.run_code(process, "javascript", code + "\n//# print", operands)
    elif code is not None:
        launch.run_code(process, "javascript", code, operands)
    elif arguments.has("--test"):
        strangers.run_project_tool(process, ["node --test"])
    elif operands[:1] in (["watch"], ["inspect"]) and operands[1:]:
        launch.spawn(process, [arguments.name, *operands[1:]])
    else:
        _run_file_or_input(process, "javascript", operands)
    return ""


def perl(process: Process, arguments: Arguments) -> str:
    # A module's name is pasted into a `use` statement, so it can carry code.
    preamble = "".join(f"use {module};\n" for module in arguments.values("-M", "-m"))
    return _filter(process, arguments, preamble, arguments.values("-e", "-E"))


def ruby(process: Process, arguments: Arguments) -> str:
    if arguments.has("-c"):
        return holes.OUTPUT
    if arguments.has("-S"):
        launch.spawn(process, arguments.operands)
        return ""
    preamble = "".join(f"require '{module}'\n" for module in arguments.values("-r"))
    return _filter(process, arguments, preamble, arguments.values("-e"))


def _filter(process: Process, arguments: Arguments, preamble: str, lines: Sequence[str]) -> str:
    """Perl and Ruby, whose one-liners take their operands for files to read, or with -i to edit."""
    operands = arguments.operands
    if not lines and not operands and arguments.has("-v", "-V", "--version", "-h"):
        return holes.OUTPUT
    if lines:
        launch.run_code(process, "other", preamble + "\n".join(lines), operands)
    else:
        launch.run_code(process, "other", preamble)
        _run_file_or_input(process, "other", operands)
        operands = operands[1:] if arguments.has("-n", "-p", "-i") else []
    read = []
    for operand in operands:
        if operand.strip().endswith("|") or operand.lstrip().startswith(("|", ">")):  # Perl's `<>` obeys these.
            process.unknown(Gap.CODE, f"the file name {operand}")
        read.append(process.stdin if operand == "-" else files.read(process, operand))
        if arguments.has("-i"):
            if suffix := arguments.value("-i"):
                files.write(process, suffix.replace("*", operand) if "*" in suffix else operand + suffix, read[-1])
            if lines and not arguments.has("-p") and not re.search(_PRINTING, "\n".join(lines)):
                files.write(process, operand, "")
            else:
                files.substitute(process, operand, _perl_change(arguments, lines), holes.derived(*lines))
    return "" if arguments.has("-i") else holes.derived(*(read or [process.stdin]), *lines, taint=holes.LOCAL)


def _perl_change(arguments: Arguments, lines: Sequence[str]) -> Callable[[str], str | None] | None:
    script = "\n".join(lines)
    is_by_line = arguments.has("-p") and not any(re.match(r"-[a-zA-Z]*[0gn]", word) for word in arguments.raw)
    if arguments.name != "perl" or not is_by_line or re.search("[$@]", script):
        return None
    return substitutions.as_change(script, extended=True)


def php(process: Process, arguments: Arguments) -> str:
    if arguments.has("-i", "--info"):
        process.act(Deed.DUMP_ENVIRONMENT, "php -i")
        return holes.hole(holes.SECRET | holes.LOCAL)
    if arguments.has("-l", "--syntax-check", "-v", "--version", "-m", "--modules", "--ini", "-h", "--ri"):
        return holes.OUTPUT
    if any("auto_" in setting for setting in arguments.values("-d", "--define")):
        process.act(Deed.INJECT_CODE, "php -d")
    if (address := arguments.value("-S", "--server")) is not None:
        if network.host_of(address) not in _LOOPBACK:
            process.act(Deed.EXPOSE, "php -S")
        process.act(Deed.RUN_PROJECT, "php")
        return holes.OUTPUT
    return _run_other(process, arguments, arguments.values("-r", "--run", "-B", "-R", "-E"))


def other(process: Process, arguments: Arguments) -> str:
    if arguments.name == "R" and arguments.operands[:1] == ["CMD"]:
        if arguments.operands[1:2] in (["check"], ["build"], ["INSTALL"], ["config"]):
            strangers.run_project_tool(process, ["R CMD"])
        else:
            launch.spawn(process, arguments.operands[1:])
        return ""
    return _run_other(process, arguments, arguments.values("-e", "--eval"))


def automation(process: Process, arguments: Arguments) -> str:
    """AppleScript and expect exist to drive other programs."""
    process.unknown(Gap.CODE, f"what {arguments.name} makes other programs do")
    return _run_other(process, arguments, arguments.values("-e", "-c"))


def _run_other(process: Process, arguments: Arguments, lines: Sequence[str]) -> str:
    operands = [*arguments.values("-f", "--file", "-F"), *arguments.operands]
    if lines:
        launch.run_code(process, "other", "\n".join(lines), operands)
    if not lines or (operands and arguments.name != "php"):
        _run_file_or_input(process, "other", operands)
    return holes.derived(process.stdin, *arguments.raw, taint=holes.LOCAL)


def _run_file_or_input(process: Process, language: str, operands: Sequence[str]) -> None:
    if operands and operands[0] != "-":
        _run_file(process, language, operands[0], operands[1:])
    else:
        runner = process.child()
        runner.streams = {**process.streams, "0": Stream()}  # The code was all of the input.
        launch.run_code(runner, language, process.stdin, operands[1:])


def _run_file(process: Process, language: str, text: str, words: Sequence[str]) -> None:
    trace, path, name = process.trace, locate.resolve(process, text, follow=False), paths.name(text)
    is_installed = any(folder in path for folder in _PACKAGE_FOLDERS) and trace.places.in_workspace(path)
    if is_installed and all(node.source == path for node in trace.overlay.nodes(path, process.view) if node.kind):
        if not dispatch.run(process, [name.partition(".")[0], *words]):
            strangers.run_project_tool(process, [name, *words])
        return
    entry = trace.catalog.entry(name)
    if entry is not None and entry.local:
        dispatch.run_as(process.child(), name, words)
    if locate.is_folder(process, text):
        text = paths.join(text, "__main__.py" if language == "python" else "index.js")
    elif language == "javascript" and not locate.exists(process, text):
        text = next((text + end for end in (".js", ".ts") if locate.exists(process, text + end)), text)
    launch.run_script(process, text, words, language)
