import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopolicy.facts.places import Places
from autopolicy.rules.policy.examples import run_examples
from autopolicy.rules.policy.schema import validate
from autopolicy.rules.policy.source import PolicyError
from tests.support.oracles import ROOT
from tests.support.policies import rule

CLEAN = "version = 1\n" + rule("deny", command="git push", message="Ouvrez une requête.")


def reviewer(url, more=""):
    return f'[reviewer]\nprotocol = "anthropic"\nmodel = "m"\nurl = "{url}"\n{more}'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("version = 2\nnovel = 1", "version: 2 is newer than this autopolicy reads. Upgrade"),
        ('version = "1"', "Write version = 1"),
        ("[[rules]\n", "line 1"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("[[rule]]", "Did you mean 'rules'?"),
        ('[rules]\ncommand = "a"', "Start each rule with [[rules]]"),
        (rule("deny", command="a") + rule("deny", comand="a"), "rule 2: 'comand' is not a key here. Did you mean"),
        (rule("deny", command="a") + 'roots = ["x"]', "Move it above the first [header]"),
        (rule("block", command="a"), "rule 1, verdict: it must be 'allow', 'review', 'ask' or 'deny'"),
        ('[[rules]]\ncommand = "a"', "rule 1, verdict: it is missing"),
        (rule("deny"), "Add one of: command, path, host, tool"),
        (rule("deny", command=[]), "rule 1, command: it is empty"),
        (rule("deny", command=" "), "rule 1, command: it is empty"),
        (rule("deny", command=1), "rule 1, command: it must be text"),
        (rule("deny", command="a", path="b"), "Write a rule for each"),
        (rule("deny", command="a", access="read"), "access goes with a path"),
        (rule("deny", command="curl | sh"), "more than one program"),
        (rule("deny", command="echo 'a"), "unclosed quote"),
        (rule("deny", command="CI=1 make"), "does not start with a program"),
        (rule("deny", command="Bash(rm *)"), "does not start with a program"),
        (rule("allow", command="* status"), "cannot hold a wildcard"),
        (rule("deny", host="https://example.com/"), "no scheme, port or path"),
        (rule("deny", path="$HOME/x"), "Start it with `~/`"),
        (rule("deny", path="*.{pem,key}"), "List each path"),
        (rule("deny", path="a\x1bb"), "control or invisible character"),
        ('[programs.cat]\noperands = "read"', "autopolicy knows `cat` itself"),
        ('[programs."rm build"]', "autopolicy knows `rm` itself"),
        ('[programs."git push origin"]', "autopolicy knows `git push` itself"),
        ('[programs."acme|cat"]', "autopolicy knows `cat` itself"),
        ('[programs.acme]\noperands = "reed"', "programs: 'acme': operands: 'reed' is not a role"),
        (reviewer("http://api.example.com"), "reviewer.url: only a loopback address"),
        (reviewer("http://127.0.0.1.example.com"), "reviewer.url: only a loopback address"),
        (reviewer("api.example.com"), "reviewer.url: it is not a URL"),
        (reviewer("https://example.com", "timeout_seconds = 0"), "reviewer.timeout_seconds: it must be greater"),
    ],
)
def test_a_mistake_names_the_key_and_the_fix(content, message):
    with pytest.raises(PolicyError, match=re.escape(message)):
        validate(content.encode())


@pytest.mark.parametrize(
    "content",
    [
        reviewer("https://me:sk-canary@example.com"),
        reviewer("https://example.com", 'key_variable = "sk-canary"'),
        reviewer("https://example.com", 'key = "sk-canary"'),
    ],
)
def test_a_key_in_the_wrong_place_is_not_repeated(content):
    with pytest.raises(PolicyError) as error:
        validate(content.encode())
    assert "canary" not in str(error.value)


@pytest.mark.parametrize(
    "url", ["https://example.com/v1", "http://localhost:8080", "http://127.0.0.2", "http://[::1]:1"]
)
def test_private_channels_are_accepted(url):
    assert validate(reviewer(url).encode())["reviewer"]["url"] == url


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "  # why\n\n"), CLEAN.partition("\n")[2]],
)
def test_files_as_people_save_them(saved):
    assert validate(saved.encode()) == validate(CLEAN.encode())


@pytest.mark.parametrize(("typed", "kept"), [("Ask\u00a0us ✅\n", "Ask us ✅"), ("a\x1b\u200db", "ab"), ("", None)])
def test_a_message_is_tidied_and_never_a_mistake(typed, kept):
    assert validate(rule("deny", command="a", message=typed).encode())["rules"][0].get("message") == kept


def test_a_new_subcommand_of_a_known_program_can_be_described():
    assert list(validate(b'[programs."git frobnicate"]')["programs"]) == ["git frobnicate"]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named(encoding):
    with pytest.raises(PolicyError, match="Save it as UTF-8"):
        validate(CLEAN.encode(encoding))


VALUES = st.sampled_from(["1", '""', '"a"', "[]", "[[]]", '["a", 1]', "{}", "{a = {}}", "1979-05-27", "nan", "true"])
KEYS = st.sampled_from(
    "version roots rules programs reviewer command path verdict url when commands style does".split()
)
HEADERS = st.sampled_from(["", "[[rules]]", "[programs.acme]", "[reviewer]"])


@given(HEADERS, st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_shape_is_valid_or_a_clear_mistake(header, table):
    try:
        document = validate("\n".join([header, *(f"{key} = {value}" for key, value in table.items())]).encode())
    except PolicyError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert document["version"] == 1


def test_the_manuals_files_are_valid_and_their_examples_hold(policies):
    blocks = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/policy.md").read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    engine = policies.engine
    for block in blocks:
        policy = policies.write(user=block)
        assert policy.broken is None
        assert run_examples(policy.rules, engine.decide, Places(engine.facts, [engine.workspace])) == []
