"""What a large CLI's subcommand does, by the verbs that such tools share.

A command reads `noun ... verb name ...`, and the first verb decides. It is a query only if that verb is a known reading
one, with only nouns before it. A word after an unlisted option may be that option's value, so it can count against a
query but never for one.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from autopolicy.effects import holes
from autopolicy.effects.catalog.entry import Entry
from autopolicy.effects.catalog.nouns import is_noun
from autopolicy.effects.model import Deed
from autopolicy.lazy_pattern import lazy_pattern

# These may also lead a compound, as in `list-buckets`.
_READING = frozenset("cat describe find get head inspect list lookup ls read search show validate view".split())
# These are nouns in some tools (`appservice plan create`) and common in names (`status-page`).
_READING_ALONE = frozenset(
    "check compare count diff doctor du events exists explain health help history info lint log logs metrics "
    "ping plan preview ps query report scan stat stats status tail top tree usage verify version wait watch "
    "what-if whoami".split()
)
_DESTROYING = frozenset(
    "abandon clean cleanup clear decommission dedupe del delete deletefile deprovision deregister destroy drop erase "
    "gc poweroff undefine "
    "evict expire expunge flush flushall flushdb forget kill nuke obliterate prune purge rb remove reset revoke rm "
    "rmdir rmi shred teardown terminate trash truncate undeploy uninstall unpublish unregister wipe yank".split()
)
_CHANGING = _DESTROYING | frozenset(
    "abort accept ack activate add alter append apply approve archive assign associate attach ban bind block call "
    "cancel change clone close commit configure connect copy cordon cp create deactivate deallocate demote deny deploy "
    "deprecate detach disable disassociate disconnect dismiss down downgrade drain edit enable exec execute failover "
    "fork format grant halt import init insert install invalidate invite invoke launch link load lock login logout "
    "mark merge migrate mirror modify move mv new patch pause pay post promote provision pub publish push put reboot "
    "rebuild recreate redeploy refund regenerate register reimage reject release reload rename renew reopen reorder "
    "repair replace reply rerun resize restart restore resume retry revert rollback rotate run save scale scp seal "
    "send set share shutdown ssh start stop submit subscribe suspend swap switch sync taint toggle transfer trigger "
    "unbind unlink unlock unseal unset unsubscribe up update upgrade upload upsert use write".split()
)
# Local tools are full of these, so they raise no suspicion of a program that we do not know.
_EVERYDAY = frozenset(
    "append call clone close configure connect down exec execute fork format init link load lock mark new open pub "
    "rebuild retry run save switch toggle up use".split()
)
# After a reading verb, these name what is read, as in `get_commit`.
_ALSO_NOUNS = frozenset(
    "archive block call change commit deploy fork format import invite link load lock merge new patch post refund "
    "release reply run share sync transfer trigger upload".split()
)
# At the end of a name, these may be what an unknown verb acts on. They are verbs only after a known subject.
_OBJECTS = frozenset("check count list log metrics ping plan read report scan view watch".split())
_SUBJECTS = frozenset("git issue issues page pages project projects repo repos request requests resource".split())
_CHANGING_OPTIONS = _DESTROYING | {"alter", "apply", "create", "execute", "fix", "repair", "set", "write"}
_SECRET_NOUNS = frozenset(
    "appsettings connectionstring credential credentials creds kubeconfig masterkey password passwords secret "
    "secrets token tokens".split()
)
_SECRET_LISTS = frozenset(
    "appsettings connectionstring credentiallist keylist keyslist listcredentials listkeys listpublishing".split()
)
_KEY_NOUNS = frozenset({"key", "keys", "apikey", "apikeys"})
_REVEALING_OPTION = lazy_pattern(
    r"--(?:reveal|(?:with-)?decrypt(?:ion)?|(?:show|include|with)-(?:secret|sensitive|password|token|value|key)s?)"
)
_WORD_BREAK = lazy_pattern(r"""[-_:.=\s(){};,"']+|(?<=[a-z])(?=[A-Z])""")
_RELEASE_TRACKS = ("alpha", "beta")
_MAX_WORDS = 64
_CONJUNCTIONS = ("and", "or", "then")


class _Word(NamedTuple):
    text: str
    doubtful: bool  # It may be the value of the option before it.


def parts(name: str) -> list[str]:
    """The lower-case words of a name in any style."""
    return [part.lower() for part in _WORD_BREAK.split(name) if part]


def _all_parts(texts: Iterable[str]) -> set[str]:
    """The words in a path are only names."""
    return {part for text in texts for word in text.split() if "/" not in word for part in parts(word)}


def any_change(texts: Iterable[str]) -> bool:
    return not _CHANGING.isdisjoint(_all_parts(texts))


def any_destruction(texts: Iterable[str]) -> bool:
    return not _DESTROYING.isdisjoint(_all_parts(texts))


