"""The small versioned records that policy files bring with them: validated forms and pins."""

import contextlib
import os
from typing import Any

from autopolicy.rules.policy.source import Document, PolicyError

_RECORD_VERSION = 1
_CACHE_ENTRIES = 64


def digest(content: bytes) -> str:
    import hashlib  # Here and below: a user with no policy file pays for no import.

    return hashlib.sha256(content).hexdigest()


def validated(content: bytes, cache_folder: str, *, store: bool = True) -> Document:
    """The document that `content` holds. Only bytes that are new to the cache are parsed and validated."""
    # What is valid changes with the installation, whose schema file then has another place or time.
    schema_file = os.path.join(os.path.dirname(__file__), "schema.py")
    installation = ascii((schema_file, os.stat(schema_file).st_mtime_ns)).encode()
    path = f"{cache_folder}/{digest(installation + content)}.json"
    record = _load(path)
    if record.get("version") != _RECORD_VERSION or not ("document" in record or "problem" in record):
        from autopolicy.rules.policy import schema

        try:
            record = {"document": schema.validate(content)}
        except PolicyError as error:
            record = {"problem": str(error)}
        if store:
            with contextlib.suppress(OSError):  # With a read-only home, each process validates for itself.
                _store(path, record)
                _prune(cache_folder)
    if "problem" in record:
        raise PolicyError(record["problem"])
    document: Document = record["document"]
    return document


def pin_path(config_folder: str, policy_file: str) -> str:
    return f"{config_folder}/trusted/{digest(os.fsencode(policy_file))}.json"


def is_pinned(path: str, content: bytes) -> bool:
    return _load_pin(path).get("sha256") == digest(content)


def write_pin(path: str, policy_file: str, content: bytes) -> None:
    _load_pin(path)
    _store(path, {"file": policy_file, "sha256": digest(content)})


def remove_pin(path: str) -> bool:
    _load_pin(path)
    try:
        os.remove(path)
    except FileNotFoundError:
        return False
    return True


def _load_pin(path: str) -> dict[str, Any]:
    record = _load(path)
    if record.get("version", _RECORD_VERSION) != _RECORD_VERSION:
        raise PolicyError(f"its pin, {path}, was written by a newer autopolicy. Upgrade, or delete the pin.")
    return record


def _load(path: str) -> dict[str, Any]:
    """Empty if the record is absent or damaged."""
    import json

    try:
        with open(path, "rb") as file:
            record = json.load(file)
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def _store(path: str, record: dict[str, Any]) -> None:
    import json
    import tempfile

    folder = os.path.dirname(path)
    for private in (os.path.dirname(folder), folder):  # `makedirs` gives the mode to the last folder only.
        os.makedirs(private, 0o700, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=folder, suffix=".tmp")
    try:
        with open(descriptor, "w", encoding="ascii") as file:
            json.dump({"version": _RECORD_VERSION, **record}, file)
        os.replace(draft, path)
    except OSError:
        os.remove(draft)
        raise


def _prune(folder: str) -> None:
    newest_first = sorted(os.scandir(folder), key=lambda entry: -entry.stat().st_mtime_ns)
    for entry in newest_first[_CACHE_ENTRIES:]:
        os.remove(entry)
