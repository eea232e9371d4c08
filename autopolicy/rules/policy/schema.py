"""The format of a policy file. This module is slow to import, and is needed only when a file's bytes are new."""

import difflib
import ipaddress
import json
import re
import shlex
import tomllib
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    computed_field,
    field_validator,
    model_validator,
)

from autopolicy.effects.catalog import Catalog, check_entry
from autopolicy.effects.catalog.entry import names_in
from autopolicy.rules.policy.rule import SUBJECTS
from autopolicy.rules.policy.source import FORMAT_VERSION, PolicyError

_MOST_PROBLEMS = 3
_SHELL_OPERATORS = {"|", "||", "&", "&&", ";", ">", ">>", "<"}
_FIXES = {
    "missing": "it is missing. Add it.",
    "too_short": "it is empty. Give a value, or remove the key.",
    "string_too_short": "it is empty. Give a value, or remove the key.",
    "string_type": "it must be text. Put it in quotes.",
    "model_type": "it must be a table. Write it under a [header], with one key a line.",
    "dict_type": "it must be a table. Write it under a [header], with one key a line.",
}


def _line(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty. Give a value, or remove the key.")
    if not text.isprintable():
        raise ValueError(f"{text!r} holds a control or invisible character. Remove it, and write paths with `/`.")
    return text.strip()


def _command(text: str) -> str:
    try:
        words = shlex.split(text)
    except ValueError:
        raise ValueError(f"`{text}` has an unclosed quote or a last backslash. Close or remove it.") from None
    if _SHELL_OPERATORS.intersection(text.split()).intersection(words):
        raise ValueError(f"`{text}` is more than one program. Write a rule for each program, and for each path.")
    if not re.fullmatch(r"[^=(]*[^=(/]", words[0]):
        raise ValueError(f"`{text}` does not start with a program's name. Write it like `git push`.")
    if text.endswith(":*") and len(words) == 1:
        raise ValueError(f"`{text}` names no program. For any arguments, write `{text[:-2]} *`.")
    return text


def _path(text: str) -> str:
    if re.match(r"~[^/\\]|\$[{A-Za-z]|%\w+%", text):
        raise ValueError(f"`{text}` starts with a variable or a user's name. Start it with `~/`, or write it in full.")
    return text.replace("\\", "/")


def _path_pattern(text: str) -> str:
    if text.startswith("!") or re.search(r"\{[^}]*,[^}]*\}", text):
        raise ValueError(f"`{text}` uses `!` or braces, which patterns lack. List each path that the rule is for.")
    return text


def _host(text: str) -> str:
    host = text.lower().rstrip(".")
    if _address(host.strip("[]")):
        return host.strip("[]")
    if not re.fullmatch(r"[\w*?\[\].-]+", host) or host.startswith("."):
        raise ValueError(f"`{text}` is no host name. Write it like `*.example.com`, with no scheme, port or path.")
    return host


def is_loopback(host: str) -> bool:
    return host == "localhost" or ((address := _address(host)) is not None and address.is_loopback)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


T = TypeVar("T")
Line = Annotated[str, AfterValidator(_line)]
Path = Annotated[Line, AfterValidator(_path)]
OneOrMore = Annotated[
    list[T], Field(min_length=1), BeforeValidator(lambda value: value if isinstance(value, list) else [value])
]


class Table(BaseModel):
    model_config = ConfigDict(strict=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: object) -> object:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"{key!r} is not a key here. {cls._advice(key)}")
        return table

    @classmethod
    def _advice(cls, key: str) -> str:
        if close := difflib.get_close_matches(key.lower(), cls.model_fields, n=1, cutoff=0.7):
            return f"Did you mean {close[0]!r}?"
        if key in Document.model_fields:
            return "Move it above the first [header]."
        return f"Use one of: {', '.join(cls.model_fields)}."


class Rule(Table):
    command: OneOrMore[Annotated[Line, AfterValidator(_command)]] | None = None
    path: OneOrMore[Annotated[Path, AfterValidator(_path_pattern)]] | None = None
    access: OneOrMore[Literal["read", "write", "delete"]] | None = None
    host: OneOrMore[Annotated[Line, AfterValidator(_host)]] | None = None
    tool: OneOrMore[Line] | None = None
    verdict: Literal["allow", "review", "ask", "deny"]
    name: Annotated[Line, Field(max_length=60)] | None = None
    message: Annotated[str, Field(max_length=500)] | None = None
    matches: OneOrMore[str] | None = None
    misses: OneOrMore[str] | None = None

    @field_validator("message")
    @classmethod
    def _one_line(cls, message: str) -> str | None:
        return " ".join("".join(part for part in message if part.isprintable() or part.isspace()).split()) or None

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        given = [key for key in SUBJECTS if getattr(self, key)]
        if not given:
            raise ValueError(f"it matches nothing. Add one of: {', '.join(SUBJECTS)}.")
        if len(given) > 1:
            raise ValueError(f"it has both {given[0]} and {given[1]}. Write a rule for each.")
        if self.access and not self.path:
            raise ValueError("access goes with a path only. Remove it.")
        if self.verdict == "allow" and any(re.search(r"[*?]", words[0]) for words in self.words or ()):
            raise ValueError("an allow rule's program cannot hold a wildcard. List the programs by name.")
        return self

    @computed_field  # type: ignore[prop-decorator]
    @property
    def words(self) -> list[list[str]] | None:
        return [shlex.split(text) for text in self.command] if self.command else None


