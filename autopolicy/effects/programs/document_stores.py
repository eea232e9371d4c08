"""The shells of Redis and MongoDB."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import holes, launch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.process import Process
from autopolicy.effects.programs import databases, remotes

_REDIS_READS = frozenset(
    "bitcount bitpos command dbsize dump echo exists expiretime geodist geopos geosearch get getbit getrange "
    "hexists hget hgetall hkeys hlen hmget hrandfield hscan hstrlen hvals info keys lastsave lindex llen lpos "
    "lrange mget monitor object pfcount ping psubscribe pttl pubsub quit randomkey role scan scard sdiff "
    "select sinter sismember smembers srandmember sscan strlen subscribe sunion time ttl type xinfo xlen "
    "xpending xrange xread xrevrange zcard zcount zrange zrangebyscore zrank zrevrange zrevrangebyscore "
    "zrevrank zscan zscore json.get json.type ft.search ft.info ft._list".split()
)
_REDIS_GROUPS = ("client", "cluster", "config", "memory", "slowlog", "latency", "module", "acl")
_REDIS_GROUP_READS = ("list", "info", "get", "nodes", "slots", "usage", "stats", "doctor", "len", "latest", "whoami")
_MONGO_READS = frozenset(
    "aggregate count countDocuments distinct estimatedDocumentCount explain find findOne forEach "
    "getCollection getCollectionInfos getCollectionNames getDBNames getIndexes getMongo getName getSiblingDB "
    "hello hint isMaster limit listCollections log map pretty print printjson projection serverStatus skip "
    "sort stats status stringify toArray version currentOp Date ISODate ObjectId NumberLong UUID function".split()
)
_MONGO_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")
_MONGO_REPORT = re.compile(
    r"""(?:run|admin)Command\(\s*\{?\s*["']?(?:ping|hello|listDatabases|serverStatus|dbStats)\b"""
)


def redis(process: Process, arguments: Arguments) -> str:
    lines = [line.split() for line in process.trace.sources.reveal(process.stdin).splitlines()]
    commands = [arguments.operands] if arguments.operands else [words for words in lines if words]
    if any(re.fullmatch(r"(?i)config get (?:.*(?:pass|auth).*|\*)", " ".join(words)) for words in commands):
        return remotes.secret(process, arguments)
    is_visible = bool(arguments.operands) or holes.is_plain(" ".join(word for words in lines for word in words))
    return databases.conclude(process, arguments, is_visible and all(map(_redis_only_reads, commands)))


def _redis_only_reads(words: Sequence[str]) -> bool:
    name, action = words[0].lower(), "".join(words[1:2]).lower()
    return name in _REDIS_READS or (name in _REDIS_GROUPS and action in _REDIS_GROUP_READS)


def mongo(process: Process, arguments: Arguments) -> str:
    paths = [*arguments.values("-f", "--file"), *(word for word in arguments.operands if word.endswith("js"))]
    texts = databases.scripts(process, arguments.values("--eval"), paths)
    for text in texts:
        if "require" in text:  # mongosh is Node, with all of its modules.
            launch.run_code(process.perhaps(), "javascript", text)
    return databases.conclude(process, arguments, all(map(mongo_only_reads, texts)))


def mongo_only_reads(text: str) -> bool:
    """Whether JavaScript calls nothing but known queries, each by its own plain name."""
    code = _MONGO_STRING.sub("0", _MONGO_REPORT.sub("stats(", text))
    # A comment, a pattern or a template could hide where a string ends. A method handed on or renamed is called unseen.
    if (
        not holes.is_plain(text)
        or re.search(r"\$out\b|\$merge\b", text)
        or re.search(r"[/`\\]|[\])]\s*\(|=(?!>)", code)
    ):
        return False
    if re.search(r"\b(?:drop|delete|remove|insert|update|replace|rename|shutdown)(?:[A-Z]\w*)?\b(?!\s*:)", code):
        return False
    return _MONGO_READS.issuperset(re.findall(r"(?<![\w$])([\w$]++)[\s?.]*+\(", code))
