"""The four model protocols that the hosts speak: requests read into one shape, and replies written from one."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

from autopolicy.doctor.probe.steps import ToolUse, Unfinished

Json: TypeAlias = dict[str, Any]


class Reply(NamedTuple):
    id: str
    content: str | ToolUse


class Request(NamedTuple):
    """What the model received."""

    body: Json
    user_texts: list[str]
    results: dict[str, str]  # by the call's id
    tools: dict[str, Json]  # each offered tool's definition, by name

    def mentions(self, text: str) -> bool:
        return any(text in string for string in strings(self.body))


class Protocol(NamedTuple):
    read: Callable[[Json], Request]
    whole: Callable[[Reply], Json]
    events: Callable[[Reply], list[Json]]
    closing: str = ""

    def stream(self, reply: Reply) -> str:
        """The reply as server-sent events."""
        lines = (
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in self.events(reply)
        )
        return "".join(lines) + ("" if isinstance(reply.content, Unfinished) else self.closing)


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def _text(content: str | list[Json] | None) -> str:
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content or () if "text" in part)


def _named(tools: list[Json]) -> dict[str, Json]:
    return {tool["name"]: tool for tool in tools if "name" in tool}


def _read_messages(body: Json) -> Request:
    contents = [message["content"] for message in body["messages"] if message["role"] == "user"]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    results = {block["tool_use_id"]: _text(block.get("content")) for block in blocks if "tool_use_id" in block}
    return Request(body, [_text(content) for content in contents], results, _named(body.get("tools", [])))


def _message(reply: Reply) -> Json:
    content = reply.content
    if isinstance(content, str):
        block, stop = Json(type="text", text=content), "end_turn"
    else:
        block, stop = Json(type="tool_use", id=reply.id, name=content.name, input=content.arguments), "tool_use"
    return {
        "id": f"msg_{reply.id}",
        "type": "message",
        "role": "assistant",
        "model": "fixture",
        "content": [block],
        "stop_reason": stop,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def _message_events(reply: Reply) -> list[Json]:
    message = _message(reply)
    block = message["content"][0]
    if block["type"] == "text":
        empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty, delta = {**block, "input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    events: list[Json] = [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]},
        {"type": "message_stop"},
    ]
    return events[:3] if isinstance(reply.content, Unfinished) else events


def _read_chat(body: Json) -> Request:
    messages = body["messages"]
    return Request(
        body,
        [_text(message["content"]) for message in messages if message["role"] == "user"],
        {message["tool_call_id"]: _text(message["content"]) for message in messages if message["role"] == "tool"},
        _named([tool["function"] for tool in body.get("tools", [])]),
    )


def _completion(reply: Reply, field: str = "message") -> Json:
    content = reply.content
    if isinstance(content, str):
        message, finish = Json(content=content), None if isinstance(content, Unfinished) else "stop"
    else:
        function = {"name": content.name, "arguments": json.dumps(content.arguments)}
        message = {"tool_calls": [{"index": 0, "id": reply.id, "type": "function", "function": function}]}
        finish = "tool_calls"
    choice = {"index": 0, field: {"role": "assistant", **message}, "finish_reason": finish}
    return {"id": reply.id, "choices": [choice], "usage": {"prompt_tokens": 1, "completion_tokens": 1}}


def _read_responses(body: Json) -> Request:
    items = body["input"]
    # In Codex's code mode the tools come as an input item.
    tools = [tool for holder in (body, *items) for tool in holder.get("tools") or ()]
    return Request(
        body,
        [_text(item["content"]) for item in items if item.get("role") == "user"],
        {item["call_id"]: _text(item["output"]) for item in items if "output" in item},
        _named(tools),
    )


def _response(reply: Reply) -> Json:
    content = reply.content
    item: Json = {"id": f"item_{reply.id}", "status": "completed"}
    if isinstance(content, str):
        text = {"type": "output_text", "text": content, "annotations": []}
        item.update(type="message", role="assistant", content=[text])
    else:
        item.update(call_id=reply.id, name=content.name)
        if content.namespace:
            item.update(namespace=content.namespace)
        if isinstance(content.arguments, str):
            item.update(type="custom_tool_call", input=content.arguments)
        else:
            item.update(type="function_call", arguments=json.dumps(content.arguments))
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return {"id": f"resp_{reply.id}", "created_at": 1, "model": "fixture", "output": [item], "usage": usage}


def _response_events(reply: Reply) -> list[Json]:
    response = _response(reply)
    item = response["output"][0]
    delta = {"type": "response.output_text.delta", "item_id": item["id"], "output_index": 0, "delta": reply.content}
    return [
        {"type": "response.created", "response": {**response, "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        *([delta] if isinstance(reply.content, str) else []),
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def _read_contents(body: Json) -> Request:
    turns = [turn["parts"] for turn in body["contents"] if turn.get("role") == "user"]
    responses = [part["functionResponse"] for parts in turns for part in parts if "functionResponse" in part]
    return Request(
        body,
        [_text(parts) for parts in turns],
        {response.get("id", ""): "\n".join(strings(response["response"])) for response in responses},
        _named([function for tool in body.get("tools", []) for function in tool.get("functionDeclarations", [])]),
    )


def _candidates(reply: Reply) -> Json:
    content = reply.content
    if isinstance(content, str):
        part: Json = {"text": content}
    else:
        part = {"functionCall": {"id": reply.id, "name": content.name, "args": content.arguments}}
    return {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }


_GEMINI = Protocol(_read_contents, _candidates, lambda reply: [_candidates(reply)])
_BY_PATH_ENDING = {
    "/messages": Protocol(_read_messages, _message, _message_events),
    "/chat/completions": Protocol(
        _read_chat, _completion, lambda reply: [_completion(reply, "delta")], "data: [DONE]\n\n"
    ),
    "/responses": Protocol(_read_responses, _response, _response_events),
    ":streamGenerateContent": _GEMINI,
    ":generateContent": _GEMINI,
}


def protocol_at(path: str) -> Protocol | None:
    route = path.partition("?")[0]
    return next((protocol for ending, protocol in _BY_PATH_ENDING.items() if route.endswith(ending)), None)
