"""`autopolicy check`."""

import json
import sys
import time
from collections.abc import Iterator
from typing import BinaryIO

import click

from autopolicy.call import Dialect, Shell, ToolCall
from autopolicy.cli import deciding
from autopolicy.cli.terminal import paint, paint_verdict, visible
from autopolicy.decision import Decision, Verdict
from autopolicy.engine import Engine

_LONGEST_LINE = 32 << 20


@click.command("check")
@click.argument("words", metavar="COMMAND", nargs=-1)
@deciding.shell_option
@deciding.cwd_option
@deciding.sandboxed_option
@click.option("--json", "as_json", is_flag=True, help="Print the decision and its effects as one JSON object.")
@click.option("--batch", is_flag=True, help='Answer each {"command", "shell"} line of standard input with a JSON line.')
def command(words: tuple[str, ...], shell: Dialect, cwd: str, sandboxed: bool, as_json: bool, batch: bool) -> None:
    """Give the verdict on a shell command, without running it.

    Only the rules judge: no model is asked and nothing is logged. Exits with 0 for allow, 1 for review, ask or deny,
    and 2 for a usage error. With --batch, it exits with 0 once every line is answered.

    \b
      autopolicy check 'git push --force'
      autopolicy check --shell pwsh 'Remove-Item -Recurse dist'
    """
    if batch and words:
        raise click.UsageError("--batch reads its commands from standard input, so leave out COMMAND.")
    text = "" if batch else deciding.one_command(words)
    call = ToolCall.shell(text, shell, cwd=cwd, sandboxed=sandboxed)
    engine = deciding.engine_for(cwd)
    if batch:
        for line in _lines(sys.stdin.buffer):
            click.echo(json.dumps(_answer_line(engine, line, call, shell)))  # It flushes.
        return
    decision, micros = _timed(engine, call)
    if as_json:
        effects = [str(effect) for effect in decision.effects]
        click.echo(json.dumps({**_record(decision, micros), "hard": decision.hard, "effects": effects}))
    else:
        rule = paint(f"[{visible(decision.rule)}]", dim=True)
        click.echo(f"{paint_verdict(decision.verdict)} {rule} {visible(decision.reason)}")
    sys.exit(0 if decision.verdict is Verdict.ALLOW else 1)


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """Of a line past the limit, only its start."""
    while line := stream.readline(_LONGEST_LINE + 1):
        rest = line
        while len(rest) > _LONGEST_LINE and not rest.endswith(b"\n"):
            rest = stream.readline(_LONGEST_LINE + 1)
        yield line


def _answer_line(engine: Engine, line: bytes, context: ToolCall, shell: Dialect) -> dict[str, object]:
    try:
        action = _read_line(line, shell)
    except ValueError as error:
        reason = f'{error} Send one JSON object a line, such as {{"command": "ls", "shell": "bash"}}.'
        return _record(Decision(Verdict.DENY, "bad-input", reason), 0)
    return _record(*_timed(engine, context._replace(action=action)))


def _read_line(line: bytes, default_shell: Dialect) -> Shell:
    if len(line) > _LONGEST_LINE:
        raise ValueError("The line is longer than 32 MiB.")
    try:
        row = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError("The line is not UTF-8.") from None
    except (ValueError, RecursionError):
        raise ValueError("The line is not JSON.") from None
    if not isinstance(row, dict) or not isinstance(row.get("command"), str):
        raise ValueError('The line has no "command" that is a string.')
    shell = row.get("shell", default_shell)
    if shell not in deciding.SHELLS:
        raise ValueError(f'"shell" is not one of {", ".join(deciding.SHELLS)}.')
    return Shell(row["command"], shell)


def _timed(engine: Engine, call: ToolCall) -> tuple[Decision, int]:
    started = time.perf_counter_ns()
    decision = engine.decide(call)
    return decision, (time.perf_counter_ns() - started) // 1000


def _record(decision: Decision, micros: int) -> dict[str, object]:
    return {"verdict": str(decision.verdict), "rule": decision.rule, "reason": decision.reason, "micros": micros}
