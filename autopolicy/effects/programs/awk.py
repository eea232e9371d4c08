"""awk, whose program can run commands and read or write files."""

from __future__ import annotations

import re

from autopolicy.effects import files, holes, launch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process
from autopolicy.facts.budget import check_clock
from autopolicy.syntax.bash.escapes import decode_escapes

_MAY_REACH_OUT = re.compile(r"system|getline|ENVIRON|ARGV|[|>@]")
_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*+"|\#[^\n]*|\\\n|[\w.]+|\|\||\|&|>>|>=|<=|&&|\+\+|--|[^ \t]', re.DOTALL)
_REGEX = re.compile(r"/(?:\\.|\[\^?\]?[^\]\n]*+\]?|[^/\\\n])*+/")
_STATEMENT_END = (";", "}", "\n", "")


def _tokens(program: str) -> list[str]:
    tokens: list[str] = []
    position = 0
    while found := _TOKEN.search(program, position):
        last = tokens[-1] if tokens else ""
        divides = last not in ("print", "printf", "return") and (
            last[-1:].isalnum() or last in (")", "]", "++", "--") or last[-1:] in ('"', "_", ".")
        )
        if found[0] == "/" and not divides:
            check_clock()  # One that never ends is read again at each slash.
            found = _REGEX.match(program, found.start()) or found
        if not found[0].startswith(("#", "\\\n")):
            tokens.append(found[0])
        position = found.end()
    return tokens


def _string(tokens: list[str]) -> str:
    """The value of an expression: its literal strings, with a hole for each other part."""
    return "".join(decode_escapes(token[1:-1], "printf") if token[:1] == '"' else holes.OUTPUT for token in tokens)


def _expression_from(tokens: list[str], start: int) -> list[str]:
    depth, end = 0, start
    while end < len(tokens) and tokens[end] not in _STATEMENT_END and (depth or tokens[end] != ")"):
        depth += (tokens[end] == "(") - (tokens[end] == ")")
        end += 1
    return tokens[start:end]


def _reach_out(process: Process, program: str, lines: str) -> str:
    """What the program's own reads add to its output."""
    tokens, added = ["", *_tokens(program), "", "", ""], ""
    depth, print_depth = 0, None
    assigned: dict[str, str] = {}  # each variable's last literal, which it may still hold
    for index, token in enumerate(tokens):
        depth += (token == "(") - (token == ")")
        if token in _STATEMENT_END and tokens[index - 1] != ",":
            print_depth = None
        elif token in ("print", "printf"):
            print_depth = depth
        elif token == "=" and tokens[index + 1].startswith('"') and tokens[index + 2] in _STATEMENT_END:
            assigned[tokens[index - 1]] = tokens[index + 1]
        elif token == "system":
            command = _expression_from(tokens, index + 2)
            launch.run_code(process.perhaps(), "bash", _string(command))
            if len(command) == 1 and command[0] in assigned:
                launch.run_code(process.perhaps(), "bash", _string([assigned[command[0]]]))
        elif token in ("|", "|&") and tokens[index + 1] == "getline":
            is_whole = tokens[index - 2] in ("(", "{", *_STATEMENT_END)
            runner = process.perhaps().piped()
            launch.run_code(runner, "bash", holes.OUTPUT * (not is_whole) + _string(tokens[index - 1 : index]))
            added += runner.output()
        elif token in ("|", "|&"):
            runner = process.perhaps().piped(stdin=lines)
            if tokens[index - 2] in ("print", "printf") and tokens[index - 1].startswith('"'):
                runner = process.perhaps().piped(stdin=_string(tokens[index - 1 : index]) + "\n")
            launch.run_code(runner, "bash", _string(_expression_from(tokens, index + 1)))
        elif token in (">", ">>") and print_depth == depth:
            target = _string(_expression_from(tokens, index + 1))
            (files.write if token == ">" else files.edit)(process.perhaps(), target, lines)
        elif token == "<" and "getline" in tokens[max(index - 2, 0) : index]:
            added += files.read(process, _string(tokens[index + 1 : index + 2]))
        elif token == "ENVIRON":
            added += _environment(process, tokens[index + 1 : index + 4])
        elif token == "@" or (token == "ARGV" and "=" in tokens[index + 3 : index + 6]) or token.startswith('"/inet'):
            process.unknown(Gap.CODE, "what the awk program loads")
    return added


def _environment(process: Process, subscript: list[str]) -> str:
    if subscript[::2] == ["[", "]"] and subscript[1].startswith('"'):
        return process.getenv(subscript[1][1:-1]) or ""
    process.act(Deed.DUMP_ENVIRONMENT, "awk's ENVIRON")
    return holes.hole(holes.SECRET | holes.LOCAL)


def _prints_nothing(program: str) -> bool:
    """With no `print`, only a pattern that has no action prints its line."""
    tokens, outline, depth = _tokens(program), "", 0
    for token in tokens:
        outline += "" if depth else token if token in "{;\n" else "0" if token == "0" else "p"
        depth += (token == "{") - (token == "}")
    has_bare_pattern = re.search(r"(?:p|00)0*(?:[;\n]|$)", outline) is not None
    return holes.is_known(program) and not has_bare_pattern and {"print", "printf"}.isdisjoint(tokens)


def awk(process: Process, arguments: Arguments) -> str:
    programs, operands = arguments.values("-e", "--source"), arguments.operands
    programs += [process.trace.sources.reveal(files.read(process, path)) for path in arguments.values("-f", "--file")]
    if not programs:
        programs, operands = operands[:1], operands[1:]
    program = "\n".join(programs)
    paths = [operand for operand in operands if not re.match(r"\w+=", operand)]
    text = "".join([process.stdin if path == "-" else files.read(process, path) for path in paths or ["-"]])
    for library in arguments.values("-i", "--include"):
        if library != "inplace":
            process.unknown(Gap.CODE, f"the awk library {library}")
        for path in paths:
            if _prints_nothing(program):
                files.write(process, path, "")
            else:
                files.edit(process, path)
    if holes.taint_of(program) & holes.FOREIGN or (program and not holes.without_holes(program)):
        process.unknown(Gap.CODE, "the awk program")
    elif _MAY_REACH_OUT.search(program):
        text += _reach_out(process, program, holes.derived(text, *arguments.raw, taint=holes.LOCAL))
    return holes.derived(text, *arguments.raw, taint=holes.LOCAL)