class Reviewer(Table):
    protocol: Literal["openai", "anthropic"]
    url: Line
    model: Line
    key_variable: str | None = None
    timeout_seconds: Annotated[float, Field(gt=0, le=120)] | None = None

    # No message here repeats the value, which may be a key pasted in the wrong place.
    @field_validator("url")
    @classmethod
    def _private_channel(cls, url: str) -> str:
        try:
            parts = urlsplit(url)
            host, _ = parts.hostname, parts.port
        except ValueError:
            host = None
        if not host or "\\" in url or " " in url:
            raise ValueError("it is not a URL. Write it like https://api.example.com/v1.")
        if "@" in parts.netloc:
            raise ValueError("it holds a credential. Put the key in the variable that key_variable names.")
        if parts.scheme != "https" and not (parts.scheme == "http" and is_loopback(host)):
            raise ValueError("only a loopback address may go without TLS. Start it with https://.")
        return url

    @field_validator("key_variable")
    @classmethod
    def _variable_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError("it is not a variable's name. Write a name like OPENAI_API_KEY, and never the key.")
        return name


class Guidance(Table):
    nudge_interrupts: Literal["auto", "always", "never"] | None = None
    max_sleep_seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    encoding_denials: bool | None = None
    encoding_hints: bool | None = None
    windows_skills: bool | None = None


class Undo(Table):
    max_copy_megabytes: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    max_total_megabytes: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    max_age_days: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None


class Document(Table):
    version: int = FORMAT_VERSION
    roots: Annotated[list[Path], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)] = []
    rules: list[Rule] = []
    programs: dict[Line, dict[str, JsonValue]] = {}
    reviewer: Reviewer | None = None
    guidance: Guidance | None = None
    undo: Undo | None = None

    @field_validator("programs")
    @classmethod
    def _sound_entries(cls, programs: dict[str, dict[str, JsonValue]]) -> dict[str, dict[str, JsonValue]]:
        for header, table in programs.items():
            try:
                check_entry(header, table)
            except ValueError as error:
                raise ValueError(f"{header!r}: {str(error).rstrip('.')}.") from None
            if known := next(filter(None, map(_built_in_part, names_in(header))), None):
                raise ValueError(
                    f"{header!r}: autopolicy knows `{known}` itself, and you can describe only programs and "
                    "subcommands that it does not. To change a verdict, write a [[rules]] table instead."
                )
        return programs


def _built_in_part(name: str) -> str | None:
    """The start of `name` that the catalog describes in full. An entry for `rm a` would hide what `rm` does."""
    catalog = Catalog()
    program, *subcommands = name.split()
    known = catalog.program_name(program)
    while known and (entry := catalog.entry(known)):
        has_subcommands = (
            entry.commands or entry.other_commands in ("unknown", "verbs") or catalog.has_tables_below(known)
        )
        if not subcommands or not has_subcommands:
            return known
        word = subcommands.pop(0)
        known = f"{known} {word}"
        if word in entry.commands:
            return known
    return None


def validate(content: bytes) -> dict[str, Any]:
    """The file as plain data, or a `PolicyError`."""
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise PolicyError("it is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise PolicyError(f"it is not valid TOML: {error}. Correct that line.") from None
    version = table.get("version", FORMAT_VERSION)
    if type(version) is int and version > FORMAT_VERSION:
        raise PolicyError(f"version: {version} is newer than this autopolicy reads. Upgrade autopolicy.")
    if version != FORMAT_VERSION:
        raise PolicyError(f"version: {json.dumps(version, default=str)} is no version. Write version = 1.")
    try:
        return Document.model_validate(table).model_dump(mode="json", exclude_none=True)
    except ValidationError as error:
        raise PolicyError(" ".join(map(_describe, error.errors()[:_MOST_PROBLEMS]))) from None


def _describe(error: Mapping[str, Any]) -> str:
    location = error["loc"]
    if location == ("rules",):
        return "rules: it must be a list of tables. Start each rule with [[rules]], in double brackets."
    key = ".".join(part for part in location if isinstance(part, str))
    if location[:1] == ("rules",):
        key = ", ".join(filter(None, [f"rule {location[1] + 1}", key.partition(".")[2]]))
    if error["type"] == "value_error":
        fix = str(error["ctx"]["error"])
    else:
        fix = _FIXES.get(error["type"]) or re.sub(r"^\w+ should", "it must", error["msg"]) + "."
    return f"{key}: {fix}" if key else fix
