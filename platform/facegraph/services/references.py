"""Works out what a person means by a name, the start of an id, or a file's name.

An id always comes first. Text that fits nothing comes back as it is, for the caller to refuse as an unknown id.
"""

import re
import unicodedata

from facegraph.errors import InvalidInput
from facegraph.services.consistency import storable
from facegraph.services.deps import Deps
from facegraph.store.graph import Tx
from facegraph.store.identity_order import LAST_TEXT

_SHORT_ID = re.compile("p[0-9a-f]{6,15}")  # the pages show seven characters
_LISTED = 5


def identity_meant(deps: Deps, name: str, text: str) -> str:
    with deps.graph.read() as tx:
        if not storable(text) or tx.value("identity_by_id", collection=name, id=text):
            return text
        short = _SHORT_ID.fullmatch(text)
        starting = tx.column("identities_starting", collection=name, start=text, limit=_LISTED) if short else []
        return _only(text, starting + _named(tx, name, text), "identities")


def media_meant(deps: Deps, name: str, text: str) -> str:
    with deps.graph.read() as tx:
        if not storable(text) or tx.value("media_by_id", collection=name, id=text):
            return text
        found = tx.column("media_called", collection=name, text=unicodedata.normalize("NFC", text), limit=_LISTED)
        return _only(text, found, "files")


def namesakes(deps: Deps, name: str, identity: str, its_name: str) -> list[str]:
    """The other active identities with that name."""
    with deps.graph.read() as tx:
        return [id_ for id_ in _named(tx, name, its_name) if id_ != identity]


def name_pattern(text: str) -> str:
    """A Java pattern for decomposed text: the same letters in any case, with any accents or none."""
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not "\u0300" <= letter <= "\u036f")
    return "(?isu)" + "".join(rf"\x{{{ord(letter):x}}}[\u0300-\u036f]*+" for letter in letters)


def _named(tx: Tx, name: str, text: str) -> list[str]:
    every_name = {"first": "", "last": LAST_TEXT, "min_size": 1, "key": "name"}
    found = tx.value("named_identity_keys", collection=name, pattern=name_pattern(text.strip()), **every_name)
    return [id_ for _, id_ in found]


def _only(text: str, found: list[str], plural: str) -> str:
    if len(set(found)) > 1:
        raise InvalidInput(f"{text!r} could mean several {plural}. Give an id: {', '.join(found[:_LISTED])}.")
    return found[0] if found else text
