"""Which names hold secrets, and which of their values are not secrets after all."""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache


class Secrecy(Enum):
    NONE = "none"
    MAYBE = "maybe"  # only if the value looks random: `key`, `sig`
    SURE = "sure"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Every name that is not Secrecy.NONE holds one of these.
NEEDLES = ("pass", "pw", "secret", "token", "key", "auth", "cred", "cookie", "sig", "sess", "pat", "sid")

_SECRET_ENDINGS = (
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "secret",
    "token",
    "apikey",
    "secretkey",
    "accesskey",
    "privatekey",
)
_LAST_WORDS = _words("pass pwd pw sshpass storepass keypass authorization cookie credential credentials creds authkey")
_LAST_WORDS_OF_VARIABLES = _words("key pat auth")
_DOUBTFUL_LAST_WORDS = _words("key keys auth sig signature session sessionid sid pat tokens secrets passwords cookies")
_KINDS_OF_KEY = _words(
    "api access account app admin auth client consumer deploy encryption license master private secret service "
    "shared signing subscription"
)
# `token_file` and `password_length` are about a secret, and hold none.
_ABOUT = _words(
    "arn backend class cmd command count days dir enabled endpoint env error expires expiry field fields file form "
    "format hashers header helper id ids index label len length limit list manager max method min mode model name "
    "names path pattern policy prefix prompt provider re ref regex required size stdin store text time timeout ttl "
    "type types uri url usage user username validators var version view"
)
_NOT_VALUES = _words(
    "true false none null nil undefined yes no on off str string int bool bytes any 0 1 - bearer basic token"
)

_REFERENCE = (
    r"(?:(?:Bearer|Basic|[Tt]oken) )?"
    r"(?:\$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[a-z_]+|\d)|\$\{\w+\}?|\$?\{\{[\w. ]*\}\}"
    r"|%\w+%|%s(?:\\n)?|\{[a-z_.]+\}|<[\w -]+>)"
)
_PATH = r"(?:~|\.\.?|\$\{?[A-Z_]+\}?|/(?:home|Users|root|etc|run|tmp|var|usr|opt|srv|mnt|dev|app))/|[A-Z]:[\\/]\w+[\\/]"


@lru_cache(maxsize=1024)
def secrecy_of(name: str) -> Secrecy:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if not words or words[-1] in _ABOUT:
        return Secrecy.NONE
    last = words[-1]
    if last.endswith(_SECRET_ENDINGS) or last in _LAST_WORDS:
        return Secrecy.SURE
    if last in _LAST_WORDS_OF_VARIABLES and name.isupper() and len(words) > 1:
        return Secrecy.SURE
    if name == "_auth" or ("key" in words[1:] and words[words.index("key", 1) - 1] in _KINDS_OF_KEY):
        return Secrecy.SURE if last == "key" or "." not in name else Secrecy.NONE
    if "." not in name and any(word.endswith(_SECRET_ENDINGS) for word in words):
        return Secrecy.SURE if name.isupper() else Secrecy.MAYBE
    return Secrecy.MAYBE if last in _DOUBTFUL_LAST_WORDS else Secrecy.NONE


def is_secret(value: str, secrecy: Secrecy = Secrecy.SURE) -> bool:
    """False for a value that only points to a secret: a variable, a command's output, a template or a path."""
    if secrecy is Secrecy.NONE or not value or value.lower() in _NOT_VALUES:
        return False
    if re.fullmatch(_REFERENCE, value) or re.match(_PATH, value):
        return False
    if re.match(r"(?:(?:Bearer|Basic|[Tt]oken) )?(?:\$\(|`)[a-z][a-z0-9_-]*(?: |\)?$|`$)", value):
        return False
    return secrecy is Secrecy.SURE or _looks_random(value)


def _looks_random(value: str) -> bool:
    return re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=%:.!@#$^&*-]{12,}", value) is not None and value[0] != "/"
