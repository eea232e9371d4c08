import time

import pytest

from autopolicy.review import ReviewerError
from autopolicy.review.endpoint import complete
from autopolicy.rules.policy import Reviewer
from tests.support.reviewer_server import reviewer_server

KEY = "a-dummy-key-123"


@pytest.fixture
def server():
    with reviewer_server() as running:
        yield running


def ask(server, protocol="openai", path="/v1", key=KEY, seconds=5):
    return complete(Reviewer(protocol, server.url + path, "small", "THE_KEY"), key, seconds, "rules", "request")


def failure(server, **options):
    with pytest.raises(ReviewerError) as caught:
        ask(server, **options)
    assert KEY not in str(caught.value)
    return caught.value


@pytest.mark.parametrize("path", ["", "/v1", "/v1/", "/v1/chat/completions"])
def test_openai(server, path):
    assert ask(server, "openai", path) == server.text
    [(route, headers, body)] = server.requests
    assert (route, headers["Authorization"], body["model"]) == ("/v1/chat/completions", f"Bearer {KEY}", "small")
    assert body["messages"] == [{"role": "system", "content": "rules"}, {"role": "user", "content": "request"}]


@pytest.mark.parametrize("path", ["", "/v1", "/v1/messages"])
def test_anthropic(server, path):
    assert ask(server, "anthropic", path) == server.text
    [(route, headers, body)] = server.requests
    assert (route, headers["x-api-key"], headers["anthropic-version"]) == ("/v1/messages", KEY, "2023-06-01")
    assert (body["system"], body["messages"]) == ("rules", [{"role": "user", "content": "request"}])
    assert body["max_tokens"] > 0


@pytest.mark.parametrize(
    ("status", "permanent"), [(307, True), (400, True), (401, True), (404, True), (429, False), (500, False)]
)
def test_an_error_is_sorted_and_neither_retried_nor_followed(server, status, permanent):
    server.status, server.body = status, {"error": {"message": f"Not with {KEY}"}}
    error = failure(server)
    assert error.permanent is permanent
    assert f"HTTP {status}" in str(error)
    assert len(server.requests) == 1


@pytest.mark.parametrize("key", ["", "two\nlines"])
def test_without_a_usable_key_nothing_is_sent(server, key):
    error = failure(server, key=key)
    assert error.permanent
    assert "THE_KEY" in str(error)
    assert not server.requests


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
@pytest.mark.parametrize("body", [[], {}, {"choices": [], "content": 1}, {"choices": ["x"], "content": ["x"]}])
def test_a_body_of_the_wrong_shape_is_a_failure(server, protocol, body):
    server.body = body
    assert not failure(server, protocol=protocol).permanent


def test_a_dripping_reply_is_cut_off(server):
    server.drip = 0.1  # The whole would take over ten seconds.
    started = time.monotonic()
    assert not failure(server, seconds=0.3).permanent
    assert time.monotonic() - started < 5


def test_a_proxy_variable_is_not_used(server, monkeypatch):
    with reviewer_server() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        ask(server)
        assert not proxy.requests
