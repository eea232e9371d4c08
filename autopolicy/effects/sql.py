"""Whether SQL only reads.

It does if every statement starts as a query does, holds no keyword that writes, and calls only functions that are known
to change nothing. Databases disagree on where strings and comments end, so text is read as its own dialect reads it,
and text of no known dialect must pass as each of them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, TypeAlias

from autopolicy.effects import holes

Dialect: TypeAlias = Literal["postgres", "mysql", "sqlite", "mssql"]
DIALECTS: tuple[Dialect, ...] = ("postgres", "mysql", "sqlite", "mssql")

_PLAIN_STRING = r"'(?:[^']|'')*+'"
_ESCAPED_STRING = r"'(?:[^'\\]|\\.|'')*+'"
_BLOCK_COMMENT = r"/\*(?:(?!/\*|\*/).)*+\*/"  # One that nests is left unmatched, and so counts as a change.
# What is skipped, a string, and a quoted name.
_LEXICON = {
    "postgres": (
        rf"--[^\n\r]*|{_BLOCK_COMMENT}",
        rf"[eE]{_ESCAPED_STRING}|{_PLAIN_STRING}|\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$",
        r'"[^"]*"',
    ),
    "mysql": (
        rf"(?:--(?=\s|$)|#)[^\n]*|(?!/\*M?!){_BLOCK_COMMENT}",
        rf'{_ESCAPED_STRING}|"(?:[^"\\]|\\.)*+"',
        "`[^`]*`",
    ),
    "sqlite": (rf"--[^\n]*|{_BLOCK_COMMENT}", _PLAIN_STRING, r'"[^"]*"|`[^`]*`|\[[^]]*]'),
    "mssql": (rf"--[^\n\r]*|{_BLOCK_COMMENT}", _PLAIN_STRING, r'"[^"]*"|\[(?:[^]]|]])*+]'),
}
STRING, NAME, BROKEN = "''", '""', "/*"

_MAX_ALIAS_SEARCH = 1_000
_QUERIES = frozenset({"select", "with", "values", "table", "from", "summarize", "pivot", "("})
_REPORTS = frozenset({"show", "describe", "desc", "use", "help"})
_TRANSACTION_WORDS = frozenset("begin start transaction work read only commit rollback end deferred go".split())
_WRITING = frozenset(
    "insert update delete merge into drop alter create truncate grant revoke exec execute call dbcc shutdown kill "
    "backup restore reconfigure deny disable enable writetext updatetext".split()
)
_SESSION_SETTING = re.compile(
    r"search_path|statement_timeout|lock_timeout|time_?zone|time|names|nocount|enable_\w+|work_mem"
)
_READING_PRAGMA = re.compile(r"(?:table|index|foreign_key)_\w+|\w+_(?:list|check)|compile_options")
_WORKING_PRAGMAS = ("optimize", "wal_checkpoint", "incremental_vacuum")
_BEFORE_PARENTHESIS = frozenset(
    "all and any array as between by case cube distinct else except exists explain filter from group having "
    "ilike in index intersect is join lateral like limit materialized not offset on or over partition rollup "
    "row select sets some then top union using values when where with within abs age ascii avg bool_and "
    "bool_or btrim cardinality cast ceil ceiling char character chr coalesce col_description concat concat_ws "
    "convert corr count countif cume_dist database day decimal decode dense_rank encode every exp extract "
    "field find_in_set first first_value float floor format format_type from_unixtime gen_random_uuid "
    "generate_series getdate glob greatest group_concat grouping hex hour if ifnull iif initcap instr "
    "interval isnull julianday lag last last_value lcase lead least left len length ln locate log lower lpad "
    "ltrim match against max md5 median min minute mod mode month now nth_value ntile nullif numeric nvarchar "
    "nvl obj_description object_id object_name percent_rank position pow power printf quote rand random range "
    "rank repeat replace reverse right round row_number row_to_json rpad rtrim second sign split_part "
    "sqlite_version sqrt starts_with strftime strpos substr substring substring_index sum total translate "
    "trim trunc typeof ucase unixepoch unix_timestamp unnest upper user uuid varchar variance version week "
    "year".split()
)
_PURE_FAMILY = re.compile(
    r"(?:jsonb?|array|string|regexp|to|st|ts|has|current|inet|make|percentile|quote|bit|var|pragma|approx)_\w+"
    r"|(?:date|time|stddev|sha)(?:\d*|_\w+|time|diff|add|part|name|stamp\w*)|(?:char|octet)_length|\w+_to_tsquery"
    r"|pg_(?:get_\w+|\w+_size|size_pretty|typeof|is_in_recovery|backend_pid|blocking_pids|postmaster_start_time|sleep"
    r"|\w+_is_visible|encoding_to_char|current_wal_lsn|last_\w+|wal_lsn_diff)"
)


@cache
def _token_pattern(dialect: Dialect) -> re.Pattern[str]:
    skipped, string, name = _LEXICON[dialect]
    pattern = rf"(?P<skip>\s+|{skipped})|(?P<string>{string})|(?P<name>{name})|\d+|[^\W\d][\w$]*"
    opening = "['\"`\\[]" if "[^]]" in name else "['\"`]"
    return re.compile(rf"{pattern}|(?P<broken>(?:/\*|{opening}|\$\w*\$).*)|.", re.DOTALL)


def tokens(text: str, dialect: Dialect, start: int = 0) -> Iterator[tuple[str, int]]:
    """Each token in lower case, with where it starts. Strings and quoted names become STRING and NAME."""
    for match in _token_pattern(dialect).finditer(text, start):
        if match["skip"] is None:
            token = STRING if match["string"] else NAME if match["name"] else BROKEN if match["broken"] else match[0]
            yield token.lower(), match.start()


def only_reads(text: str, dialect: Dialect | None = None) -> bool:
    if not holes.is_plain(text):
        return False
    for reading in DIALECTS if dialect is None else (dialect,):
        statement: list[str] = []
        for token, _ in (*tokens(text, reading), (";", 0)):
            if token != ";":
                statement.append(token)
            elif _is_query(statement):
                statement = []
            else:
                return False
    return True


def _is_query(words: Sequence[str]) -> bool:
    if _TRANSACTION_WORDS.issuperset(words):
        return True
    first = words[0]
    if BROKEN in words or "\\" in words:
        return False
    if first == "pragma":
        is_setting = "=" in words or "(" in words or not {*words}.isdisjoint(_WORKING_PRAGMAS)
        return not is_setting or (any(map(_READING_PRAGMA.fullmatch, words[1:4])) and "=" not in words)
    if first == "explain" and {"analyze", "analyse", NAME}.isdisjoint(words[:12]):
        return True
    if first == "set":
        name = next((word for word in words[1:] if word not in ("local", "session")), "")
        if not _SESSION_SETTING.fullmatch(name) or "global" in words or "persist" in words:
            return False
    elif first not in _QUERIES and first not in _REPORTS and first != "explain":
        return False
    rest = words[2:] if first == "show" else words  # as in SHOW CREATE TABLE
    return _WRITING.isdisjoint(rest) and all(
        _is_harmless_call(words, at) for at, w in enumerate(words) if w == "(" and at
    )


def _is_harmless_call(words: Sequence[str], parenthesis: int) -> bool:
    name, before = words[parenthesis - 1], words[parenthesis - 2] if parenthesis > 1 else ""
    if name != NAME and not name.replace("$", "_").isidentifier():
        return True
    if before in ("as", "with", "recursive"):  # It is a type, or names the columns of an alias.
        return True
    if before == ")" and len(words) < _MAX_ALIAS_SEARCH and {"distinct", "top", "operator"}.isdisjoint(words):
        return True  # So does this, since only after those keywords can a call follow a parenthesis.
    if before == "." and words[parenthesis - 3] != "pg_catalog":
        return False
    return name in _BEFORE_PARENTHESIS or _PURE_FAMILY.fullmatch(name) is not None
