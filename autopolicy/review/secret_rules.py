"""Secrets that are known by their surroundings, and token shapes that detect-secrets misses.

Every pattern takes linear time: it starts at a literal or at the start of a word, and what it may scan without
matching is bounded. Patterns are compiled on first use, which most texts never cause.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from autopolicy.review.secret_names import NEEDLES, Secrecy, is_secret, secrecy_of

MASK = "[redacted]"
Span = tuple[int, int]
_DECIDING_LENGTH = 128

# Punctuation is part of a bare value, unless it ends the word or leads to the next `name=`.
_BARE = r"""(?:\[redacted\]|[^\s"'`;&|,)}\]<>\\]|\\[^"\r\n]|[;&|,)}\]<>]++(?=[^\s"'`])(?![\w.-]{1,40}=))"""
_QUOTED = r"""(?:"(?:[^"\\]|\\(?s:.))*+"|'[^']*+')"""
_VALUE = (
    r"""\\"(?P<escaped>(?:[^"\\\n]|\\\\\\"|\\[^"\n])*+)\\"|"""
    rf"""(?P<glued>(?:{_QUOTED}(?=[\w\\"'])|{_BARE}++(?=["']\w))(?:{_QUOTED}|{_BARE})++)|"""
    rf"""(?:[bfru$]|"")?(?P<quoted>{_QUOTED})|"""
    r"""`(?P<template>[^`\s\d]*+\d[^`\s]*+)`|"""
    r"""["'](?P<unclosed>[^\r\n]*+)|"""
    rf"""(?P<bare>{_BARE}++)"""
)
_NAME = r"(?<![\w.-])(?P<name>[\w.-]++)"
_ASSIGNMENT = (
    _NAME + r"""(?:\\?["']\]?)?(?P<sign>(?:: ?(?:str|string))?[ \t]{0,40}+(?:=>|[:?]=|=(?![=~])|:(?!:))[ \t]{0,40}+)"""
)
_CODE = (
    r"[A-Za-z_][A-Za-z_.]{0,80}+[(\[][^\n]{0,200}?[)\]](?!\w)|(?:self|this|process\.env|settings|config|args)\.|[{\[]\s"
)
_YAML_BLOCK = r"[|>][+-]?\r?\n( ++)([^\r\n]++(?:\r?\n\1[^\r\n]*+)*+)"
_SAME_COMMAND = r"\b[^\n;|&]{0,300}?\s"
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{2})|(?<=\\[nrt]))"


def _secret_at(text: str, position: int, secrecy: Secrecy) -> Span | None:
    """The value at `position`, if it is a secret. Its start decides, or `key=key=key=...` would take quadratic time."""
    start, end = _value_at(text, position, position + _DECIDING_LENGTH)
    return _value_at(text, position, len(text)) if is_secret(text[start:end], secrecy) else None


def _value_at(text: str, position: int, limit: int) -> Span:
    """The span of the value that starts at `position`, without its quotes. It is empty if there is none."""
    match = re.compile(_VALUE).match(text, position, limit)
    if match is None or match.lastgroup is None or _closes_a_string(text, position):
        return position, position
    start, end = match.span(match.lastgroup)
    if match.lastgroup == "glued" and text.startswith(('"""', "'''"), start) and end - start >= 6:
        return start + 3, end - 3
    return (start + 1, end - 1) if match.lastgroup == "quoted" else (start, end)


def _closes_a_string(text: str, position: int) -> bool:
    """As the last quote does in `input("Password: ")`."""
    quote, following = text[position], text[position + 1 : position + 2]
    if quote not in "\"'" or following not in " \r\n),;|&>":
        return False
    return text[max(0, position - 200) : position].rpartition("\n")[2].count(quote) % 2 == 1


def _starts_a_line(text: str, position: int) -> bool:
    return text[max(0, position - 40) : position].rstrip(" \t\ufeff")[-1:] in ("", "\n")


