import pytest

from autopolicy.syntax.bash import parse
from autopolicy.syntax.bash.nodes import Parameter, Text


def word(text):
    ((_, argument),) = [command.words for command in parse("a " + text)]
    return argument


@pytest.mark.parametrize(
    "text", ["[", "]", "{}", "{a}", "HEAD~1", "stash@{0}", "--x=y", "--x=~/y", "a:~", "a#b", "$", "a\U00100001b"]
)
def test_literal_as_written(text):
    assert word(text).literal == text


@pytest.mark.parametrize(
    ("text", "value"),
    [("'*'", "*"), ("\\~", "~"), ("{a','b}", "{a,b}"), ("[a']'", "[a]"), ('"\\a\\$"', "\\a$"), ("$'\\x41\\n'", "A\n")],
)
def test_literal_once_unquoted(text, value):
    assert word(text).literal == value


@pytest.mark.parametrize(
    "text", ["*", "a?", "[ab]", "['a']", "{a,b}", "{1..3}", "{'a',b}", "~", "~a/b", "a=~/x", "a=b:~/x", "@(a)", "$x"]
)
def test_not_literal(text):
    assert word(text).literal is None


@pytest.mark.parametrize(("text", "value"), [("x=", ""), ("x=a:b", "a:b"), ("x=~/a", None), ("x=a:~/b", None)])
def test_assigned_value(text, value):
    assert parse(text)[0].assignments[0].value.literal == value


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ('""', [Text("", True)]),
        ("a'b'\"c\"\\de", [Text("a", False), Text("bcd", True), Text("e", False)]),
        ('"$@"', [Parameter("@", True)]),
        ("$10", [Parameter("1", False), Text("0", False)]),
        ("$a\\\nb", [Parameter("ab", False)]),
        ("@(a|$x)", [Text("@(a|", False), Parameter("x", False), Text(")", False)]),
    ],
)
def test_parts(text, parts):
    assert list(word(text).parts) == parts


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("${#}", ("", "#", None, "", None, None)),
        ("${##}", ("#", "#", None, "", None, None)),
        ("${#:-1}", ("", "#", None, ":-", "1", None)),
        ("${#x[@]}", ("#", "x", "@", "", None, None)),
        ("${!}", ("", "!", None, "", None, None)),
        ("${!x*}", ("!", "x", None, "*", None, None)),
        ("${x:-a b}", ("", "x", None, ":-", "a b", None)),
        ("${x%%.c}", ("", "x", None, "%%", ".c", None)),
        ("${x/#a/b/c}", ("", "x", None, "/#", "a", "b/c")),
        ("${x///}", ("", "x", None, "//", "/", None)),
        ("${x: -1:2}", ("", "x", None, ":", " -1", "2")),
        ("${x:a?1:2:3}", ("", "x", None, ":", "a?1:2", "3")),
        ("${x@Q}", ("", "x", None, "@", "Q", None)),
        ("${x['k']}", ("", "x", "k", "", None, None)),
    ],
)
def test_parameter(text, fields):
    (found,) = word(text).parts
    subscript, argument, replacement = (w and w.literal for w in (found.subscript, found.argument, found.replacement))
    assert (found.prefix, found.name, subscript, found.operator, argument, replacement) == fields


def test_quotes_reach_a_default_but_not_a_pattern():
    assert word("\"${x:-*'a'$y}\"").parts[0].argument.parts == (Text("*'a'", True), Parameter("y", True))
    assert word("\"${x#*'a'}\"").parts[0].argument.parts == (Text("*", False), Text("a", True))


def test_arrays():
    (assignment,) = parse("x[1 + 1]+=(a 'b c')")[0].assignments
    assert (assignment.name, assignment.subscript.literal, assignment.append) == ("x", "1 + 1", True)
    assert [item.literal for item in assignment.value.parts[0].items] == ["a", "b c"]
    name, array = parse("local x=(a)")[0].words[1].parts
    assert (name.text, array.items[0].literal) == ("x=", "a")
