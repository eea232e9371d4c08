"""What each role of an argument means."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from autopolicy.effects import environment, files, holes, launch, locate, network, outputs
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.catalog.entry import DEEDS, REST_ROLES, Behaviour, Entry
from autopolicy.effects.model import Deed, Extent, Gap, Use
from autopolicy.effects.process import Process


def _read(process: Process, value: str) -> str:
    return process.stdin if value == "-" else files.read(process, value)


def _set_variable(process: Process, value: str, _: str) -> None:
    name, equals, text = value.partition("=")
    process.env = environment.with_variables(process, {name: text} if equals else {})


def _set_git_option(process: Process, value: str, _: str) -> None:
    from autopolicy.effects.programs.git.settings import apply_for_one_run

    apply_for_one_run(process, value)


def _write(process: Process, value: str, content: str) -> None:
    if value == "-":
        process.print(content)
    else:
        files.write(process, value, content)


_READERS: dict[str, Callable[[Process, str], str]] = {
    "read": _read,
    "read-tree": lambda process, value: process.stdin if value == "-" else files.read_tree(process, value),
    "upload": lambda process, value: process.stdin if value == "-" else files.read_tree(process, value),
}
# Each gets the value, and the text that the program makes of what it has read.
_ACTIONS: dict[str, Callable[[Process, str, str], object]] = {
    "write": _write,
    "download": lambda process, value, _: _write(process, value, network.DOWNLOADED),
    "append": lambda process, value, content: files.edit(process, value, content, append=True),
    "edit": lambda process, value, content: files.edit(process, value, content),
    "write-tree": lambda process, value, content: files.write_tree(process, value, content),
    "output": outputs.write_file,
    "program": outputs.write_program,
    "output-tree": lambda process, value, _: outputs.fill_folder(process, value),
    "tidy": lambda process, value, _: outputs.tidy(process, value),
    "make-folder": lambda process, value, _: files.make_folder(process, value),
    "attributes": lambda process, value, _: files.set_attributes(process, value),
    "delete": lambda process, value, _: files.delete(process, value),
    "delete-tree": lambda process, value, _: files.delete(process, value, Extent.TREE),
    "credential": lambda process, value, _: files.read(process, value, Use.AUTHENTICATE),
    "password": lambda process, _, __: process.act(Deed.AUTHENTICATE, process.origin.argv[0]),
    "url": lambda process, value, _: network.connect(process, value),
    "host": lambda process, value, content: network.connect(process, value, content, sends=True),
    "variable": _set_variable,
    "git-setting": _set_git_option,
    "run": lambda process, value, _: launch.run_configured(process, value),
    "shell": lambda process, value, _: launch.run_code(process, "bash", value),
    "script": lambda process, value, _: launch.run_script(process, value),
    "unknown": lambda process, value, _: process.unknown(Gap.CODE, value),
}


def apply(
    process: Process, entry: Entry, behaviour: Behaviour, arguments: Arguments, operands: Sequence[str]
) -> tuple[str, str, bool]:
    """Change folder first, then read, then act in the order of the arguments.

    The result is what the program has read (its files, or else its standard input), the part of that which it uploads,
    and whether another program took over and printed for itself.
    """
    roles = behaviour.operands
    rest: Sequence[str] = ()
    if roles and roles[-1] in REST_ROLES:
        operands, rest = operands[: len(roles) - 1], () if roles[-1] == "handled" else operands[len(roles) - 1 :]
    pairs = []
    for name, value in arguments.options:
        if value is not None and (role := entry.options.get(name)) and role != "text":
            pairs.append((role, value))
    if operands and (roles != ("text",) or behaviour.repeated is None):
        pairs += _with_roles(behaviour, operands)
    if not pairs and not rest:
        return process.stdin, "", False
    for role, value in pairs:
        if role == "folder":
            process.cwd = locate.resolve(process, value)
    texts, uploaded, has_handed_over = [], "", bool(rest)
    for role, value in pairs:
        if role in _READERS:
            texts.append(_READERS[role](process, value))
            uploaded += texts[-1] if role == "upload" else ""
    read = "".join(texts) if texts else process.stdin
    for role, value in pairs:
        if role in _ACTIONS:
            _ACTIONS[role](process, value, _product(behaviour, arguments, read))
            has_handed_over = has_handed_over or role == "shell"
        elif role in DEEDS:
            process.act(DEEDS[role], f"{arguments.name} {value}")
    if rest:
        _hand_over(process, roles[-1], rest)
    return read, uploaded, has_handed_over


def _product(behaviour: Behaviour, arguments: Arguments, read: str) -> str:
    if behaviour.prints == "input":
        return read
    is_foreign = behaviour.prints in ("decoded", "downloaded")
    return holes.derived(read, *arguments.raw, taint=holes.FOREIGN if is_foreign else holes.LOCAL)


def _with_roles(behaviour: Behaviour, operands: Sequence[str]) -> list[tuple[str, str]]:
    roles, repeated = behaviour.operands, behaviour.repeated
    if repeated is None:
        roles = (*roles, *("unknown",) * (len(operands) - len(roles)))
    else:
        roles = (*roles[:repeated], *(roles[repeated],) * (len(operands) - len(roles) + 1), *roles[repeated + 1 :])
    return list(zip(roles, operands, strict=False))


def _hand_over(process: Process, role: str, words: Sequence[str]) -> None:
    if role == "command":
        launch.spawn(process, words)
    elif role == "shell-words":
        launch.run_code(process, "bash", " ".join(words))
    else:
        launch.run_script(process, words[0], words[1:])
