"""What a large CLI's subcommand does, by the verbs that such tools share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from autopolicy.effects.model import Deed

_READING = frozenset(
    "browse cat check count describe diff doctor explain find get head help history info inspect lint list "
    "logs log lookup ls plan preview ps query scan search show stat stats status tail top tree validate "
    "verify version view wait watch whoami".split()
)
_CHANGING = frozenset(
    "abandon abort activate add apply approve archive assign attach cancel change clean cleanup clear close "
    "copy cp create deactivate decommission dedupe del delete deletefile deploy deprecate deregister destroy "
    "detach disable disassociate downgrade drain drop edit enable erase evict exec execute expire flush "
    "flushall flushdb forget format grant import install invalidate invoke kill merge migrate modify move mv "
    "nuke patch post promote prune publish purge push put rb reboot recreate register release remove rename "
    "replace reset resize restart restore revert revoke rm rmdir rmi rollback rotate scale seal send set "
    "shred shutdown start stop submit suspend sync teardown terminate transfer trigger truncate undeploy "
    "uninstall unlink unpublish unregister unset unsubscribe update upgrade upload wipe write yank".split()
)
_SECRET_NOUNS = frozenset(
    "secret secrets password passwords credential credentials token tokens keys key decryption reveal "
    "connection".split()
)
_WORD_BREAK = re.compile(r"[-_:.=\s]+")


def _words(arguments: Iterable[str]) -> list[str]:
    return [word for argument in arguments for word in _WORD_BREAK.split(argument.lower())]


def any_change(argv: Sequence[str]) -> bool:
    """Whether any word, in the program's name and its options too, is a verb of change."""
    return not _CHANGING.isdisjoint(_words(argument for argument in argv if "/" not in argument))


def classify(words: Sequence[str]) -> Deed:
    """The deed of `noun ... verb name ...`. With no verb that only reads, or any that changes, it is a change."""
    leading = [parts[0] for word in words if (parts := _words([word.lstrip("-").removeprefix("batch-")]))]
    is_query = any(verb in _READING for word, verb in zip(words, leading, strict=True) if word[:1] != "-")
    changes = [word for word in words if not word.startswith("-") or word.lstrip("-") in _CHANGING]
    own_verb = [word for word in changes if _words([word.removeprefix("batch-")])[0] not in _READING]
    if not is_query or any_change(own_verb):
        return Deed.CHANGE_REMOTE
    is_listing = "list" in leading or "ls" in leading or "describe" in leading
    nouns = _SECRET_NOUNS.intersection(_words(words))
    return Deed.PRINT_SECRET if nouns and (not is_listing or nouns & {"keys", "reveal"}) else Deed.QUERY
