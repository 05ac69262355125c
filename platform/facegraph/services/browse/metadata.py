"""An identity's metadata: its own, with that of all that have merged into it. So undoing a merge parts them again."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from facegraph import store
from facegraph.errors import InvalidInput
from facegraph.store import Identity, Tx
from facegraph.store.browse import Holder
from facegraph.store.metadata_filter import Filter
from facegraph.values import Document, is_unicode


def metadata_of(tx: Tx, name: str, identities: Sequence[Identity]) -> dict[str, Document]:
    """By id, its `metadata`, and as `metadata_clashes` each key that has several values, with whose each is."""
    holders = {identity.id: [identity] for identity in identities}
    for id_, absorbed in store.browse.absorbed_with_metadata(tx, name, list(holders)) if holders else ():
        holders[id_].append(absorbed)
    return {id_: _combined(own) for id_, own in holders.items()}


def holders_of(tx: Tx, name: str, key: str, texts: Sequence[str]) -> list[Holder]:
    """Those whose own metadata has one of the values, whatever their status."""
    if not all(map(is_unicode, (key, *texts))):
        raise InvalidInput("A metadata filter must be valid text.")
    wanted = Filter(key, texts)
    return [
        holder for holder in store.browse.metadata_holders(tx, name, wanted.parts) if wanted.admits(holder.metadata)
    ]


def identities_having(tx: Tx, name: str, wanted: Mapping[str, Sequence[str]]) -> set[str]:
    """A value that lost a clash counts too."""
    return set.intersection(*({one.heir for one in holders_of(tx, name, *pair)} for pair in wanted.items()))


def _combined(holders: list[Identity]) -> Document:
    values: dict[str, list[Document]] = defaultdict(list)
    for holder in holders:
        for key, value in holder.metadata.items():
            values[key].append({"identity_id": holder.id, "value": value})
    clashes = {key: found for key, found in values.items() if any(one["value"] != found[0]["value"] for one in found)}
    return {"metadata": {key: found[0]["value"] for key, found in values.items()}, "metadata_clashes": clashes}
