"""Python's syntax, imports and well-known values."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Callable

from autopolicy.effects import holes
from autopolicy.effects.code import members, scripts, texts
from autopolicy.effects.code.machine import Language, Machine
from autopolicy.effects.code.operations import storage, table
from autopolicy.effects.code.python import command_line
from autopolicy.effects.code.python.interpreter import has_odd_encoding, module_files, search_path
from autopolicy.effects.code.values import Thing, Value, items_of, text_of
from autopolicy.effects.process import Process

_SOURCE_NAME = "<agent's code>"
_MAX_LINE = 100_000  # CPython's parser recurses in C, and a long enough expression overflows a thread's stack.
# What another Python accepts and ours may not: richer f-strings, t-strings, type parameters, and Python 2.
_OTHER_VERSION = re.compile(
    r"""(?i:\b(?:r?[ft]|[ft]r|ur))['"]|\b(?:type|lazy)\s+\w|\b(?:def|class)\s+\w+\s*\[|\bexcept\b.*,|[\[({]\s*\*"""
    r"|\b(?:print|exec|raise)\s+[^\s(]|\b0\d|\dL\b|<>|`"
)
_ALIASES = {
    **dict.fromkeys(["posix", "nt", "aiofiles.os"], "os"),
    **dict.fromkeys(["posixpath", "ntpath"], "os.path"),
    **{f"pathlib.{name}": "pathlib.Path" for name in ("PosixPath", "WindowsPath", "PurePath", "PurePosixPath")},
    "__builtins__": "builtins",
    "_io": "io",
    "_socket": "socket",
    "os.environb": "os.environ",
    "asyncio.subprocess": "asyncio",
}


def _parse(process: Process, code: str) -> list[ast.stmt]:
    """Code that no Python can parse runs nothing."""
    code = code.removeprefix("\ufeff")
    if has_odd_encoding(code) or "\0" in code:
        scripts.give_up(process, code, "Python code in an unusual encoding")
    # The parser warns of such things as a bad escape, and under an "error" filter it would take them for bad syntax.
    # `catch_warnings` is not safe among threads, so this filter, which matches nothing else, is put first each time.
    warnings.filterwarnings("ignore", module=_SOURCE_NAME)
    try:
        if len(code) > _MAX_LINE and len(re.findall(r"[-+*/%@&|^.(\[]", code)) > _MAX_LINE:
            raise RecursionError
        return ast.parse(code, _SOURCE_NAME).body
    except SyntaxError as error:
        lines = re.split(r"\r\n?|\n", code)
        # A newer f-string may span lines, and an error in one is reported at either end.
        near = "\n".join(lines[max((error.lineno or 1) - 2, 0) : error.end_lineno or error.lineno])
        if (
            _OTHER_VERSION.search(near)
            or "f-string" in error.msg
            or "too many" in error.msg
            or not holes.is_plain(code)
        ):
            scripts.give_up(process, code, f"the Python code at line {error.lineno}")
        elif not holes.is_known(code):
            return _parse(process, holes.HOLE.sub("1", code))
    except (ValueError, MemoryError, RecursionError):
        scripts.give_up(process, code, "Python code that is this deeply nested, or not plain text")
    return []


def _load(machine: Machine, name: str) -> Value:
    if not holes.is_known(name):
        return Thing("<module>")
    folders = search_path(machine.base) + [text_of(one) for one in items_of(machine.constants.get("sys.path")).values]
    if machine.script is not None:
        folder = texts.folder_of(machine.script) + "/.." * (len(name) - len(name.lstrip(".")) - 1)
        folders = [folder] if name.startswith(".") else [folder, *folders]
    own = scripts.import_fresh(machine, module_files(filter(holes.is_plain, folders), name), name)
    is_library = name.partition(".")[0] in PYTHON.powerful  # A file of that name may not be the one that is found.
    return members.library(machine, name) if own is None or is_library else own


def _variables(machine: Machine) -> dict[str, Value]:
    return {} if machine.script is None else {"__file__": machine.script}


_CONSTANTS: dict[str, Callable[[Machine], Value]] = {
    "os.environ": Machine.environment,
    "os.sep": lambda _: "/",
    "os.path.sep": lambda _: "/",
    "os.pathsep": lambda _: ":",
    "os.linesep": lambda _: "\n",
    "os.curdir": lambda _: ".",
    "os.pardir": lambda _: "..",
    "os.devnull": lambda _: "/dev/null",
    "sys.executable": lambda _: "python",
    "sys.argv": lambda machine: scripts.arguments_of(machine, machine.script or "-c"),
    "sys.path": lambda machine: machine.new_items([]),
    "sys.stdin": lambda machine: storage.reader(machine.base.stdin),
    "sys.stdout": lambda machine: storage.standard_output(machine, "1"),
    "sys.stderr": lambda machine: storage.standard_output(machine, "2"),
}

_OPERATIONS, _FAMILIES = table.for_python()
PYTHON = Language(
    "python",
    {**_OPERATIONS, "argparse.ArgumentParser": command_line.parser},
    _FAMILIES,
    _CONSTANTS,
    _ALIASES,
    frozenset("os posix shutil subprocess pathlib builtins importlib socket pty open exec eval".split()),
    _parse,
    _load,
    _variables,
)
