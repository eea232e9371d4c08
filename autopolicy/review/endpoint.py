"""A reviewer behind an OpenAI-compatible or Anthropic Messages endpoint.

It makes one request, straight to the host that the user's policy names. It follows no redirect, which would carry the
key elsewhere, and uses no proxy variable, which a project's `.env` could set.
"""

from __future__ import annotations

import http.client
import json
import socket
import ssl
import threading
from contextlib import closing, suppress
from typing import Any, Protocol
from urllib.parse import urlsplit

from autopolicy.review.reviewer import ReviewerError
from autopolicy.review.secret_rules import MASK

_MAX_RESPONSE_BYTES = 1 << 20
_MAX_TOKENS = 2048  # Room for a model that reasons before it answers.
_PASSING_STATUSES = (408, 409, 425, 429)


class Endpoint(Protocol):
    @property
    def protocol(self) -> str: ...

    @property
    def url(self) -> str: ...

    @property
    def model(self) -> str: ...

    @property
    def key_variable(self) -> str | None: ...

    @property
    def timeout_seconds(self) -> float: ...


def complete(endpoint: Endpoint, key: str, seconds: float, instructions: str, request: str) -> str:
    """The model's text. Every failure is a `ReviewerError` that names its cause and never the key."""
    key = key.strip()
    if endpoint.key_variable and not (key and key.isascii() and key.isprintable()):
        raise ReviewerError(f"the variable {endpoint.key_variable} holds no usable key", permanent=True)
    anthropic = endpoint.protocol == "anthropic"
    route, headers, body = (_anthropic_request if anthropic else _openai_request)(key, instructions, request)
    status, payload = _post(endpoint.url, route, headers, {"model": endpoint.model, **body}, seconds)
    text = payload.decode("utf-8", "replace")
    if key:
        text = text.replace(key, MASK)
    if status != 200:
        raise _refusal(status, text)
    try:
        return (_anthropic_text if anthropic else _openai_text)(json.loads(text))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ReviewerError(f"its answer did not follow the {endpoint.protocol} protocol") from None


# Neither request sets a temperature, which reasoning models refuse.
def _openai_request(key: str, instructions: str, request: str) -> tuple[str, dict[str, str], dict[str, object]]:
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": request}]
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return "/chat/completions", headers, {"messages": messages, "max_completion_tokens": _MAX_TOKENS}


def _anthropic_request(key: str, instructions: str, request: str) -> tuple[str, dict[str, str], dict[str, object]]:
    headers = {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}
    messages = [{"role": "user", "content": request}]
    return "/v1/messages", headers, {"system": instructions, "messages": messages, "max_tokens": _MAX_TOKENS}


def _openai_text(response: Any) -> str:
    choice = response["choices"][0]
    if choice.get("finish_reason") in ("length", "content_filter"):
        raise ReviewerError("its answer was cut short")
    return str(choice["message"]["content"])


def _anthropic_text(response: Any) -> str:
    if response.get("stop_reason") in ("max_tokens", "refusal"):
        raise ReviewerError("its answer was cut short")
    return "".join(block["text"] for block in response["content"] if block["type"] == "text")


def _path(base: str, route: str) -> str:
    """The policy may give the base address, with or without `/v1`, or the whole route."""
    base = base.rstrip("/")
    if base.endswith(route.removeprefix("/v1")):
        return base
    if route.startswith("/v1"):
        return base.removesuffix("/v1") + route
    return (base or "/v1") + route


def _post(url: str, route: str, headers: dict[str, str], body: dict[str, object], seconds: float) -> tuple[int, bytes]:
    parts = urlsplit(url)
    target = _path(parts.path, route) + (f"?{parts.query}" if parts.query else "")
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    headers = {"Content-Type": "application/json", "User-Agent": "autopolicy", **headers}
    try:
        with closing(kind(parts.netloc, timeout=seconds)) as connection:
            connection.connect()
            # A socket's timeout starts afresh with each byte, so it would never end a reply that drips.
            watchdog = threading.Timer(seconds, _hang_up, [connection.sock])
            watchdog.daemon = True
            watchdog.start()
            try:
                connection.request("POST", target, json.dumps(body).encode(), headers)
                with connection.getresponse() as response:
                    return response.status, response.read(_MAX_RESPONSE_BYTES)
            finally:
                watchdog.cancel()
    except ssl.SSLCertVerificationError as error:
        raise ReviewerError(f"{parts.hostname} has a bad certificate: {error.verify_message}", permanent=True) from None
    except (OSError, UnicodeError, http.client.HTTPException) as error:
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise ReviewerError(f"the request to {parts.hostname} failed: {cause}") from None


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _refusal(status: int, text: str) -> ReviewerError:
    if 300 <= status < 400:
        return ReviewerError(f"it redirects (HTTP {status}); put the final address in the policy", permanent=True)
    meaning = {401: "it refused the key", 403: "it refused the key", 404: "it knows no such model or route"}
    cause = f"{meaning.get(status, 'it answered with an error')} (HTTP {status})"
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        # What a service says of a bad key often quotes a part of it.
        if status != 401:
            cause += ": " + json.loads(text)["error"]["message"]
    out_of_credit = "insufficient_quota" in text
    return ReviewerError(cause, permanent=out_of_credit or (status < 500 and status not in _PASSING_STATUSES))
