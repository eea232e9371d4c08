import json

import pytest

from autopolicy.doctor.probe import FixtureModel
from autopolicy.doctor.probe.model import PostHandler
from compat.acceptance.relay import Provider, Relay

KEY = "sk-only-for-this-test"
BODY = json.dumps({"model": "the host's", "messages": [], "input": [], "contents": []}).encode()


@pytest.fixture
def provider():
    with FixtureModel() as model:
        yield model


@pytest.fixture
def relay(provider, tmp_path):
    with Relay(tmp_path, Provider(provider.url, "chosen", KEY), 2, tmp_path / "requests.jsonl") as relay:
        yield relay


@pytest.fixture
def received(monkeypatch):
    """The path and headers of each request that reaches the provider."""
    seen, receive = [], PostHandler.receive
    monkeypatch.setattr(PostHandler, "receive", lambda self: seen.append((self.path, self.headers)) or receive(self))
    return seen


@pytest.mark.parametrize(
    ("path", "header", "value"),
    [
        ("/v1/messages?beta=true", "x-api-key", KEY),
        ("/chat/completions", "Authorization", f"Bearer {KEY}"),
        ("/v1/responses", "Authorization", f"Bearer {KEY}"),
        ("/v1beta/models/other:streamGenerateContent?alt=sse", "x-goog-api-key", KEY),
    ],
)
def test_the_key_and_model_reach_the_provider_and_the_key_goes_nowhere_else(
    relay, provider, received, tmp_path, path, header, value
):
    provider.answer_aside = lambda request: f"{request.body['model']} {KEY}"
    answer = relay.relay(path, {}, BODY)
    assert b"chosen [key]" in answer.body
    assert [(path, headers[header]) for path, headers in received] == [(path.replace("other", "chosen"), value)]
    assert KEY not in (tmp_path / "requests.jsonl").read_text()


@pytest.mark.parametrize("path", ["/v1/files", "/v1/messages/batches", "/other/../v1/messages", "/v1/messages?x=1"])
def test_other_routes_are_not_passed_on(relay, received, path):
    assert relay.relay(path, {}, BODY).status == 400
    assert not received


def test_requests_are_bounded(relay, received):
    assert [relay.relay("/v1/messages", {}, BODY).status for _ in range(3)] == [200, 200, 400]
    assert len(received) == 2 and relay.problems == ["The limit on requests was reached."]
