"""A call as the reviewer, the log and `autopolicy approve` may see it: no secrets, no file bodies, bounded in size."""

from __future__ import annotations

import json
import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from autopolicy.call import Patch, Shell, ThirdParty, ToolCall, WriteFile
from autopolicy.effects.model import Act, Connect, Delete, Effect, Read, Write
from autopolicy.review.redaction import masked, secret_spans
from autopolicy.review.secret_names import Secrecy, is_secret, secrecy_of
from autopolicy.review.secret_rules import MASK, Span

_Item = TypeVar("_Item")

MAX_FIELD = 16_000
_LOOKAHEAD = 8_192  # A secret that starts before a cut is recognised by what follows the cut.
_MAX_KNOWN_SECRETS = 200
_FRAGMENT = 8  # characters
_MAX_DEPTH = 32
_MAX_VALUES = 2_000
_BODY_FIELDS = r"(?:file)?contents?|filetext|newsource|(?:new|old)(?:string|str|text)|patch(?:text)?|diff"


def size_of(body: str) -> str:
    return f"[{len(body):,} characters]"


class CallView:
    """A secret that is recognised anywhere in the call is also masked where it recurs with nothing to mark it."""

    def __init__(self, call: ToolCall) -> None:
        self._call = call
        self._known: dict[str, None] = {}
        self._values_left = _MAX_VALUES
        self.is_cut = False
        raw = {name: text for name, text in self._raw_fields() if text}
        spans = {name: self._learn(text) for name, text in raw.items()}
        self.fields = {name: self._shown(text, spans[name]) for name, text in raw.items()}

    @property
    def summary(self) -> str:
        """The action alone, for a line of the log."""
        context = ("tool", "subagent", "cwd", "shell", "leave_sandbox_for", "justification")
        return " ".join(text for name, text in self.fields.items() if name not in context)

    def clean(self, text: str) -> str:
        """Redact text about this call. Its effects hold expanded values, so the environment's secrets count too."""
        whole = _recurrences(text, [*self._known, *self._environment_secrets])
        return masked(text, [*secret_spans(text), *whole, *self._fragments_in(text)])

    def hides_a_target(self, effects: Sequence[Effect]) -> bool:
        """Whether masking took away a path, a host, or a part of the command that does something."""
        if any(self.clean(target) != target for target in {each for effect in effects for each in _targets(effect)}):
            return True
        action = self._call.action
        if not isinstance(action, Shell) or MASK not in self.fields.get("command", ""):
            return False
        from autopolicy.review.bash_text import word_starts

        # A secret lies within one word. If a word or an effect starts inside a mask, that hides part of the command.
        words = word_starts(action.command) if action.dialect == "bash" else []
        starts = sorted({*words, *(effect.origin.start for effect in effects)})
        return any(
            bisect_right(starts, start) < bisect_left(starts, end) for start, end in secret_spans(action.command)
        )

    def _raw_fields(self) -> Iterator[tuple[str, str]]:
        call, action = self._call, self._call.action
        yield "tool", call.tool or type(action).__name__
        yield "subagent", call.subagent or ""
        yield "cwd", os.fspath(call.cwd or "")
        if isinstance(action, Shell):
            yield "shell", action.dialect
            yield "command", _without_file_bodies(action)
        elif isinstance(action, WriteFile):
            yield "path", action.path
            yield "content", size_of(action.content)
        elif isinstance(action, Patch):
            yield "patch", size_of("".join(action.payloads))
        elif isinstance(action, ThirdParty):
            yield "name", action.name
            yield "arguments", json.dumps(self._argument("", action.arguments, 0), ensure_ascii=False)
        else:
            yield from ((name, value or "") for name, value in action._asdict().items())
        if call.escalation is not None:
            yield "leave_sandbox_for", call.escalation.mode
            yield "justification", call.escalation.justification

    def _argument(self, name: str, value: object, depth: int) -> object:
        self._values_left -= 1
        if depth > _MAX_DEPTH or self._values_left < 0:
            self.is_cut = True
            return "…"
        if isinstance(value, Mapping):
            sure = secrecy_of(name) is Secrecy.SURE  # Then all that it holds is secret.
            return {
                self._text(str(key)): self._argument(name if sure else str(key)[-80:], item, depth + 1)
                for key, item in self._some(value.items())
            }
        if isinstance(value, list | tuple):
            return [self._argument(name, item, depth + 1) for item in self._some(value)]
        if value is None or isinstance(value, bool):
            return value
        text = str(value)
        if re.fullmatch(_BODY_FIELDS, name.lower().replace("_", "")) or text.lstrip().startswith("*** Begin Patch"):
            return size_of(text)
        if is_secret(text[:128], secrecy_of(name)):
            self._remember(text)
            return MASK
        return value if isinstance(value, int | float) else self._text(text)

    def _some(self, items: Iterable[_Item]) -> Iterator[_Item]:
        for item in items:
            yield item
            if self._values_left < 0:
                return

    def _text(self, text: str) -> str:
        return self._shown(text, self._learn(text))

    def _learn(self, text: str) -> list[Span]:
        spans = secret_spans(text[: MAX_FIELD + _LOOKAHEAD])
        for start, end in spans:
            self._remember(text[start:end])
        return spans

    def _remember(self, secret: str) -> None:
        if _is_distinctive(secret) and len(self._known) < _MAX_KNOWN_SECRETS:
            self._known[secret] = None

    def _shown(self, text: str, spans: list[Span]) -> str:
        if self._known:
            spans = [*spans, *_recurrences(text[: MAX_FIELD + _LOOKAHEAD], self._known)]
        if len(text) <= MAX_FIELD:
            return masked(text, spans)
        self.is_cut = True
        kept = masked(text[:MAX_FIELD], [span for span in spans if span[0] < MAX_FIELD])
        return f"{kept}… {size_of(text)}"

    def _fragments_in(self, text: str) -> list[Span]:
        """An effect may hold only a part of a secret: one that was split at a slash, or shortened."""
        fragments = self._fragments
        starts = range(len(text) - _FRAGMENT + 1) if fragments else ()
        return [(start, start + _FRAGMENT) for start in starts if text[start : start + _FRAGMENT] in fragments]

    @cached_property
    def _fragments(self) -> set[str]:
        spellings = (spelling for secret in self._known for spelling in (secret, secret.lower()))
        return {text[start : start + _FRAGMENT] for text in spellings for start in range(len(text) - _FRAGMENT + 1)}

    @cached_property
    def _environment_secrets(self) -> list[str]:
        environment = os.environ if self._call.env is None else self._call.env
        named = (environment[name] for name in environment if secrecy_of(name) is Secrecy.SURE)
        return [value for value in named if _is_distinctive(value) and is_secret(value)]


def _is_distinctive(secret: str) -> bool:
    """With `POSTGRES_PASSWORD=postgres`, masking each `postgres` would hide the command and give the password away."""
    return len(secret) >= (12 if secret.isalpha() and secret.islower() else 6) and secret != MASK


def _recurrences(text: str, secrets: Iterable[str]) -> Iterator[Span]:
    for secret in secrets:
        end = 0
        while (start := text.find(secret, end)) >= 0:
            yield start, (end := start + len(secret))


def _without_file_bodies(shell: Shell) -> str:
    command = shell.command
    if shell.dialect != "bash" or "<<" not in command:
        return command
    from autopolicy.review.bash_text import file_bodies

    pieces, position = [], 0
    for start, end in file_bodies(command):
        pieces += [command[position:start], size_of(command[start:end]), "\n"]
        position = end
    return "".join(pieces) + command[position:]


def _targets(effect: Effect) -> tuple[str, ...]:
    if isinstance(effect, Delete):
        return effect.path, effect.moved_to or ""
    if isinstance(effect, Read | Write):
        return (effect.path,)
    if isinstance(effect, Connect):
        return (effect.host,)
    return (effect.target,) if isinstance(effect, Act) else ()
