import sqlite3
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopolicy.effects import holes
from autopolicy.effects.sql import only_reads


@pytest.mark.parametrize(
    "text",
    [
        "",
        "SELECT updated_at, count(*), replace(a, 'x', 'y') FROM t WHERE b IN (1, 2) GROUP BY 1;",
        "select 'it''s; DROP TABLE t' -- ; delete\n",
        "/* update */ WITH RECURSIVE n(i) AS (VALUES (1)) SELECT row_number() OVER (ORDER BY i) FROM n",
        "BEGIN; SELECT pg_size_pretty(pg_database_size('a')); ROLLBACK",
        "EXPLAIN DELETE FROM t",
        "EXPLAIN (ANALYZE, BUFFERS) SELECT 1",
        "SET search_path TO app; SHOW CREATE TABLE t",
        "PRAGMA table_info(t); PRAGMA journal_mode",
    ],
)
def test_a_query_only_reads(text):
    assert only_reads(text)


@pytest.mark.parametrize(
    "text",
    [
        "SELECT 1; DROP TABLE t",
        "WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone",
        "SELECT * INTO copy FROM t",
        "SELECT * FROM t INTO OUTFILE '/tmp/a'",
        "SELECT pg_terminate_backend(1)",
        "SELECT setval('s', 1)",
        'SELECT "wipe"()',
        "SELECT app.count(1)",
        "EXPLAIN ANALYZE DELETE FROM t",
        "SET GLOBAL read_only = 1",
        "PRAGMA user_version = 2",
        "PRAGMA journal_mode(off)",
        "BEGIN DROP TABLE t END",
        "SELECT 'unclosed",
        f"SELECT '{holes.UNKNOWN}'",
    ],
)
def test_anything_else_is_a_change(text):
    assert not only_reads(text)


@pytest.mark.parametrize(
    ("text", "reads_in", "writes_in"),
    [
        (r"SELECT 'a\'; DROP TABLE t; -- '", "mysql", "postgres"),
        ("SELECT 1 /*! ; DROP TABLE t */", "postgres", "mysql"),
        ("SELECT 1 # 2; DROP TABLE t", "mysql", "postgres"),
        ("SELECT 1 --1; DROP TABLE t", "sqlite", "mysql"),
        ("SELECT $a$; DROP TABLE t; $a$", "postgres", "mysql"),
    ],
)
def test_dialects_differ_on_what_is_text(text, reads_in, writes_in):
    assert only_reads(text, reads_in)
    assert not only_reads(text, writes_in)
    assert not only_reads(text)


PIECES = ["SELECT 1", "SELECT ", "DELETE FROM t", ";", "'", '"', "`", "[", "]", "--", "/*", "*/", "\n", "\\", " "]


@given(st.lists(st.sampled_from(PIECES), max_size=6), st.lists(st.sampled_from(PIECES), max_size=3))
def test_what_passes_changes_nothing_in_sqlite(before, after):
    text = "".join(["SELECT 1 ", *before, ";DELETE FROM t;", *after])
    database = sqlite3.connect(":memory:")
    database.executescript("CREATE TABLE t (a); INSERT INTO t VALUES (1)")
    with suppress(sqlite3.Error):
        database.executescript(text)
    rows = database.execute("SELECT a FROM t").fetchall()
    database.close()
    assert rows or not only_reads(text, "sqlite")
