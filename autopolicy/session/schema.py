"""The store's tables. Its version is the number of migrations applied: to change it, append one and edit none.

Times are seconds since the epoch. Ids that come from a host or an agent are kept as digests, and text is redacted.
"""

from typing import TypeAlias

Migrations: TypeAlias = tuple[tuple[str, ...], ...]

MIGRATIONS: Migrations = (
    (
        """CREATE TABLE sessions (
            key BLOB PRIMARY KEY, workspace BLOB NOT NULL, started_ns INTEGER NOT NULL, touched REAL NOT NULL,
            failures INTEGER NOT NULL DEFAULT 0, denials INTEGER NOT NULL DEFAULT 0
        ) WITHOUT ROWID""",
        """CREATE TABLE messages (
            number INTEGER PRIMARY KEY, session BLOB NOT NULL REFERENCES sessions ON DELETE CASCADE,
            id BLOB, text TEXT, UNIQUE (session, id)
        )""",
        # A number is never used again, so a review that outlives its call cannot take another call's row for its own.
        """CREATE TABLE calls (
            number INTEGER PRIMARY KEY AUTOINCREMENT, session BLOB NOT NULL REFERENCES sessions ON DELETE CASCADE,
            id BLOB, action BLOB NOT NULL, escalation BLOB, opened REAL NOT NULL,
            verdict INTEGER NOT NULL, rule TEXT NOT NULL, reason TEXT NOT NULL,
            permit TEXT, recalled INTEGER NOT NULL DEFAULT 0, footprint TEXT
        )""",
        "CREATE INDEX calls_by_action ON calls (session, action)",
        "CREATE INDEX calls_by_id ON calls (session, id)",
        """CREATE TABLE approvals (
            code TEXT PRIMARY KEY, session BLOB NOT NULL REFERENCES sessions ON DELETE CASCADE,
            call BLOB NOT NULL, permit TEXT NOT NULL, expires REAL NOT NULL, shown TEXT NOT NULL
        )""",
        """CREATE TABLE recoveries (
            session BLOB NOT NULL REFERENCES sessions ON DELETE CASCADE, agent BLOB NOT NULL,
            PRIMARY KEY (session, agent)
        ) WITHOUT ROWID""",
        """CREATE TABLE files (
            number INTEGER PRIMARY KEY, session BLOB NOT NULL REFERENCES sessions ON DELETE CASCADE,
            path BLOB NOT NULL, identity TEXT NOT NULL, folder INTEGER NOT NULL, made INTEGER NOT NULL,
            UNIQUE (session, path)
        )""",
        """CREATE TABLE log (
            number INTEGER PRIMARY KEY, time REAL NOT NULL, host TEXT NOT NULL, session TEXT NOT NULL,
            subagent TEXT NOT NULL, workspace TEXT NOT NULL, tool TEXT NOT NULL, call TEXT NOT NULL,
            verdict TEXT NOT NULL, rule TEXT NOT NULL, reason TEXT NOT NULL, review TEXT NOT NULL,
            micros INTEGER NOT NULL
        )""",
    ),
    (
        "ALTER TABLE sessions ADD COLUMN host TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE sessions ADD COLUMN name TEXT NOT NULL DEFAULT ''",
    ),
    ("ALTER TABLE log ADD COLUMN program TEXT NOT NULL DEFAULT ''",),
)
