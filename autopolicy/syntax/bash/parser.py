"""Lists and pipelines, and the ways into the parser."""

from __future__ import annotations

import gc
from contextlib import suppress

from autopolicy.syntax.bash import nodes
from autopolicy.syntax.bash.compound import CLOSERS, RESERVED, CompoundCommands
from autopolicy.syntax.bash.cursor import JOIN, WORD_END, compiled, new
from autopolicy.syntax.bash.nodes import Command, Redirect, Script, Simple, Text, Word
from autopolicy.syntax.errors import MAX_COMMAND_BYTES, MAX_NESTING, MAX_STEPS, LimitError, ParseError

_LONG_SCRIPT = 1 << 16
_NO_STACK = f"the command is nested too deep for the stack that is left (the limit is {MAX_NESTING} levels)"


def parse(text: str) -> Script:
    """Parse a whole script. Raises `ParseError` or `LimitError`, and nothing else."""
    commands: list[Command] = []
    _parse_into(commands, text)
    return tuple(commands)


def parse_prefix(text: str) -> Script:
    """The complete top-level commands before the first syntax error: bash runs each line before it reads the next."""
    commands: list[Command] = []
    with suppress(ParseError):
        _parse_into(commands, text)
    return tuple(commands)


def parse_arithmetic(text: str) -> Word:
    """Parse a string that bash evaluates as arithmetic at run time, such as `x[$(a)]`."""
    _check_size(text)
    parser = _Parser(text)
    try:
        return parser.finish(parser.expanded_text("arithmetic"), 0)
    except RecursionError:
        raise LimitError(_NO_STACK) from None


def _check_size(text: str) -> None:
    size = len(text)
    if size > MAX_COMMAND_BYTES // 4 and max(size, len(text.encode(errors="replace"))) > MAX_COMMAND_BYTES:
        raise LimitError(f"the command is longer than {MAX_COMMAND_BYTES >> 20} MiB")


def _parse_into(commands: list[Command], text: str) -> None:
    pauses_collector = False
    if len(text) > _LONG_SCRIPT:
        _check_size(text)
        # The tree has no cycles, and on a long script the collector's search for them takes longer than parsing.
        pauses_collector = gc.isenabled()
        gc.disable()
    try:
        # An argument ends at a NUL, while bash skips one in its input. Read as much as either would run.
        _Parser(text.replace("\0", "")).script(commands)
    except RecursionError:
        raise LimitError(_NO_STACK) from None
    finally:
        if pauses_collector:
            gc.enable()
    if "\0" in text:
        raise ParseError("the command holds a NUL character", text.index("\0"))


class _Parser(CompoundCommands):
    """Each method here is given the token that it starts at, and returns the one that it stops at."""

    __slots__ = ()

    def script(self, commands: list[Command]) -> None:
        self.commands(commands)
        if self.position < len(self.text):
            raise self.unexpected()

    def deferred_script(self) -> Script:
        commands: list[Command] = []
        self.descend()
        try:
            self.script(commands)
        except ParseError as error:
            commands.append(nodes.Unparsed(str(error), self.origin, self.origin + len(self.text)))
        return tuple(commands)

    def commands(self, commands: list[Command]) -> str:
        size = len(self.text)
        while (token := self.peek_past_newlines()) not in CLOSERS and self.position < size:
            command, token = self._pipeline(token)
            if token == "&&" or token == "||":
                command, token = self._and_or(command, token)
            commands.append(nodes.Background(command) if token == "&" else command)
            if token == ";" or token == "&" or (token == "\n" and not self.heredocs):
                self.position = self.token_end
            elif token != "\n":
                break
        return token

    def _and_or(self, first: Command, token: str) -> tuple[Command, str]:
        rest = []
        while (operator := token) in ("&&", "||"):
            self.position = self.token_end
            command, token = self._pipeline(self.peek_past_newlines())
            rest.append((operator, command))
        return new(nodes.AndOr, (first, tuple(rest))), token

    def _pipeline(self, token: str) -> tuple[Command, str]:
        negated = False
        if token == "!" or token == "time":
            negated, token = self._modifiers(token)
            if token in (";", "\n") or self.position == len(self.text):
                here = self.origin + self.position
                nothing = Simple((), (), (), here, here)
                return nodes.Pipeline((nothing,), True) if negated else nothing, token
        command, token = self._command(token)
        if token != "|" and token != "|&" and not negated:
            return command, token
        commands = [command]
        while token in ("|", "|&"):
            if token == "|&":
                commands[-1] = self._with_errors_piped(commands[-1])
            self.position = self.token_end
            command, token = self._command(self.peek_past_newlines())
            commands.append(command)
        return new(nodes.Pipeline, (tuple(commands), negated)), token

    def _modifiers(self, token: str) -> tuple[bool, str]:
        """Step over `!` and `time`. Return whether the pipeline is negated."""
        negated = False
        while token in ("!", "time"):
            start = self.position
            self.advance()
            if token == "!":
                negated = not negated
            else:
                for option in (f"-{JOIN}p", f"-{JOIN}-"):
                    self.peek()
                    self.take(option + JOIN + WORD_END)
                self.peek()
                if compiled(r"-[-a-zA-Z]").match(self.text, self.position):
                    # In POSIX mode and in `sh`, other options make this the program `time`, which runs its operands.
                    self.position = start
                    return negated, self.peek()
            token = self.peek()
        return negated, token

    def _command(self, token: str) -> tuple[Command, str]:
        self.allowance[1] -= 1
        if self.allowance[1] < 0:
            raise LimitError(f"it has more than {MAX_STEPS:,} commands")
        if token in RESERVED:
            return self.reserved_command(token), self.peek()
        simple, following = self.simple(may_assign=not token.isalpha())
        if not token and simple.words and simple.words[0].literal is None:
            command = self.function_like_extglob(simple)
            if command is not simple:
                return command, self.peek()
        if following == "(":
            return self.function_named_by(simple), self.peek()
        return simple, following

    def _with_errors_piped(self, command: Command) -> Command:
        target = Word((Text("1", False),), "1", self.origin + self.position, self.origin + self.token_end)
        redirect = Redirect(">&", "2", target)
        if not isinstance(command, (Simple, nodes.Redirected)):
            return nodes.Redirected(command, [redirect])
        if not isinstance(command.redirects, list):
            return command._replace(redirects=[redirect])
        command.redirects.append(redirect)  # In place, as a heredoc's body may be due in this list.
        return command
