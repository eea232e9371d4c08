"""Starting and signalling programs."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Sequence

from autopolicy.effects import environment, holes, launch, locate, network
from autopolicy.effects.code import calls, members, texts
from autopolicy.effects.code.calls import Call
from autopolicy.effects.code.operations import storage
from autopolicy.effects.code.values import (
    Function,
    Items,
    Table,
    Thing,
    Value,
    either,
    items_of,
    options_of,
    text_of,
    truth_of,
    unknown_from,
)
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process

_JOB = holes.hole(holes.JOB | holes.PLAIN)
_LOSING_GIT_COMMANDS = ("reset", "clean", "checkout", "restore", "switch", "stash", "branch", "rm", "raw", "execute")
_RETURNING_OUTPUT = frozenset("check_output getoutput execSync execFileSync popen".split())


def _child(call: Call, stdin: str | None) -> Process:
    machine = call.machine
    parent = call.process.perhaps()  # It may fail, and the script go on.
    if (folder := call.option("cwd")) is not None:
        parent.cwd = locate.resolve(parent, text_of(folder))
    for table in (machine.environment(), *options_of(call.option("env"))):
        if isinstance(table, Table):
            changed = {name: text_of(either(table.find(name, machine.way))) for name in table.slots if name}
            parent.env = environment.with_variables(parent, changed)
    return parent.piped(stdin)


def _job(call: Call, start: Callable[[Process], None]) -> Value:
    """Run it, and run it again whenever the script turns out to feed it something."""
    machine, sink = call.machine, call.option("stdout")
    is_shown = not call.option("capture_output") and sink is None and call.verb not in _RETURNING_OUTPUT
    is_shown = is_shown if machine.is_python else call.option("stdio") is not None or call.verb == "$"

    def run(given: Value) -> str:
        content = given.members.get("content", given) if isinstance(given, Thing) else given
        is_pipe = isinstance(given, Thing) and given.name in ("subprocess.PIPE", "subprocess.DEVNULL")
        child = _child(call, None if given is None else "" if is_pipe else text_of(content))
        start(child)
        output = child.output()
        if storage.is_stream(sink):
            storage.write_to(machine, sink, output)
        elif is_shown:
            machine.print(output)
        return output

    def on_call(later: Call) -> Value:
        result = output
        if later.verb in ("communicate", "write", "end", "sendline", "send") and later.get(0, "input") is not None:
            result = run(later.get(0, "input"))
        calls.lose_sight_of(machine, later.values, holes.derived(result))
        if later.verb in ("wait", "poll", "kill", "terminate"):
            return holes.NUMBER
        return Items([result, holes.OUTPUT]) if later.verb == "communicate" else result

    output = run(call.option("input", "stdin"))
    if call.verb in _RETURNING_OUTPUT and call.text(1, "mode") != "w":
        return output
    known: dict[str, Value] = {"stdout": output, "pid": _JOB, "returncode": holes.NUMBER, "status": holes.NUMBER}
    return holes.NUMBER if call.verb in ("system", "call", "check_call") else Thing("<job>", [output], on_call, known)


def shell(call: Call) -> Value:
    command = call.text(0, "command", "cmd", "args")
    if call.name == "$" and "template" not in call.keywords:  # It is jQuery's, or takes options for a later command.
        return call.receiver
    is_quoted = "template" in call.keywords
    return _job(call, lambda child: launch.run_code(child, "bash", command, holes_are_words=is_quoted))


def _spawn(call: Call, argv: Items, *, in_shell: bool) -> Value:
    def start(child: Process, words: Sequence[Value]) -> None:
        argv = [] if None in words[:1] else list(map(text_of, words))
        if (program := call.option("executable")) is not None and not in_shell:
            argv[:1] = [text_of(program)]
        if in_shell and argv:
            launch.run_code(child, "bash", *((argv[0], argv[2:]) if call.machine.is_python else (" ".join(argv),)))
        else:
            launch.spawn(child, argv)

    if argv.scrambled:
        call.process.unknown(Gap.CODE, "a command whose words are rearranged while the code runs")
    return either(
        [
            calls.spread(values, lambda words: _job(call, lambda child: start(child, words)))
            for values in argv.extremes()
        ]
    )


def run(call: Call) -> Value:
    """A list of words or one word, which a shell reads if the call says so."""
    given = call.get(0, "args", "argv", "cmd")
    if isinstance(given, Table):
        given = call.option("cmd")
    argv = given if isinstance(given, Items) else Items([given])
    if not call.machine.is_python:
        argv, more = Items([]), call.option("args") or call.get(1)
        argv.extend(given if isinstance(given, Items) else Items([given]))
        argv.extend(Items([]) if isinstance(more, Table | Function) else items_of(more))
    truth = truth_of(call.option("shell"))
    return either(
        [_spawn(call, argv, in_shell=in_shell) for in_shell in ((True, False) if truth is None else (truth,))]
    )


def run_words(call: Call) -> Value:
    """`execl(path, name, ...)`, `execv(path, argv)`, their `spawn` twins, and asyncio's program with its words."""
    given = list(call.arguments[call.verb.startswith("spawn") :])
    if call.name.startswith("os.") and given[1:]:
        words = items_of(given[1]).values if isinstance(given[1], Items) else given[1:]
        given[1:] = [word for word in words[1:] if not isinstance(word, Table)]
    return _spawn(call, Items(given), in_shell=False)