def is_alarming(argv: Sequence[str]) -> bool:
    """Whether an unknown program's name or arguments hold a verb that may change something beyond this machine."""
    is_named_so = re.search(r"(?i)^(?:drop|kill)|delete|destroy|purge|wipe|erase", argv[0]) is not None
    return is_named_so or not _CHANGING.isdisjoint(_all_parts(argv) - _EVERYDAY)


def classify(entry: Entry, name: str, raw: Sequence[str]) -> Deed:
    """QUERY, PRINT_SECRET or CHANGE_REMOTE, for the words `raw` that follow the entry's `name`."""
    words, options = _separate(entry, raw)
    nouns = name.split()[1:]
    while words and words[0].text in _RELEASE_TRACKS:
        del words[0]
    if words and words[0].text in entry.nouns:
        nouns.append(words.pop(0).text)
    position = _reading_verb(words) if len(words) <= _MAX_WORDS else None
    if position and "*" not in entry.nouns and not all(_is_group(word.text) for word in words[:position]):
        return Deed.CHANGE_REMOTE
    if position is None or not _CHANGING_OPTIONS.isdisjoint(option.lstrip("-") for option in options):
        return Deed.CHANGE_REMOTE
    # Where the verb comes first, what it reads comes next.
    subject = [*nouns, *(word.text for word in words[: max(position + 1, 0 if nouns else 2)])]
    return Deed.PRINT_SECRET if reveals(parts(" ".join(subject)), options) else Deed.QUERY


def _is_group(word: str) -> bool:
    return word in _READING_ALONE or all(map(is_noun, parts(word)))


def reveals(subject: Sequence[str], options: Iterable[str] = ()) -> bool:
    """Whether a query prints a secret. Listing or describing secrets gives only their names."""
    if any(_REVEALING_OPTION.fullmatch(option) for option in options):
        return True
    nouns = {*subject, *map(str.__add__, subject, subject[1:])}
    if nouns & {"list", "ls", "describe", "search", "status"}:
        is_only_names = "accountskeys" in nouns or bool(nouns & {"ssh", "gpg", "kv", "kms"})
        return not is_only_names and bool(nouns & _SECRET_LISTS)
    return bool(nouns & _SECRET_NOUNS or (nouns & _KEY_NOUNS and not nouns & {"ssh", "gpg", "public", "kv"}))


def _separate(entry: Entry, raw: Sequence[str]) -> tuple[list[_Word], list[str]]:
    words: list[_Word] = []
    options: list[str] = []
    before = ""
    for text in raw:
        if entry.options.get(before) is not None and before not in entry.attached:
            text = ""
        elif text.startswith("-"):
            options.append(text.partition("=")[0])
        else:
            doubtful = before.startswith("-") and "=" not in before and before not in entry.options
            # The first word may be a whole path, as in `apps:info`.
            words += [_Word(piece, doubtful) for piece in ([text] if words else text.split(":"))]
        before = text
    return words, options


def _reading_verb(words: Sequence[_Word]) -> int | None:
    for position, (text, doubtful) in enumerate(words):
        pieces = parts(text.removeprefix("batch-")) or [""]
        later = words[position + 1 :]
        if not holes.is_known(text) and not doubtful:
            return None
        if not doubtful and text.islower() and pieces[0] in _READING and "." not in text:
            is_name = any(word.text in _CHANGING and not word.doubtful for word in later)
            return None if is_name or _joins_a_change(pieces) else position
        if not doubtful and text in _READING_ALONE:
            if (inner := _reading_verb(later)) is not None:
                return position + 1 + inner
            sure = [word.text for word in later if not word.doubtful]
            is_name = len(sure) > 1 or "config" in sure or any(word.text in _DESTROYING for word in later)
            return None if is_name or any_change(sure) or not holes.is_plain("".join(sure)) else position
        is_verb = pieces[0] in _CHANGING and not text.startswith("load-balancer")
        if is_verb or (not doubtful and not _DESTROYING.isdisjoint(pieces)):
            return None
    return None


def _joins_a_change(pieces: Sequence[str]) -> bool:
    """As `get-or-create` and `find_and_replace` do."""
    return any(piece in _CONJUNCTIONS and not _CHANGING.isdisjoint(pieces[at:]) for at, piece in enumerate(pieces))


def is_reading_name(pieces: Sequence[str]) -> bool:
    """Whether one name, such as `list_issues` or `slack_get_thread`, is that of a query."""
    if _joins_a_change(pieces) or not _CHANGING.isdisjoint({*pieces} - _ALSO_NOUNS):
        return False
    for position, piece in enumerate(pieces):
        if piece in _CHANGING:
            return False
        if position and position == len(pieces) - 1 and piece in _OBJECTS:  # as in `star_list` and `flag_read`
            return pieces[position - 1] in _SUBJECTS
        if piece in ("get", "search", "describe") or (position < 2 and piece in {*_READING, "fetch", "retrieve"}):
            return True
        if position < 2 and piece in _READING_ALONE and (position or len(pieces) == 1 or piece in ("query", "count")):
            return _CHANGING.isdisjoint(pieces)
    return False
