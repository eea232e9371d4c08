"""cmd's statements and labels. Each runner takes one scope and returns all that may come of it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from autopolicy.effects import control, files, holes, launch, locate, windows
from autopolicy.effects.cmd import builtins, expansion
from autopolicy.effects.control import Scope, merge, split
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process, Status
from autopolicy.effects.trace import Stream
from autopolicy.facts import paths
from autopolicy.syntax import cmd
from autopolicy.syntax.errors import ParseError

_MAX_VISITS = 3
_MAX_ROUNDS = 500
_MAX_CALLS = 4
_LABEL = re.compile(r"[\s@]*:([^\s:]+)")


class Script(NamedTuple):
    lines: Sequence[str]
    labels: dict[str, int]
    arguments: Sequence[str] | None  # None for a command line
    seen: set[int]
    calls: int = 0


def evaluate(process: Process, code: str, arguments: Sequence[str]) -> None:
    """Code is a batch file if it is the whole of its script."""
    scope, path = Scope(process), process.origin.script
    is_file = path is not None and path.lower().endswith((".bat", ".cmd")) and process.origin.argv[:1] != ("cmd",)
    if process.origin.end == 0:
        windows.point_at(scope, 0, len(code))
    with windows.windows_shell(scope):
        run_text(scope, code, (path or "", *arguments) if is_file else None)


def run_text(scope: Scope, code: str, arguments: Sequence[str] | None) -> list[Scope]:
    lines = code.replace("\r", "").split("\n")
    scope.trace.count_step(4 * len(lines) + (len(code) >> 4))
    labels = {
        found[1].lower(): number for number, line in reversed([*enumerate(lines)]) if (found := _LABEL.match(line))
    }
    script, start = Script(lines, labels, arguments, set()), scope.copy()
    ends = _run_from(scope, script, 0)
    for number in range(len(lines)):
        if number not in script.seen:
            _run_from((ends or [start])[0].unreachable(), script, number, only_unseen=True)
    return ends


def _run_from(scope: Scope, script: Script, first: int, *, only_unseen: bool = False) -> list[Scope]:
    waiting, ends, visits = {first: [scope]}, list[Scope](), Counter[int]()
    while waiting:
        number = min(waiting)
        scopes = merge(waiting.pop(number))
        if number >= len(script.lines) or (only_unseen and number in script.seen):
            ends += scopes
            continue
        visits[number] += 1
        if visits[number] == _MAX_VISITS:  # A `goto` loops: whatever it changes is unknown from here on.
            for one in scopes:
                one.blur(scope)
        for one in scopes if visits[number] <= _MAX_VISITS else ():
            after, results = _run_statement(one.fork() if one is scope and script.labels else one, script, number)
            for result in results:
                kind, target = result.jump or ("goto", after)
                result.jump = None if kind != "exit" else result.jump
                waiting.setdefault(target if kind == "goto" else len(script.lines), []).append(result)
    return merge(ends)


def _run_statement(scope: Scope, script: Script, number: int) -> tuple[int, list[Scope]]:
    scope.trace.count_step()
    if script.arguments is None:
        expand = partial(expansion.on_a_command_line, scope)
    else:
        expand = partial(expansion.in_a_file, scope, script.arguments)
    try:
        command, after = cmd.parse_statement(script.lines, number, expand)
    except ParseError as error:
        scope.unknown(Gap.SYNTAX, str(error))
        command, after = cmd.Simple(""), number + 1
        scope.trace.count_step(len(script.lines) - number)  # It may have read to the end.
    script.seen.update(range(number, after))
    return after, _run(scope, command, script)


def _run(scope: Scope, command: cmd.Command, script: Script) -> list[Scope]:
    scope.trace.count_step()
    scope.attempt = None
    match command:
        case cmd.Chain():
            return (_pipeline if command.rest[0][0] == "|" else _chain)(scope, command, script)
        case cmd.If():
            return merge(_run(scope.fork(), command.body, script) + _run(scope.fork(), command.otherwise, script))
        case cmd.For():
            return _loop(scope, command, script)
    inherited = scope.streams
    _redirect(scope, command.redirects)
    if isinstance(command, cmd.Simple):
        ends = run_simple(scope, expansion.late(scope, command.text), script)
    else:
        ends = [scope]
        for inner in command.body:
            ends = _run_each(ends, inner, script)
    for end in ends:
        end.streams = inherited
    return ends


def _run_each(scopes: list[Scope], command: cmd.Command, script: Script) -> list[Scope]:
    if all(scope.jump for scope in scopes):
        _run(scopes[0].unreachable(), command, script)
    ends = [end for scope in merge(scopes) for end in ([scope] if scope.jump else _run(scope, command, script))]
    return merge(ends, by_status=True)


def _redirect(scope: Scope, redirects: Sequence[tuple[str, str]]) -> None:
    for operator, spelled in redirects:
        target, descriptor = expansion.late(scope, spelled), operator.rstrip("<>")
        stream: Stream | None
        if target.startswith("&"):
            stream = scope.streams.get(target[1:])
        elif "<" in operator:
            stream = Stream(files.read(scope, target))
        elif ">>" in operator:
            stream = files.edit(scope, target, "", append=True)
        else:
            stream = files.write(scope, target, "")
        if stream is not None:
            scope.streams = {**scope.streams, descriptor or ("0" if "<" in operator else "1"): stream}


def _chain(scope: Scope, chain: cmd.Chain, script: Script) -> list[Scope]:
    ends = _run(scope, chain.first, script)
    for operator, command in chain.rest:
        succeeded, failed, jumped = split(ends)
        going_on, skipping = (succeeded, failed) if operator == "&&" else (failed, succeeded)
        if going_on:
            ends = merge(_run_each(going_on, command, script) + skipping + jumped, by_status=True)
        else:
            _run(ends[0].unreachable(), command, script)
    return ends


def _pipeline(scope: Scope, chain: cmd.Chain, script: Script) -> list[Scope]:
    """Each stage runs in a cmd of its own."""
    stages, streams = [chain.first, *(command for _, command in chain.rest)], scope.streams
    if script.arguments and sum(getattr(one, "text", "").strip(' "') == script.arguments[0] for one in stages) > 1:
        scope.act(Deed.FORK_BOMB, "%0|%0")
        return [scope]
    for position, command in enumerate(stages, 1):
        stage, output = scope.copy(), Stream()
        stage.streams = streams if position == len(stages) else {**streams, "1": output}
        ends = _run(stage, command, script)
        streams = {**scope.streams, "0": Stream(scope.trace.text_of(output, ends[0].view))}
    scope.status = Status.EITHER
    return [scope]


def _loop(scope: Scope, loop: cmd.For, script: Script) -> list[Scope]:
    name = expansion.LOOP + loop.variable

    def run_round(inner: Scope, item: str) -> list[Scope]:
        inner.store(name, item)
        if "tokens" in loop.options.lower():  # Further fields go to the letters that follow.
            for offset in range(1, 10):
                inner.store(expansion.LOOP + chr(ord(loop.variable) + offset), holes.derived(item))
        return _run(inner, loop.body, script)

    before, items = scope.variables, _items(scope, loop) or [windows.NO_SUCH_FILE]
    is_listed = items == cmd.words(loop.items)
    ends = control.each(scope, items if len(items) <= _MAX_ROUNDS else [holes.OUTPUT], run_round, surely=is_listed)
    for end in ends:
        end.variables = {
            key: value for key, value in end.variables.items() if key[0] != expansion.LOOP or key in before
        }
    return merge(ends)


def _items(scope: Scope, loop: cmd.For) -> list[str]:
    options, text = cmd.words(expansion.late(scope, loop.options)), expansion.late(scope, loop.items)
    switches = [option.lower() for option in options if option.startswith("/") and len(option) == 2]
    if "/l" in switches:
        return [holes.NUMBER]
    if "/f" in switches:
        return _lines(scope, text, loop.options.lower())
    patterns = cmd.words(text)
    if "/r" in switches:
        top = locate.resolve(scope, next((one for one in options if one.lower() not in switches), "."))
        below = windows.walk(scope, top)
        if below is None:
            return [holes.OUTPUT]
        names = [windows.name_pattern(pattern) for pattern in patterns]
        found = [path for path in below if "." in names or windows.matches_name(names, paths.name(path))]
        return [path for path in found if "." in names or locate.is_folder(scope, path) == ("/d" in switches)]
    matches = [(pattern, one) for pattern in patterns for one in windows.expand(scope, pattern, brackets=False)]
    wanted = [one for pattern, one in matches if one == pattern or locate.is_folder(scope, one) == ("/d" in switches)]
    return [f'"{one}"' if f'"{one}"' in text else one for one in wanted]


def _lines(scope: Scope, text: str, options: str) -> list[str]:
    """What `for /f` reads: a command's output, a string, or files."""
    command_quote, string_quote = ("`", "'") if "usebackq" in options else ("'", '"')
    if text.startswith(command_quote):
        reader = scope.piped()
        launch.run_code(reader, "cmd", text[1:-1])
        content = reader.output()
    else:
        content = (
            text[1:-1] if text.startswith(string_quote) else "".join(files.read(scope, one) for one in cmd.words(text))
        )
    is_whole = re.search(r'delims="|tokens=\*', options) is not None
    return content.splitlines() if is_whole and holes.is_known(content) else [holes.derived(content)]


