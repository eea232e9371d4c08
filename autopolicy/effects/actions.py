"""From a tool call to its effects."""

from __future__ import annotations

import os
from typing import assert_never

from autopolicy import call as calls
from autopolicy.effects import files, holes, launch, locate, network
from autopolicy.effects.model import Effect, Gap, Unknown
from autopolicy.effects.process import START, Process
from autopolicy.effects.trace import Stream, Surroundings, Trace
from autopolicy.facts.budget import OutOfTime, start_clock, stop_clock
from autopolicy.facts.interface import Memory
from autopolicy.syntax.errors import MAX_COMMAND_BYTES, MAX_NESTING, LimitError


def effects_of(call: calls.ToolCall, surroundings: Surroundings, memory: Memory) -> list[Effect]:
    trace = Trace(surroundings, memory, call.env)
    process = Process.of_host(trace)
    start_clock()
    try:
        if type(call.action) is not calls.Shell:
            _check_names(call)
        if call.cwd is not None:
            process.cwd = locate.resolve(process, os.fspath(call.cwd))
        _perform(process, call.action)
    except (LimitError, OutOfTime) as error:
        trace.effects.append(Unknown(Gap.LIMIT, START, str(error)))
    except MemoryError:
        trace.effects.append(Unknown(Gap.LIMIT, START, "judging it takes more memory than there is"))
    except RecursionError:
        trace.effects.append(
            Unknown(Gap.LIMIT, START, f"its scripts and blocks are nested more than {MAX_NESTING} deep")
        )
    except Exception as error:  # What was found so far still counts, a hard deny above all.
        trace.effects.append(Unknown(Gap.FAULT, START, repr(error)))
    finally:
        if fault := stop_clock():  # No answer reads like "no such branch", so what was made of it cannot be trusted.
            trace.effects.append(Unknown(Gap.GIT, START, fault))
    return trace.effects


def _check_names(call: calls.ToolCall) -> None:
    """A path, an address or a pattern may be no longer than a command."""
    names = call.action[:1] if isinstance(call.action, calls.WriteFile) else call.action
    if any(isinstance(name, str) and len(name) > MAX_COMMAND_BYTES for name in (call.tool, *names)):
        raise LimitError("a part of it is longer than 1 MiB")


def _perform(process: Process, action: calls.Action) -> None:
    match action:
        case calls.Shell():
            _run_shell(process, action.command, action.dialect, action.unseen_input)
        case calls.ReadFile(path):
            for reading in _readings(process, path):
                files.read(process, reading)
        case calls.WriteFile(path, content):
            for reading in _readings(process, path):
                files.write(process, reading, content if content.strip() else "")
        case calls.EditFile(path):
            for reading in _readings(process, path):
                files.edit(process, reading)
        case calls.ListFiles():
            pass  # Names are no secret.
        case calls.SearchFiles(pattern, path, include):
            from autopolicy.effects.programs.search import search_as_a_tool

            for reading in _readings(process, path):
                search_as_a_tool(process, pattern, reading, include)
        case calls.Fetch(url):
            if url.lower().startswith("file:"):
                files.read(process, network.file_of(url))
            else:
                network.connect(process, url)
        case calls.Patch(payloads):
            from autopolicy.effects.patches import apply_patch_payload

            for payload in payloads or ("",):
                apply_patch_payload(process.perhaps(), payload)
        case calls.Code(language, source):
            # Such a program reaches the host's own objects, so nothing that we see in it can clear it.
            process.unknown(Gap.CODE, f"a {language} program that the host runs")
            launch.run_code(process, language if language in ("python", "javascript") else "other", source)
        case calls.TerminalInput(text):
            launch.type_into_terminal(process, text)
        case calls.Internal():
            pass
        case calls.ThirdParty(name, arguments):
            from autopolicy.effects.third_party import use_tool

            use_tool(process, name, arguments)
        case _:
            assert_never(action)


def _run_shell(process: Process, command: str, dialect: str, unseen_input: bool) -> None:
    if len(command) * 4 > MAX_COMMAND_BYTES and len(command.encode(errors="replace")) > MAX_COMMAND_BYTES:
        raise LimitError("the command is longer than 1 MiB")
    if "\0" in command:
        process.unknown(Gap.SYNTAX, "a NUL character")
        command = command.replace("\0", "")
    if unseen_input:
        process.streams = {"0": Stream(holes.UNKNOWN)}
    if "apply" in command and "patch" in command:
        from autopolicy.effects.patches import apply_unexpanded

        apply_unexpanded(process, command)
    launch.run_code(process, dialect, command)


def _readings(process: Process, path: str) -> list[str]:
    """Hosts differ on whether they expand `~`, and on whether they drop `..` before following links."""
    readings = [path]
    if path == "~" or path.startswith(("~/", "~\\")):
        readings.append(process.trace.facts.home + path[1:])
    if ".." in path:
        readings += [os.path.normpath(os.path.join(process.cwd, reading)) for reading in readings]
    return list({locate.resolve(process, reading): reading for reading in readings}.values())
