"""What the human said in the root session: the only thing that can give permission."""

from __future__ import annotations

from collections.abc import Iterable

from autopolicy.review import redact
from autopolicy.session.store import Database, digest, storable

KEPT_MESSAGES = 8
_MAX_MESSAGE = 12_000
_MAX_REDACTED = 200_000  # at each end of a message: far more than is kept, so that no secret there is cut in two
_MAX_TOTAL = 24_000

Message = tuple[bytes | None, str | None]  # as stored: the id's digest, and the redacted text


def prepared(messages: Iterable[tuple[str | None, str]]) -> list[Message]:
    """Redaction can be slow, so it happens before the transaction, and only for the messages that will be kept."""
    given = [(id, text) for id, text in messages if text.strip()]
    first_kept = len(given) - KEPT_MESSAGES
    return [
        (None if id is None else digest(id), _shown(text) if index >= first_kept else None)
        for index, (id, text) in enumerate(given)
    ]


def _shown(text: str) -> str:
    """A very long message is a paste, and the request stands before or after it."""
    unread = max(len(text) - 2 * _MAX_REDACTED, 0)
    pieces = (text[:_MAX_REDACTED], text[-_MAX_REDACTED:]) if unread else (text,)
    text = storable("".join(map(redact, pieces)))
    if len(text) <= _MAX_MESSAGE and not unread:
        return text
    half = min(_MAX_MESSAGE, len(text)) // 2
    return f"{text[:half]}\n[{len(text) - 2 * half + unread:,} characters left out]\n{text[-half:]}"


def add(database: Database, session: bytes, messages: list[Message]) -> None:
    """An old message keeps its id when it loses its text, so that reading a transcript again cannot revive it."""
    database.executemany(
        "INSERT OR IGNORE INTO messages (session, id, text) VALUES (?, ?, ?)", [(session, *each) for each in messages]
    )
    database.execute(
        "UPDATE messages SET text = NULL WHERE number IN (SELECT number FROM messages "
        "WHERE session = ? AND text IS NOT NULL ORDER BY number DESC LIMIT -1 OFFSET ?)",
        (session, KEPT_MESSAGES),
    )
    database.execute("DELETE FROM messages WHERE session = ? AND id IS NULL AND text IS NULL", [session])


def withdraw_all(database: Database, session: bytes) -> None:
    """A later message was lost, and it may have taken back any of these."""
    database.execute("UPDATE messages SET text = NULL WHERE session = ?", [session])


def recent(database: Database, session: bytes) -> list[str]:
    """Oldest first, with no gap: leaving out a newer message could hide that a permission was withdrawn."""
    query = "SELECT text FROM messages WHERE session = ? AND text IS NOT NULL ORDER BY number DESC"
    texts: list[str] = []
    for (text,) in database.execute(query, [session]).fetchall():
        if sum(map(len, texts)) + len(text) > _MAX_TOTAL:
            break
        texts.append(text)
    return texts[::-1]
