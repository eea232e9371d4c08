"""JavaScript's syntax, imports and well-known values."""

from __future__ import annotations

import ast
import time
from collections.abc import Callable
from functools import cache

import tree_sitter
import tree_sitter_typescript

from autopolicy.effects import files, holes, network
from autopolicy.effects.code import members, nodes, scripts, texts
from autopolicy.effects.code.javascript import lowering
from autopolicy.effects.code.javascript.interpreter import module_files
from autopolicy.effects.code.machine import Language, Machine
from autopolicy.effects.code.operations import processes, storage, table
from autopolicy.effects.code.values import Table, Thing, Value, either
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process

PRINT_MARK = "\n//# print"  # ends the code of `node -p`, whose last value is printed

# tree-sitter's recovery from errors can take quadratic time and memory, so it is fed in small pieces, against a clock.
_MAX_BYTES = 256 << 10
_PIECE_BYTES = 512
_MAX_SECONDS = 0.25
_ALIASES = {
    **dict.fromkeys(["fs/promises", "fs.promises", "fs-extra", "graceful-fs", "zx.fs"], "fs"),
    **dict.fromkeys(["path.posix", "path/posix", "zx.path", "pathe"], "path"),
    **dict.fromkeys(["global", "window", "self", "zx", "zx/globals"], "globalThis"),
    **dict.fromkeys(["Bun.$", "execa.$", "$.sync"], "$"),
    **dict.fromkeys(["Bun.env", "import.meta.env"], "process.env"),
    "bun": "Bun",
    "Bun.argv": "process.argv",
    "require.main": "module",
}


@cache
def _grammars() -> list[tree_sitter.Language]:
    """TSX reads JavaScript too. Only plain TypeScript reads a cast in angle brackets."""
    grammars = (tree_sitter_typescript.language_tsx(), tree_sitter_typescript.language_typescript())
    return [tree_sitter.Language(grammar) for grammar in grammars]


def _tree(source: bytes) -> tree_sitter.Node | None:
    deadline, is_late = time.thread_time() + _MAX_SECONDS, False

    def read(offset: int, _: object) -> bytes:
        nonlocal is_late
        is_late = is_late or time.thread_time() > deadline
        end = offset + _PIECE_BYTES
        while end < len(source) and source[end] & 0xC0 == 0x80:  # Keep a character whole.
            end += 1
        return b"" if is_late else source[offset:end]

    for grammar in _grammars():
        root = tree_sitter.Parser(grammar).parse(read).root_node
        if not root.has_error:
            break
    return None if is_late else root


def lowered(code: str) -> tuple[list[ast.stmt], bool]:
    """The statements, and whether they are all of the code."""
    # These end a comment for JavaScript, but not for the grammar.
    plain = code.replace("\r\n", "\n").translate({0x2028: "\n", 0x2029: "\n", 13: "\n", 0xFEFF: " "})
    source = plain.encode(errors="replace")
    root = _tree(source) if len(source) <= _MAX_BYTES else None
    return ([], False) if root is None else (lowering.Lowering(source).statements(root), not root.has_error)


def _parse(process: Process, code: str) -> list[ast.stmt]:
    body, is_whole = lowered(code)
    if not is_whole:
        scripts.give_up(process, code, "JavaScript that is this long, or whose syntax is unclear")
    if code.endswith(PRINT_MARK) and body and isinstance(body[-1], ast.Expr):
        body[-1] = ast.Expr(nodes.Printed(body[-1].value))
    return body


def _load(machine: Machine, name: str) -> Value:
    if name.startswith(("http:", "https:", "data:")) or holes.taint_of(name) & holes.FOREIGN:
        machine.process().act(Deed.RUN_DOWNLOADED, name[:80])
    name = network.file_of(name) if name.startswith("file:") else name.removeprefix("node:").removeprefix("npm:")
    if not name.startswith((".", "/")):
        if not holes.is_known(name):
            machine.process().unknown(Gap.CODE, "a module whose name is worked out while the code runs")
        package = name.partition("/")[0]
        return members.library(machine, package if package in JAVASCRIPT.families else name)
    if name.endswith(".json"):
        return holes.derived(files.read(machine.process(), module_files(_folder(machine), name)[0]))
    own = scripts.import_fresh(machine, module_files(_folder(machine), name), name)
    if own is None:
        return Thing("<module>")
    exported = members.member(machine, either(own.find("module", machine.way)), "exports")
    return (
        own
        if isinstance(exported, Table) and not exported.slots and "default" not in own.slots
        else either([own, exported, *own.find("default", machine.way)])
    )


def _folder(machine: Machine) -> str:
    return texts.folder_of(machine.script) if machine.script else "."


def _variables(machine: Machine) -> dict[str, Value]:
    module, exports, meta = Table("object"), Table("mapping"), Table("object")
    script, folder = machine.script or machine.absolute("[eval]"), _folder(machine)
    module.put("exports", exports, (0,))
    module.put("require", Thing("require"), (0,))
    facts: dict[str, Value] = {"url": f"file://{script}", "filename": script, "dirname": folder, "dir": folder}
    for name, value in {**facts, "env": machine.environment()}.items():
        meta.put(name, value, (0,))
    return {"module": module, "exports": exports, "import.meta": meta, "__filename": script, "__dirname": folder}


_CONSTANTS: dict[str, Callable[[Machine], Value]] = {
    "undefined": lambda _: None,
    "path.sep": lambda _: "/",
    "process.env": Machine.environment,
    "process.pid": processes.own_id,
    "process.execPath": lambda _: "node",
    "process.argv": lambda machine: scripts.arguments_of(machine, "node", *filter(None, [machine.script])),
    "Deno.args": scripts.arguments_of,
    "process.stdin": lambda machine: storage.reader(machine.base.stdin),
    "process.stdout": lambda machine: storage.standard_output(machine, "1"),
    "process.stderr": lambda machine: storage.standard_output(machine, "2"),
}

JAVASCRIPT = Language(
    "javascript",
    *table.for_javascript(),
    _CONSTANTS,
    _ALIASES,
    frozenset("fs child_process process globalThis Deno Bun eval Function rimraf vm".split()),
    _parse,
    _load,
    _variables,
)
