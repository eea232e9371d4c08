"""Compound commands, functions and coprocesses."""

from __future__ import annotations

from abc import abstractmethod

from autopolicy.syntax.bash import nodes
from autopolicy.syntax.bash.conditionals import Conditionals
from autopolicy.syntax.bash.cursor import JOIN, NAME, compiled
from autopolicy.syntax.bash.nodes import Command, Redirect, Script, Simple, Text, Word

OPENERS = frozenset(("(", "{", "[[", "if", "while", "until", "for", "select", "case"))
CLOSERS = frozenset((")", "}", "then", "elif", "else", "fi", "do", "done", "esac", ";;", ";&", ";;&"))
RESERVED = OPENERS | CLOSERS | {"!", "]]", "in", "function", "coproc"}

_EMPTY_PARENTHESES = r"\((?:[ \t]|\\\n)*\)"


class CompoundCommands(Conditionals):
    __slots__ = ()

    @abstractmethod
    def commands(self, commands: list[Command]) -> str:
        """Read a list into `commands`, and return the token at which it stops."""

    def body(self, closer: str, *, may_be_empty: bool = False) -> Script:
        script = self._list(may_be_empty)
        self.expect(closer)
        return script

    def _list(self, may_be_empty: bool = False) -> Script:
        commands: list[Command] = []
        self.descend()
        self.commands(commands)
        self.depth -= 1
        if not (commands or may_be_empty):
            raise self.unexpected("a command")
        return tuple(commands)

    def reserved_command(self, token: str) -> Command:
        """Read the command that starts with the reserved word just peeked at."""
        if token == "function":
            self.advance()
            name = self._name()
            self.peek()
            self.take(_EMPTY_PARENTHESES)
            return self._function(name)
        if token == "coproc":
            self.advance()
            return nodes.Background(self._coprocess())
        return self._compound(token)

    def function_named_by(self, command: Simple) -> Command:
        """Read on from the parenthesis after what looked like a simple command."""
        if len(command.words) != 1 or command.assignments or command.redirects:
            raise self.unexpected()
        self.advance()
        self.expect(")")
        return self._function(self._written(command.words[0]))

    def function_like_extglob(self, command: Simple) -> Command:
        """Extglob is off by default, and then `f+() { a; }` defines a function."""
        if not command.words or command.words[0].start != command.start:
            return command
        name, _, rest = self._written(command.words[0]).partition("(")
        if not (name.endswith(("?", "*", "+", "@", "!")) and rest.lstrip(" \t").startswith(")")):
            return command
        if command.redirects:
            raise self.error("cannot tell an extglob from the name of a function")
        self.rewind(self.text.index(")", command.start - self.origin) + 1)
        return self._function(name)

    def _written(self, word: Word) -> str:
        """Names are not unquoted or expanded: after `'f'() { :; }`, `f` is still the program."""
        return self.text[word.start - self.origin : word.end - self.origin].replace("\\\n", "")

    def _name(self) -> str:
        self.peek()
        return self._written(self.word())

    def _function(self, name: str) -> Command:
        return nodes.Function(name, self._compound(self.peek_past_newlines()))

    def _coprocess(self) -> Command:
        if (token := self.peek()) in RESERVED:
            return self._compound(token)
        start = self.position
        if not compiled(rf"{NAME}\+?=|[0-9]*[<>&]").match(self.text, start):
            name = self.word()
            if (token := self.peek()) in RESERVED and token not in (")", ";;", ";&", ";;&"):
                command = self._compound(token)
                if name.literal is not None:
                    return command
                naming = Simple((nodes.Assignment("COPROC", name),), (), (), name.start, name.end)
                return nodes.Group((naming, command))
            self.rewind(start)
        return self.simple()[0]

    def _compound(self, token: str) -> Command:
        if token not in OPENERS:
            raise self.unexpected()
        self.advance()
        command: Command
        if token == "(":
            command = self._parenthesised()
        elif token == "{":
            command = nodes.Group(self.body("}"))
        elif token == "[[":
            command = self.conditional()
        elif token == "if":
            command = self._if()
        elif token == "case":
            command = self._case()
        elif token in ("for", "select"):
            command = self._for(token)
        else:
            command = nodes.While(self.body("do"), self.body("done"), token == "until")
        return self._redirected(command)

    def _redirected(self, command: Command) -> Command:
        redirects: list[Redirect] = []
        token = self.peek()
        while self.redirect(redirects):
            token = self.peek()
        if not redirects:
            return command
        if token.isalpha() or token == "}":  # After a file name, a word is not reserved.
            raise self.unexpected()
        return nodes.Redirected(command, redirects)

    def _parenthesised(self) -> Command:
        start = self.position
        if self.take(rf"{JOIN}\("):
            self.descend()
            expression = self.arithmetic()
            self.depth -= 1
            if expression:
                return nodes.Arithmetic(expression)
            # Bash reads the same text again, but has joined its continued lines and seeks heredoc bodies after it.
            seen = self.text[start : self.position]
            if ("\n" in seen and (self.heredocs or "<<" in seen)) or ("#" in seen and "\\\n" in seen):
                raise self.error("cannot follow a heredoc or a continued comment in subshells that open with `((`")
            self.rewind(start)
        return nodes.Subshell(self.body(")"))

    def _if(self) -> Command:
        branches = [(self.body("then"), self._list())]
        while (token := self.peek()) == "elif":
            self.advance()
            branches.append((self.body("then"), self._list()))
        if token == "else":
            self.advance()
            return nodes.If(tuple(branches), self.body("fi"))
        self.expect("fi")
        return nodes.If(tuple(branches), None)

    def _for(self, keyword: str) -> Command:
        self.peek()
        if keyword == "for" and self.take(rf"\({JOIN}\("):
            return self._arithmetic_for()
        name, items = self._name(), None
        if (token := self.peek()) == ";":
            self.advance()
        elif token == "{":
            raise self.unexpected("`do`")
        elif self.peek_past_newlines() == "in":
            self.advance()
            items = []
            while (token := self.peek()) not in (";", "\n"):
                items.append(self.word())
            if token == ";":
                self.advance()
        return nodes.For(name, None if items is None else tuple(items), self._loop_body())

    def _arithmetic_for(self) -> Command:
        self.descend()
        header = self.arithmetic()
        self.depth -= 1
        if not header or sum(part.text.count(";") for part in header.parts if type(part) is Text) != 2:
            raise self.error("`for ((` needs three expressions and a closing `))`")
        if self.peek() == ";":
            self.advance()
        return nodes.ArithmeticFor(header, self._loop_body())

    def _loop_body(self) -> Script:
        if self.peek_past_newlines() == "{":
            self.advance()
            return self.body("}")
        self.expect("do")
        return self.body("done")

    def _case(self) -> Command:
        self.peek()
        subject = self.word()
        self.peek_past_newlines()
        self.expect("in")
        items = []
        while (token := self.peek_past_newlines()) != "esac":
            if token == "(":
                self.advance()
            patterns, body = self._patterns(), self._list(may_be_empty=True)
            terminator = self.peek()
            if terminator in (";;", ";&", ";;&"):
                self.advance()
            elif terminator != "esac":
                raise self.unexpected("`;;` or `esac`")
            items.append(nodes.CaseItem(patterns, body, ";;" if terminator == "esac" else terminator))
        self.advance()
        return nodes.Case(subject, tuple(items))

    def _patterns(self) -> tuple[Word, ...]:
        patterns = []
        while True:
            self.peek()
            patterns.append(self.word())
            if self.peek() != "|":
                self.expect(")")
                return tuple(patterns)
            self.advance()
