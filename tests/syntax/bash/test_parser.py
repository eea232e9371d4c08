import gc
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autopolicy.syntax.bash import nodes, parse, parse_arithmetic, parse_prefix, walk
from autopolicy.syntax.bash.traversal import descendants
from autopolicy.syntax.errors import MAX_COMMAND_BYTES, MAX_NESTING, LimitError, ParseError
from tests.support.bash_scripts import CASES


def commands(script):
    return [
        " ".join("?" if word.literal is None else word.literal for word in command.words)
        for command in walk(script)
        if command.words
    ]


def only(text):
    (command,) = parse(text)
    return command


@pytest.mark.parametrize(("text", "expected"), CASES["commands"].items())
def test_finds_exactly_these_commands(text, expected):
    assert commands(parse(text)) == expected


@pytest.mark.parametrize("text", CASES["unparsed"])
def test_what_bash_reads_only_at_run_time_is_marked_if_unclear(text):
    assert any(isinstance(node, nodes.Unparsed) for node in descendants(parse(text)))


def test_commands_before_a_fault_in_backticks_are_kept():
    assert commands(parse("a `b\n(`; c")) == ["a ?", "b", "c"]


@pytest.mark.parametrize("text", [*CASES["refused"], "a\0b"])
def test_refuses_what_it_cannot_follow(text):
    with pytest.raises(ParseError):
        parse(text)


def test_lists_and_pipelines():
    background, negated = parse("a | b && c || d & ! e")
    assert isinstance(background.command.first, nodes.Pipeline)
    assert [operator for operator, _ in background.command.rest] == ["&&", "||"]
    assert negated.negated and commands(negated.commands) == ["e"]


def test_piping_errors_is_a_last_redirection():
    first = only("a >f |& b").commands[0]
    assert [(r.descriptor, r.operator, r.target.literal) for r in first.redirects] == [("", ">", "f"), ("2", ">&", "1")]


def test_time_with_other_options_is_the_program():
    assert commands(parse("time -v a")) == ["time -v a"]


def test_compound_commands():
    branching = only("if a; then b; elif c; then d; else e; fi")
    assert [[commands(part) for part in branch] for branch in branching.branches] == [[["a"], ["b"]], [["c"], ["d"]]]
    assert commands(branching.otherwise) == ["e"]
    assert only("until a; do b; done").until
    assert only("for x; do a; done").items is None
    assert only("for x in; do a; done").items == ()
    assert [item.terminator for item in only("case x in a) ;& b) ;;& c) esac").items] == [";&", ";;&", ";;"]
    assert [word.literal for word in only("[[ ! ( a < b ) ]]").words] == ["!", "(", "a", "<", "b", ")"]
    assert isinstance(only("f() { a; } >g").body, nodes.Redirected)


def test_a_quoted_function_name_does_not_shadow_the_program():
    assert only("'a'() { b; }").name == "'a'"


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("a <<'E'\n$x \\\n`\nE", "$x \\\n`\n"),
        ('a <<E\n\\$x \\" \\\\ y\\\nz\nE', '$x \\" \\ yz\n'),
        ("a <<-E\n\t x\n\tE", " x\n"),
        ("a <<E\n* ~ {a,b}\nE\n", "* ~ {a,b}\n"),
        ("a <<E\nE", ""),
        ("a <<E", ""),
        ("a <<E\nnever closed", "never closed\n"),
        ("a <<E\r\nx\r\nE\r\n", "x\r\n"),
    ],
)
def test_heredoc_body(text, body):
    assert only(text).redirects[0].target.literal == body


@pytest.mark.parametrize(
    ("text", "expected"),
    [("a\nb; c\nif", ["a", "b", "c"]), ("a\n{ b; (", ["a"]), ("a && 'b", []), ("a; b", ["a", "b"]), ("a\0b", ["ab"])],
)
def test_prefix(text, expected):
    assert commands(parse_prefix(text)) == expected


def test_arithmetic_text():
    assert commands(parse_arithmetic("x[$(a)] + y['`b`']")) == ["a", "b"]
    assert parse_arithmetic("2 * (3 + 4)").literal == "2 * (3 + 4)"


def test_positions():
    text = "x=1  a 'b c' \"$(d e)\" >f  # g\nh `i \\`j\\`` <<E\n$(k)\nE"
    first, d, _, _, j, k = walk(parse(text))
    assert text[first.start : first.end] == "x=1  a 'b c' \"$(d e)\" >f"
    assert [text[word.start : word.end] for word in first.words] == ["a", "'b c'", '"$(d e)"']
    assert (text[d.start : d.end], text[k.start : k.end]) == ("d e", "k")
    assert text.index("`") < j.start < j.end <= text.rindex("`")


def test_an_error_says_what_and_where():
    with pytest.raises(ParseError, match="unexpected 'done', expected `fi`") as caught:
        parse("if a; then b; done")
    assert caught.value.position == 14


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("( ", " )"), ("{ ", "; }"), ('a "$(', ')"'), ("${x:-", "}"), ("$((", "))"), ("case x in x) ", ";; esac")],
)
def test_nesting_limit(opening, closing):
    assert parse(opening * MAX_NESTING + "a" + closing * MAX_NESTING)
    for text in (opening * (MAX_NESTING + 1) + "a" + closing * (MAX_NESTING + 1), opening * 10_000):
        with pytest.raises(LimitError, match="64"):
            parse(text)


def test_a_short_stack_is_a_limit_too():
    def parse_below(frames):
        return parse_below(frames - 1) if frames else parse("$(" * 60 + ")" * 60)

    with pytest.raises(LimitError):
        parse_below(sys.getrecursionlimit() - 200)


def test_size_limit_counts_bytes():
    assert parse("a" * MAX_COMMAND_BYTES) and gc.isenabled()
    for text in ("a" * (MAX_COMMAND_BYTES + 1), "é" * (MAX_COMMAND_BYTES // 2 + 1)):
        with pytest.raises(LimitError, match="1 MiB"):
            parse(text)


def test_rereading_is_bounded():
    with pytest.raises(LimitError, match="rereading"):
        parse("a " + "$((b " * 28 + ") )" * 28)


@pytest.mark.parametrize("unit", ["a | ", "a <<E\nE\n", "a $((b) );", "((a) );", "x[1] ;", "x=1 >f ", "a `b`;"])
def test_work_grows_linearly(unit):
    def calls(text):
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            parse(text)
        finally:
            sys.setprofile(None)
        return len(events)

    parse(unit * 2 + "a")
    assert calls(unit * 400 + "a") < 4.2 * calls(unit * 100 + "a")


PIECES = [*"'\"\\\n ()[]{}$`;#|&<>=!a1-:/@\0\udc80", "<<E", "E", "$((", "${x", "case ", "in ", "[[ ", "coproc ", "for "]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_gives_a_tree_within_it_or_a_parse_error(text):
    prefix = parse_prefix(text)
    spans = [(node.start, node.end) for node in descendants(prefix) if hasattr(node, "start")]
    assert all(0 <= start <= end <= len(text) for start, end in spans)
    with suppress(ParseError):
        assert parse(text) == prefix