def _assigned(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    """`NAME=value`, `"name": "value"`, `name: value` and the like."""
    position = 0
    while match := pattern.search(text, position):
        position, sign = match.end(), match["sign"]
        secrecy = secrecy_of(match["name"][-80:])
        if secrecy is Secrecy.NONE:
            continue
        if sign == ":" and match.end("name") == match.start("sign"):
            if text[match.start() - 1 : match.start()] in ("/", ":"):  # a volume, or a part of a resource's name
                continue
            if match["name"] in ("token", "secret"):  # `npm run token:refresh`
                secrecy = Secrecy.MAYBE
        if block := re.compile(_YAML_BLOCK).match(text, position):
            yield block.span(2)
            position = block.end()
            continue
        is_variable = sign == "=" and match["name"].isupper()
        if not is_variable and re.compile(_CODE).match(text, position):
            continue
        if span := _secret_at(text, position, secrecy):
            if span[0] == position and sign[-1] == " " and _starts_a_line(text, match.start()):
                span = position, _line_end(text, position)  # In YAML and INI files, a bare value may hold spaces.
            yield span
            position = span[1]


def _line_end(text: str, position: int) -> int:
    match = re.compile(r"[\r\n]").search(text, position)
    return match.start() if match else len(text)


def _following(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    """The value after each match. If the pattern has a `name`, that decides whether the value is a secret."""
    position = 0
    while match := pattern.search(text, position):
        position = match.end()
        secrecy = secrecy_of(match["name"][-80:]) if "name" in pattern.groupindex else Secrecy.SURE
        if secrecy is not Secrecy.NONE and (span := _secret_at(text, position, secrecy)):
            yield span
            position = span[1]


def _passwords_of_users(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    """The value after each match is `user:password`, or `token:` alone."""
    for start, end in _following(pattern, text):
        user, colon, password = text[start:end].partition(":")
        if colon and (not password or len(user) >= 20) and is_secret(user):
            yield start, end
        elif is_secret(password):
            yield end - len(password), end


def _captured(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    """Each group that is not a mere reference."""
    for match in pattern.finditer(text):
        for group in range(1, pattern.groups + 1):
            if match[group] and is_secret(match[group][:_DECIDING_LENGTH]):
                yield match.span(group)


def _matched(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    return (match.span() for match in pattern.finditer(text))


def _unlike_words(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    """An AWS secret key has no prefix. Unlike a hash it mixes cases, and unlike a path or a name it spells nothing."""
    for match in pattern.finditer(text):
        key = match[0]
        spelt = sum(map(len, re.findall(r"[A-Z]?[a-z]{4,}", key)))
        if key.lower() != key != key.upper() and spelt < 26:
            yield match.span()


class Rule(NamedTuple):
    needles: tuple[str, ...]  # it applies if one of these is in the lower-cased text
    pattern: str
    spans: Callable[[re.Pattern[str], str], Iterator[Span]]


RULES = (
    # Tokens.
    Rule(("sk-",), rf"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{{20,}}|{_WORD_START}sk-[A-Za-z0-9]{{20}}[\w-]*", _matched),
    Rule(("github_pat_",), r"github_pat_\w{20,}", _matched),
    Rule(("glpat-",), r"glpat-[\w-]{20}(?:\.?[\w-])*+", _matched),
    Rule(("aiza", "ya29.", "gocspx-"), r"(?:AIza[\w-]{35}|(?:ya29\.|GOCSPX-)[\w-]{20})(?:\.?[\w-])*+", _matched),
    Rule(("xox", "xapp-"), r"(?:xox[a-z](?:\.xox[a-z])?|xapp)-[\w%-]{10,}", _matched),
    Rule(("k_test_", "whsec_"), r"(?:[rs]k_test|whsec)_[A-Za-z0-9]{20,}", _matched),
    Rule(("npm_", "hf_"), rf"npm_[A-Za-z0-9]{{36,}}|{_WORD_START}hf_[A-Za-z0-9]{{34,}}", _matched),
    Rule(("eyj",), r"eyJ[\w=-]{8,}+(?:(?:\.[\w=+-]*+){2,4}|(?<=[\w=-]{40}))", _matched),
    Rule(("",), r"(?<![\w/+.-])[A-Za-z0-9/+]{40}(?![\w/+=-]|\.\w)", _unlike_words),
    # A PEM block runs to its END line. One that was cut short runs as far as its lines look like a body.
    Rule(
        ("-begin ", "- begin "),
        r"----[- ]BEGIN [A-Z0-9 ]{1,40}[- ]----(?:(?:(?!----[- ](?:BEGIN|END) )(?s:.))*+"
        r"----[- ]END [A-Z0-9 ]{1,40}-{0,5}"
        r"|(?:(?:\s|\\[rn])++(?:[\w-]+: [^\n\\]*|[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]++(?![^\r\n\\\"'])))*+)",
        _matched,
    ),
    Rule(("private-lines:",), r"Private-Lines: \d+\s+([A-Za-z0-9+/=\s]+?)\s(?=Private-MAC|$)", _captured),
    # Headers.
    Rule(
        ("authorization", "cookie"),
        r"(?i)(?:authorization|cookie):[ \t]{0,8}+(?:(?:bearer|basic|token|digest|negotiate) )?+"
        r"""((?:=\\?"[^"\s;,]++"|[^"'\r\n])++)""",
        _captured,
    ),
    Rule(
        ("bearer",),
        r"(?i)(?:=bearer |bearer(?: |%20)(?=[\w.~+/=-]{0,40}?\d|[\w.~+/=-]{24}))([\w.~+/=-]{8,})",
        _captured,
    ),
    # Credentials in URLs: a password, or a token in the user's place.
    Rule(
        ("://",),
        r"""://(?:([^\s/:@"']{20,256}+)|[^\s/:@"']{0,19}+)(?:@[\w.-]{1,80}+(?=:[^\s/@]{1,256}+@))?"""
        r"""(?::(?!\d{1,5}(?:[/?#"',]))([^\s/"]{0,2048}|[^\s@"']{1,256}))?@(?=[\w\[$/{])""",
        _captured,
    ),
    Rule(("%2f%2f",), r"(?i)%2F%2F[\w.%-]{0,128}?%3A((?:(?!%2F)[\w.~!*%+-]){1,1024})%40", _captured),
    Rule(("%3d",), r"(?i)(?:password|secret|token|api_?key)%3D((?:(?!%26)[\w.~%+-])++)", _captured),
    # Names.
    Rule(NEEDLES, _ASSIGNMENT, _assigned),
    Rule(
        NEEDLES, r"""(?<![\w-])--?(?!no-)(?P<name>[A-Za-z][\w-]++)(?:[ \t]++|["'], ?)(?!["']?-|[<>|&;])""", _following
    ),
    Rule(
        NEEDLES,
        r"\b(?:set|setx|setenv|config|ENV) (?!set )(?:-{1,2}\w+ )?(?:\S{1,200}:)?(?P<name>[\w.-]++) ++",
        _following,
    ),
    Rule(NEEDLES, r"""\bname\\?["']?: ?\\?["']?(?P<name>[\w.-]++)[\\"',\s]{1,80}value\\?["']?: ?""", _following),
    Rule(("</",), r"(?i)<[\w-]{0,40}?(?:password|secret|token|api[_-]?key)>([^<]++)</", _captured),
    Rule(
        ("password", "identified", "securestring"),
        r"""(?i)(?:\bpassword|identified (?:with \w+ )?by|ConvertTo-SecureString(?: -String)?) (?=["'][^\s,)])""",
        _following,
    ),
    Rule(("login",), r"\blogin\s{1,20}\S{1,100}\s{1,20}password\s{1,20}(\S+)", _captured),
    Rule((" is ",), r"(?i)\b(?:password|passphrase|token|secret|api key) is:? (?=[\"']|\S{0,40}\d)", _following),
    # Short options, which mean a password only to certain programs.
    Rule(
        ("mysql", "mariadb", "7z", "rar"), rf"\b(?:mysql\w*+|mariadb|7z[ar]?|(?:un)?rar){_SAME_COMMAND}-p", _following
    ),
    Rule(
        ("sshpass", "login", "mongo"),
        rf"\b(?:sshpass\s(?:-[^p]\S*\s){{0,4}}"
        rf"|(?:(?:docker|podman|az|oc|cf|registry) login|mongo[a-z]*+){_SAME_COMMAND})-p ?",
        _following,
    ),
    Rule(("-cli",), rf"\b(?:redis|valkey)-cli{_SAME_COMMAND}-a ", _following),
    Rule(("zip", "sqlcmd", "mosquitto"), rf"\b(?:zip|unzip|sqlcmd|mosquitto_[ps]ub){_SAME_COMMAND}-P ?", _following),
    Rule(("htpasswd",), r"\bhtpasswd -[a-zA-Z]{0,4}b[a-zA-Z]{0,4} \S{1,200} \S{1,80} ", _following),
    Rule(("net user",), r"\bnet user \S{1,80} (?![/*])", _following),
    Rule(("ldap",), rf"\bldap[a-z]++{_SAME_COMMAND}-w ?", _following),
    Rule(("secret set",), rf"\bgh secret set{_SAME_COMMAND}(?:-b|--body)[ =]", _following),
    Rule(("curl",), r"\s-b (?=[\"']?[\w.-]{1,80}=)", _following),
    Rule(
        ("curl", "http", "wget"),
        r"\s(?:-[a-zA-Z]{0,5}[uU] ?|-a |--(?:proxy-)?user[ =]|--auth[ =])",
        _passwords_of_users,
    ),
    Rule(
        ("-stdin", "sudo -s", "--with-token", "chpasswd"),
        r"\b(?:echo|printf) (?:-n |[\"']?%s[\"']? )?"
        r"(?=(?:'[^'\n]{1,512}+'|\"[^\"\n]{1,512}+\"|[^\s|]{1,512}+)"
        r" ?\|[^\n|;]{0,200}?(?:-password-stdin|sudo -S|--with-token|chpasswd))",
        _following,
    ),
)


def rule_spans(text: str, lowered: str) -> Iterator[Span]:
    for rule in RULES:
        for needle in rule.needles:
            if needle in lowered:
                yield from rule.spans(re.compile(rule.pattern), text)
                break
