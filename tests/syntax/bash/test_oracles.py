"""The parser beside `bash -n`, and beside two other parsers."""

from contextlib import suppress

import bashlex
import pytest
import tree_sitter
import tree_sitter_bash
from hypothesis import given, settings

from autopolicy.syntax.bash import parse, walk
from autopolicy.syntax.errors import ParseError
from tests.support.bash_scripts import CASES, bash_accepts, scripts
from tests.support.oracles import eval_data


def accepts(text):
    try:
        parse(text)
    except ParseError:
        return False
    return True


def names(text):
    return {command.words[0].literal for command in walk(parse(text)) if command.words}


@pytest.mark.parametrize("text", [*CASES["valid"], *CASES["commands"], *CASES["unparsed"]])
def test_valid(text):
    assert (accepts(text), bash_accepts(text)) == (True, True)


@pytest.mark.parametrize("text", CASES["invalid"])
def test_invalid(text):
    assert (accepts(text), bash_accepts(text)) == (False, False)


@settings(max_examples=200)
@given(scripts())
def test_generated_scripts(text):
    try:
        parse(text)
    except ParseError as error:
        assert "cannot" in str(error) or not bash_accepts(text)
    else:
        assert bash_accepts(text)


def test_real_commands():
    assert [
        row for row in eval_data("real-bash.jsonl") if accepts(row["command"]) != bash_accepts(row["command"])
    ] == []


def test_awkward_syntax():
    assert [text for text in eval_data("bash-syntax.json") if "no" in names(text) or not bash_accepts(text)] == []


def tree_sitter_names(text):
    root = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language())).parse(text.encode()).root_node
    found = [] if root.has_error else [root]
    for node in found:
        found += node.children
    return {node.text.decode() for node in found if node.type == "command_name"}


def bashlex_names(text):
    found = set()

    class Visitor(bashlex.ast.nodevisitor):
        def visitcommand(self, _, parts):
            found.update([part.word for part in parts if part.kind == "word"][:1])

    # bashlex rejects much valid bash, and looks for substitutions between single quotes.
    with suppress(Exception):
        for tree in [] if "'" in text and ("`" in text or "$(" in text) else bashlex.parse(text):
            Visitor().visit(tree)
    return found


@pytest.mark.parametrize("other", [tree_sitter_names, bashlex_names])
def test_no_other_parser_finds_a_program_that_we_miss(other):
    compared = 0
    for text in filter(accepts, (row["command"] for row in eval_data("real-bash.jsonl"))):
        theirs = {name for name in other(text) if name.isidentifier()} - {"time"}
        assert theirs <= names(text), text
        compared += bool(theirs)
    assert compared > 1000