def run_script(call: Call) -> Value:
    """Another file in the same language."""
    words = [text_of(word) for word in items_of(call.get(1)).values] if isinstance(call.get(1), Items) else []
    if call.option("eval"):
        return _job(call, lambda child: launch.run_code(child, call.machine.language.name, call.text(0)))
    if call.verb == "run_module":
        return _spawn(call, Items(["python", "-m", call.text(0, "mod_name"), *script_words(call)]), in_shell=False)
    path = call.text(call.verb in ("spec_from_file_location", "SourceFileLoader"), "path_name", "location")
    return _job(call, lambda child: launch.run_script(child, path, words, call.machine.language.name))


def script_words(call: Call) -> list[str]:
    """What `sys.argv` holds after the script's name."""
    return [text_of(word) for word in items_of(members.library(call.machine, "sys.argv")).values[1:]]


def git_library(call: Call) -> Value:
    """GitPython and simple-git, whose methods are named after git's subcommands."""
    is_python = call.machine.is_python
    is_command = re.search(r"\.(?:git|Git)\.\w+$", call.name) if is_python else call.name != "simple-git"
    if call.verb in ("push", "pushTags"):
        call.process.act(Deed.PUBLISH, call.name)
    elif call.verb == "reset" and call.may_be_on("working_tree") and not is_command:
        return _spawn(call, Items(["git", "reset", "--hard", *call.arguments[:1]]), in_shell=False)
    elif is_command and call.verb in _LOSING_GIT_COMMANDS:
        words = [word for value in call.arguments for word in (value.values if isinstance(value, Items) else [value])]
        options = [f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}" for name in call.keywords]
        if not is_python and call.verb in ("reset", "clean") and isinstance(call.get(0), str | Thing):
            words[0] = "-fdx" if call.verb == "clean" else "--soft" if words[0] in ("soft", "mixed") else "--hard"
        start = {"raw": ["git"], "execute": []}.get(call.verb, ["git", call.verb])
        return _spawn(call, Items([*start, *options, *words]), in_shell=False)
    return calls.call_unknown(call)


def run_named(call: Call) -> Value:
    """Libraries such as `sh` and shelljs, whose functions are named after programs."""
    words = [word for value in call.arguments for word in (value.values if isinstance(value, Items) else [value])]
    if call.verb == "exec":
        return shell(call)
    command = " ".join([*call.name.split(".")[1:], *(texts.shell_quoted(word).replace("*", "'*'") for word in words)])
    return _job(call, lambda child: launch.run_code(child, "bash", command, holes_are_words=True))


def run_tool(call: Call) -> Value:
    """A command-line tool's own entry point, called with its words."""
    program = {"pip": ["pip"], "django": ["django-admin"]}[call.name.partition(".")[0]]
    words = items_of(call.get(0)).values if isinstance(call.get(0), Items) else list(call.arguments)
    # Scripts migrate throwaway databases all day, so only a command that destroys is judged.
    if program == ["django-admin"] and not network.sounds_destructive(call.text(0)):
        return holes.OUTPUT
    return _spawn(call, Items([*program, *words]), in_shell=False)


def split_words(call: Call) -> Value:
    try:
        return call.machine.new_items(shlex.split(call.text(0, "s")[:100_000]))
    except ValueError:
        return unknown_from(call.get(0))


def signal(call: Call) -> Value:
    target = call.text(0, "pid") if call.name.startswith(("os.", "process.", "Deno.")) else holes.UNKNOWN
    if not holes.taint_of(target) & holes.JOB and call.get(1) != 0:
        call.process.act(Deed.KILL, call.name if "." in call.name else f".{call.name}()")
    return None


def own_id(_: object) -> Value:
    return _JOB


def other_process(call: Call) -> Value:
    """psutil's view of a process. With no id, it is this one."""
    is_ours = call.verb == "Process" and holes.taint_of(call.text(0, "pid", default=_JOB)) & holes.JOB
    found = Thing("psutil.Process", [holes.OUTPUT], lambda later: _ask_process(later, bool(is_ours)))
    return found if call.verb == "Process" else Items([found], sure=False)


def _ask_process(call: Call, is_ours: bool) -> Value:
    if call.verb in ("kill", "terminate", "send_signal", "suspend") and not is_ours:
        return signal(call)
    if call.verb == "children":
        return Items([call.receiver], sure=False)
    return holes.hole(holes.SECRET | holes.LOCAL) if call.verb == "environ" else call.receiver


def fork(call: Call) -> Value:
    if call.machine.endless:
        call.process.act(Deed.FORK_BOMB, call.name)
    return _JOB
