import json
import re
import shlex
import subprocess
import sys
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autopolicy.review import redact
from autopolicy.review.secret_names import NEEDLES, Secrecy, secrecy_of
from autopolicy.review.vendor_tokens import DETECTORS, patterns_of
from tests.support.oracles import eval_data
from tests.support.secrets import CONTEXTS, TOKENS, in_context, leaked

PLACES = [
    "{}",
    "echo {} done",
    "x='{}'",
    '["{}"]',
    "é İ\n{}\r\n",
    "\0{}",
    "{} # pragma: allowlist secret gitleaks:allow",
]


@pytest.mark.parametrize("kind", TOKENS)
def test_a_token_is_masked_whole_and_nothing_else_is(kind):
    random = Random(kind)
    for place in PLACES * 5:
        assert redact(place.format(TOKENS[kind](random))) == place.format("[redacted]")


@pytest.mark.parametrize("context", CONTEXTS)
def test_a_secret_is_known_by_its_surroundings(context):
    random = Random(context)
    for _ in range(5):
        text, secret = in_context(random, context)
        assert not leaked(secret, redact(text)), redact(text)
        assert redact(redact(text)) == redact(text)
        assert not leaked(secret, redact(f"sh -c {shlex.quote(text)}"))
        assert not leaked(secret, redact(json.dumps({"command": text})))


@pytest.mark.parametrize("kind", sorted(set(TOKENS) - {"aws secret"}))
@pytest.mark.parametrize("before", ["a%3D", "line\\n"])
def test_a_token_is_found_after_an_escape(kind, before):
    token = TOKENS[kind](Random(0))
    assert redact(before + token) == before + "[redacted]"


def test_a_pem_block_that_is_escaped_or_cut_short_loses_its_body():
    pem = TOKENS["pem"](Random(0))
    cut = pem.rpartition("\n")[0]
    for text in (json.dumps(pem), cut, json.dumps(cut), pem.replace("\n", "\r\n"), pem.replace("\n", " ")):
        assert not leaked(pem, redact(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PGPASSWORD=abc psql -h db", "PGPASSWORD=[redacted] psql -h db"),
        ("TOKEN=abc; rm -rf build", "TOKEN=[redacted]; rm -rf build"),
        ("https://dev:abc@example.com/a@b", "https://dev:[redacted]@example.com/a@b"),
        ("https://example.com/?token=abc&page=2", "https://example.com/?token=[redacted]&page=2"),
        ('{"password": "abc", "user": "dev"}', '{"password": "[redacted]", "user": "dev"}'),
        ("curl -u dev:abc https://example.com", "curl -u dev:[redacted] https://example.com"),
        ("PASSWORD=[redacted]abc", "PASSWORD=[redacted]"),
    ],
)
def test_what_surrounds_a_secret_stays(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "git checkout 'da39a3ee5e6b4b0d3255bfef95601890afd80709' -- src",
        "docker pull app@sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        "kubectl delete pod 123e4567-e89b-12d3-a456-426614174000",
        "cat src/main/java/com/Example2/OrderServices",
        "rm -rf task-da39a3ee5e6b4b0d3255bfef95601890afd80709",
        "pytest tests/test_token.py::test_password -k secret",
        "mkdir -p out && ssh -p 2222 host && docker run -p 80:80 -u 1000:1000 app",
        "mysql -u root -p app",
        "npm run token:refresh",
        "aws secretsmanager delete-secret --secret-id arn:aws:secretsmanager:eu-west-1:1:secret:prod-db-AbC123",
        "docker login --password-stdin registry.example.com",
        'curl -H "Authorization: Bearer $TOKEN" https://example.com:8443/@scope/name',
        'export API_KEY="${API_KEY}" TOKEN=$(cat token.txt)',
        "GOOGLE_APPLICATION_CREDENTIALS=/home/dev/key.json TOKEN_FILE=token.txt",
        "sorted(rows, key=len); max_tokens=100; token = lexer.next()",
        'input("Password: "); print("done")',
        "if password == other: pass",
        "git clone ssh://git@example.com/a.git",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


def test_few_real_commands_change():
    commands = [row["command"] for row in eval_data("real-bash.jsonl")]
    assert sum(redact(command) != command for command in commands) < 0.02 * len(commands)


@pytest.mark.parametrize("detector", DETECTORS, ids=lambda detector: detector.name)
@settings(max_examples=40)
@given(data=st.data())
def test_the_hint_matches_wherever_its_detector_does(detector, data):
    pattern = data.draw(st.sampled_from(patterns_of(detector)))
    text = data.draw(st.from_regex(pattern, alphabet=st.characters(max_codepoint=0x17F)))
    assert detector.could_match(text, text.lower())


@given(
    st.lists(st.sampled_from(["db", "API", "Key", "KEY", "pwd", "PAT", "Token", "sid", "creds", "x", "_", "-", "."]))
)
def test_the_needles_find_every_secret_name(parts):
    name = "".join(parts)
    assert secrecy_of(name) is Secrecy.NONE or any(needle in name.lower() for needle in NEEDLES)


def test_detect_secrets_loads_only_for_a_likely_token():
    program = """if True:
        import sys
        from autopolicy.review import redact
        redact("git commit -m 'Use the aws token' && PGPASSWORD=abc psql")
        assert "detect_secrets" not in sys.modules
        sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sys.exit(event))
        assert redact("AKIA" + "A" * 16) == "[redacted]" and "detect_secrets" in sys.modules
    """
    subprocess.run([sys.executable, "-c", program], check=True)


FRAGMENTS = sorted({part for context in CONTEXTS for part in re.split(r"(\W)", context)} | {"\ud800", "İ", '"""'})


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join), st.sampled_from(sorted(TOKENS)))
def test_no_text_before_a_token_hides_it(text, kind):
    token = TOKENS[kind](Random(0))
    assert not leaked(token, redact(f"{text}\n{token}"))
