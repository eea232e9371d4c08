"""The working folder. Where `cd` may fail, the script goes on both ways."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence

from autopolicy.effects import holes, locate
from autopolicy.effects.bash.shell import Shell
from autopolicy.effects.process import Status
from autopolicy.facts import names, paths
from autopolicy.facts.interface import Kind

_LOGICAL = "0PWD"  # the folder as `cd` spelled it, under a name that no script can assign to


def _logical(shell: Shell) -> str:
    spelled = shell.variables.get(_LOGICAL)
    return spelled if isinstance(spelled, str) else shell.cwd


def cd(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    operands = [word for word in argv[1:] if word == "-" or not word.startswith("-")]
    target = shell.text("OLDPWD") if operands == ["-"] else operands[0] if operands else shell.text("HOME")
    is_odd = len(operands) > 1 or any(word not in ("-", "--", "-P", "-L") for word in argv[1:] if word[:1] == "-")
    return _enter(shell, target, physically="-P" in argv, may_fail=is_odd)


def _enter(shell: Shell, target: str, *, physically: bool = False, may_fail: bool = False) -> list[Shell]:
    if not target.startswith(("/", ".")) and shell.variables.get("CDPATH"):
        target = holes.UNKNOWN
    before, spelled = _logical(shell), target
    if holes.is_plain(target) and not paths.is_elsewhere(before) and "\\" not in target:
        spelled = target if paths.is_absolute(target) else paths.join(before, target)
        # Bash drops `..` before it follows links, but only past folders that exist.
        may_fail = may_fail or (
            ".." in target and locate.kinds(shell, locate.resolve(shell, spelled + "/")) != {Kind.FOLDER}
        )
        may_fail = may_fail or (
            ".." in target.lstrip("./") and not locate.is_folder(shell, spelled.partition("/..")[0])
        )
        spelled = spelled if physically else posixpath.normpath(spelled)
    folder = locate.resolve(shell, spelled)
    nodes = shell.trace.overlay.nodes(folder, shell.view)
    is_sure = all(
        node.kind is Kind.FOLDER and (not node.source or shell.trace.facts.can_enter(node.source)) for node in nodes
    )
    ends = [shell] if is_sure and not may_fail and not _may_be_gone(shell, folder) else [shell.fork(), shell.fork()]
    moved = ends[0]
    spelled = folder if physically or not paths.is_absolute(spelled) else spelled
    moved.cwd, moved.variables = folder, {**moved.variables, "OLDPWD": before, "PWD": spelled, _LOGICAL: spelled}
    for stayed in ends[1:]:
        stayed.status = Status.FAILS
    return ends


def _may_be_gone(shell: Shell, folder: str) -> bool:
    """A build may have cleaned its output away, and another commit may lack the folder."""
    trace = shell.trace
    trees = trace.work_trees.items()
    if any(tree.head_moved and folder != top and paths.is_within(folder, top) for top, tree in trees):
        return True
    return trace.has_run_project and not (names.OUTPUT_FOLDERS | names.PACKAGE_FOLDERS).isdisjoint(folder.split("/"))


def pushd(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    is_plain = len(argv) == 2 and not argv[1].startswith(("-", "+"))
    stack = (*shell.setup.folders, _logical(shell)) if is_plain else (holes.UNKNOWN,) * 8
    ends = _enter(shell, argv[1] if is_plain else holes.UNKNOWN)
    ends[0].setup = ends[0].setup._replace(folders=stack)
    return ends


def popd(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    stack = shell.setup.folders
    if not stack:
        shell.status = Status.FAILS
        return [shell]
    shell.setup = shell.setup._replace(folders=stack[:-1])
    return _enter(shell, stack[-1] if len(argv) == 1 else holes.UNKNOWN)


def pwd(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    shell.print((shell.cwd if "-P" in argv else _logical(shell)) + "\n")
    return [shell]
