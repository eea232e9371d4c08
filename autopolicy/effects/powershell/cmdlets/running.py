"""Cmdlets that run code, and start or stop programs."""

from __future__ import annotations

import re

from autopolicy.effects import files, holes, locate, windows
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.powershell import calls, dotnet, members, values
from autopolicy.effects.powershell.binding import Argument
from autopolicy.effects.powershell.cmdlets import items
from autopolicy.effects.powershell.cmdlets.table import Call
from autopolicy.effects.powershell.shell import Shell, collect
from autopolicy.effects.powershell.values import Block, Table, Value
from autopolicy.effects.trace import Stream

_JOB = holes.hole(holes.JOB | holes.PLAIN)


def expression(call: Call) -> list[Shell]:
    given = call.get("Command") or call.piped or ()
    text = values.single(given) if len(given) == 1 else values.as_lines(given)
    shell, origin = call.shell, call.shell.origin
    shell.origin = call.process.origin
    ends = calls.invoke_any(shell, calls.from_text(shell, text), is_dotted=True)
    for end in ends:
        end.origin = origin
    return ends


def block(call: Call) -> Value | list[Shell]:
    shell, code = call.shell, call.get("ScriptBlock")
    arguments = [Argument(None, (item,)) for item in call.get("ArgumentList")]
    is_remote = "ComputerName" in call.named or "" in call.named
    if "" in call.named:  # The computer came first, by position.
        code = tuple(item for item in call.arguments if isinstance(item, Block))
    if call.name in ("Invoke-Command", "Measure-Command") and not is_remote and code:
        is_dotted = call.name == "Measure-Command" or "NoNewScope" in call.named
        return calls.invoke_any(shell, code, arguments, call.piped, is_dotted=is_dotted)
    runner = shell.fork()
    if "FilePath" in call.named:
        code = calls.from_text(shell, files.read(call.process, shell.path(call.text("FilePath"))))
    if is_remote:
        call.process.act(Deed.REMOTE_SHELL, call.name)
        there = call.process.elsewhere("remote")
        runner.root, runner.cwd, runner.env = there.root, there.cwd, there.env
    elif "WorkingDirectory" in call.named:
        windows.enter(runner, shell.path(call.text("WorkingDirectory")))
    calls.invoke_any(runner.fork(), call.get("InitializationScript"))
    output = collect(runner, lambda inner: calls.invoke_any(inner, code, arguments, call.piped))
    return (values.derived(*output, taint=holes.LOCAL),)


def start(call: Call) -> Value:
    shell, process = call.shell, call.process.perhaps()
    if "Credential" in call.named or call.text("Verb").lower().startswith("runas"):
        process.act(Deed.ELEVATE, call.name)
    if "WorkingDirectory" in call.named:
        process.cwd = locate.resolve(process, shell.path(call.text("WorkingDirectory")))
    for table in call.get("Environment"):
        for name, value in (table.entries if isinstance(table, Table) else {}).items():
            windows.setenv(process, name, values.joined(value))
    streams = {"1": Stream()}
    if "RedirectStandardInput" in call.named:
        streams["0"] = Stream(files.read(call.process, shell.path(call.text("RedirectStandardInput"))))
    for descriptor, name in (("1", "RedirectStandardOutput"), ("2", "RedirectStandardError")):
        if name in call.named:
            streams[descriptor] = files.write(call.process, shell.path(call.text(name)), "", more=True) or Stream()
    process.streams = streams
    # It joins the arguments with spaces, and adds no quotes.
    for program, line in values.combinations(call.text("FilePath"), call.text("ArgumentList")):
        windows.open_or_start(process.child(), shell.path(program), str(line))
    return (_JOB,) * call.may_be_on("PassThru")


def open_item(call: Call) -> Value:
    for process, path in items.each_path(call, items.targets(call)):
        dispatch.run(process, ["open", path.replace("\\", "/")])
    return ()


def find(call: Call) -> Value:
    ids = call.get("Id")
    return ids if ids and all(holes.taint_of(one) & holes.JOB for one in ids) else (holes.OUTPUT,)


def stop(call: Call) -> Value:
    given = call.get("Name") + call.get("Id") + call.input
    members.stop_processes(call.shell, given, " ".join([call.name, *given[:3]]))
    return ()


def import_module(call: Call) -> Value | list[Shell]:
    shells = [call.shell]
    for name in call.get("Name"):
        if re.search(r"(?i)\.psm?1$", name):
            shells = [end for one in shells for end in calls.run_file(one, one.path(name), (), None, is_dotted=True)]
        elif not re.fullmatch(r"[\w.]+", name) or name.lower().endswith((".dll", ".psd1")):
            call.process.unknown(Gap.CODE, f"the module {name}")
    return shells


def new_object(call: Call) -> Value:
    if "ComObject" in call.named:
        call.process.unknown(Gap.CODE, f"the COM object {call.text('ComObject')}")
        return values.UNKNOWN
    arguments = [(item,) for item in call.get("ArgumentList") + call.get("")]
    made = dotnet.call_static(call.shell, values.type_named(call.text("TypeName")), "new", arguments)
    return call.get("Property") or made


def add_type(call: Call) -> Value:
    """Loading one of .NET's own assemblies runs nothing."""
    assemblies = call.get("AssemblyName")
    if not assemblies or not all(
        re.fullmatch(r"(?i)(?:System|Microsoft|Presentation)[\w.]*(?<!dll)", one) for one in assemblies
    ):
        call.process.unknown(Gap.CODE, "the code that Add-Type compiles or loads")
    return ()
