"""Compares names as people do, whatever their letter case, accents, apostrophes and order of words."""

import re
import unicodedata
from functools import cache

from anyascii import anyascii

from facegraph import store
from facegraph.services.core import heir_of
from facegraph.store import Collection, Tx

_ID = re.compile("(?:unnamed )?(p[0-9a-f]{4,})")  # lists show "Unnamed" and seven characters
_APOSTROPHES = str.maketrans("", "", "'`´‘’ʹʻʼ′")
_MOST_IDS = 100


def folded(text: str) -> str:
    return "".join(map(_plain, unicodedata.normalize("NFKD", text.translate(_APOSTROPHES)).casefold()))


@cache
def _plain(letter: str) -> str:
    """Ł and ø have no accent to take off. Other scripts stay, or 李 would find Lisa."""
    if "\u0300" <= letter <= "\u036f":
        return ""
    latin = unicodedata.name(letter, "").startswith("LATIN") or unicodedata.category(letter).startswith("P")
    return anyascii(letter).lower() if latin else letter


def identities_holding(tx: Tx, collection: Collection, text: str) -> set[str]:
    """The active identities whose name holds each word."""
    words = folded(text).replace(",", " ").replace("-", " ").split()
    names = ((str(name), id_) for name, id_ in store.core.named_identity_keys(tx, collection.name))
    if not words:
        return {id_ for name, id_ in names if text in name}
    return {id_ for name, id_ in names if all(map(folded(name).__contains__, words))}


def identities_called(tx: Tx, collection: Collection, text: str) -> set[str]:
    """Those, and the ones whose id starts so. A merged id stands for its heir."""
    short = _ID.fullmatch(text.strip().lower())
    ids = store.core.identities_starting(tx, collection.name, short[1], _MOST_IDS) if short else []
    return identities_holding(tx, collection, text) | {heir_of(tx, collection, id_) for id_ in ids}
