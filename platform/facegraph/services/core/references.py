"""Works out what a person means by a name, the start of an id, or a file's name.

An id always comes first. Text that fits nothing comes back as it is, for the caller to refuse as an unknown id.
"""

import posixpath
import re
import unicodedata
from itertools import takewhile

from facegraph import store
from facegraph.errors import InvalidInput
from facegraph.services.core.consistency import storable
from facegraph.services.core.deps import Deps
from facegraph.store import Tx
from facegraph.store.core import LAST_TEXT, Key
from facegraph.values import composed

_SHORT_ID = re.compile("p[0-9a-f]{6,15}")  # the pages show seven characters
_LISTED = 5


def identity_meant(deps: Deps, name: str, text: str) -> str:
    with deps.graph.read() as tx:
        if not storable(text) or store.core.identity_by_id(tx, name, text):
            return text
        short = _SHORT_ID.fullmatch(text)
        starting = store.core.identities_starting(tx, name, text, _LISTED) if short else []
        found = list(dict.fromkeys(starting + _named(tx, name, text)))
    if len(found) > 1:
        raise InvalidInput(f"{text!r} could mean several identities. Give an id, such as {', '.join(found[:_LISTED])}.")
    return found[0] if found else text


def media_meant(deps: Deps, name: str, text: str) -> str:
    """By a path that it was seen at, by the end of one, or by the name that it was uploaded under."""
    with deps.graph.read() as tx:
        if not storable(text) or store.core.media_by_id(tx, name, text):
            return text
        path = composed(text)
        ending = f"/{posixpath.normpath(path)}"
        found = dict(store.core.media_called(tx, name, [path, f"upload:{path}"], ending, _LISTED))
    if len(found) > 1:
        listed = ", ".join(sorted(uri if uri == id_ else f"{uri} ({id_})" for id_, uri in found.items()))
        raise InvalidInput(
            f"{text!r} could mean several files. Give more of the path, or an id. They include {listed}."
        )
    return next(iter(found), text)


def collection_meant(deps: Deps, text: str) -> str:
    """The name as it is stored, whichever way its accents are encoded here."""
    if text.isascii():
        return text
    with deps.graph.read() as tx:
        names = [found.name for found in store.core.all_collections(tx)]
    return text if text in names else next((name for name in names if composed(name) == composed(text)), text)


def namesakes(deps: Deps, name: str, identity: str, its_name: str) -> list[str]:
    """The other active identities with that name."""
    with deps.graph.read() as tx:
        return [id_ for id_ in _named(tx, name, its_name) if id_ != identity]


def _name_pattern(text: str) -> str:
    """A Java pattern for decomposed text: the same letters in any case, with any accents or none."""
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not "\u0300" <= letter <= "\u036f")
    return "(?isu)" + "".join(rf"\x{{{ord(letter):x}}}[\u0300-\u036f]*+" for letter in letters)


def holding(part: str) -> str:
    """Such a pattern for any text that holds those letters."""
    return f"(?s).*{_name_pattern(part)}.*"


def identities_named(tx: Tx, name: str, key: str, min_size: int, exactly: str) -> list[Key]:
    """However the name's accents are encoded."""
    text = composed(exactly)
    # A name's encodings agree up to its first letter that has an accent.
    start = "".join(takewhile(str.isascii, text))
    last = start if start == text else start + LAST_TEXT
    return store.core.named_identity_keys(tx, name, key, min_size, text, None, start, last)


def _named(tx: Tx, name: str, text: str) -> list[str]:
    return [id_ for _, id_ in store.core.named_identity_keys(tx, name, pattern=_name_pattern(text.strip()))]
