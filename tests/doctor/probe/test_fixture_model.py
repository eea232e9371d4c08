import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection

import pytest

from autopolicy.doctor.probe import FixtureModel, ToolUse

RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": "out"}]}
RESPONSE = {"functionResponse": {"id": "c1", "name": "bash", "response": {"output": "out"}}}
# The same conversation in each protocol: the user said "Go.", and the call c1 to `bash` printed "out".
REQUESTS = {
    "/v1/messages?beta=true": {
        "tools": [{"name": "bash"}],
        "messages": [{"role": "user", "content": "Go."}, {"role": "user", "content": [RESULT]}],
    },
    "/chat/completions": {
        "tools": [{"function": {"name": "bash"}}],
        "messages": [{"role": "user", "content": "Go."}, {"role": "tool", "tool_call_id": "c1", "content": "out"}],
    },
    "/v1/responses": {
        "tools": [{"name": "bash"}],
        "input": [{"role": "user", "content": [{"text": "Go."}]}, {"call_id": "c1", "output": "out"}],
    },
    "/v1beta/models/any:streamGenerateContent?alt=sse": {
        "tools": [{"functionDeclarations": [{"name": "bash"}]}],
        "contents": [{"role": "user", "parts": [{"text": "Go."}]}, {"role": "user", "parts": [RESPONSE]}],
    },
}


@pytest.fixture
def model():
    with FixtureModel() as model:
        yield model


def post(model, path, body):
    with closing(HTTPConnection(model.url.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", path, json.dumps(body))
        response = connection.getresponse()
        return response.status, response.read().decode()


def said(*texts):
    return {"tools": [{"name": "bash"}], "messages": [{"role": "user", "content": text} for text in texts]}


@pytest.mark.parametrize("path", REQUESTS)
def test_a_request_is_held_read_and_answered(model, path):
    inbox = model.expect("Go.")
    with ThreadPoolExecutor() as pool:
        response = pool.submit(post, model, path, {**REQUESTS[path], "stream": True})
        request, reply = model.monitor.wait(lambda: inbox, "the request").pop()
        reply.set_result(model.reply(ToolUse("bash", {"command": "touch made"})))
    assert (request.results, list(request.tools)) == ({"c1": "out"}, ["bash"])
    status, stream = response.result()
    assert status == 200 and "data: {" in stream and "touch made" in stream


def test_the_earliest_message_names_the_conversation(model):
    child, parent = model.expect("Child."), model.expect("Parent.")
    with ThreadPoolExecutor() as pool:
        response = pool.submit(post, model, "/v1/messages", said("Parent.", "A report that quotes: Child."))
        model.monitor.wait(lambda: parent or child, "the request")
        counts = len(parent), len(child)
        model.forget_all()
    assert counts == (1, 0)
    assert json.loads(response.result()[1])["stop_reason"] == "end_turn"


def test_a_request_with_no_tools_takes_no_step(model):
    inbox = model.expect("Go.")
    model.answer_aside = lambda request: "Yes" if request.mentions("Go") else HTTPStatus.INTERNAL_SERVER_ERROR
    _, reply = post(model, "/v1/chat/completions", {**said("Go."), "tools": []})
    assert json.loads(reply)["choices"][0]["message"]["content"] == "Yes"
    assert post(model, "/v1/messages", {**said("Stop."), "tools": []})[0] == 500
    assert not inbox


def test_an_unknown_route_is_not_found(model):
    assert post(model, "/v1/messages/count_tokens", said("Go."))[0] == 404