def run_simple(scope: Scope, text: str, script: Script) -> list[Scope]:
    name, rest = builtins.split_name(text)
    words = cmd.words(rest)
    scope.status = Status.EITHER
    match name.lower():
        case "":
            return [scope]
        case "goto":
            label = "".join(words[:1]).lstrip(":").lower()
            targets = (
                [*script.labels.values()]
                if not holes.is_known(label)
                else [script.labels.get(label, len(script.lines))]
            )
            ends = [scope.fork() for _ in targets] or [scope]
            for end, target in zip(ends, targets, strict=False):
                end.jump = ("goto", target)
            return ends
        case "exit":
            scope.jump = ("return" if "/b" in rest.lower() else "exit", 1)
            return [scope]
        case "call":
            return _call(scope, rest, words, script)
    return builtins.run(scope, name, rest)


def _call(scope: Scope, rest: str, words: Sequence[str], script: Script) -> list[Scope]:
    if script.calls >= _MAX_CALLS:
        scope.unknown(Gap.CODE, "how deep `call` recurses")
        return [scope]
    script = script._replace(calls=script.calls + 1)
    if not rest.lstrip().startswith(":"):  # It expands its line once more.
        return run_simple(scope, expansion.on_a_command_line(scope, rest), script)
    if not holes.is_known(words[0]):
        scope.unknown(Gap.CODE, "which label is called")
    arguments = (*(script.arguments or ("",))[:1], *words[1:])
    first = script.labels.get(words[0][1:].lower(), len(script.lines))
    return _run_from(scope, script._replace(arguments=arguments), first) or [scope]
