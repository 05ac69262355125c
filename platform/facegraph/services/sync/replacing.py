"""Retires the media items whose file was cropped or retouched, and passes each face's decisions to its successor."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from facegraph import store
from facegraph.ingest.media import ModelSpec
from facegraph.ingest.sightings import plain_key
from facegraph.services.core import Deps, lock_collection, locked
from facegraph.services.erasure import erase_files
from facegraph.services.media import FOUND_IN_A_FILE, paired, versions_of
from facegraph.services.membership import apply_steps, mark_stale, read_part, rearrange
from facegraph.store import Collection, Face, Tx
from facegraph.store.core import update_collection
from facegraph.store.media import Filed
from facegraph.store.membership import Step
from facegraph.store.metadata import to_properties
from facegraph.store.sync import Succession
from facegraph.values import chunks

_FILES_A_COMMIT = 200


def replace_media(deps: Deps, name: str, replaced: Sequence[Filed], model: ModelSpec, *, actor: str) -> None:
    for some in chunks(replaced, _FILES_A_COMMIT):
        with locked(deps, name, settled=True) as (tx, collection):
            held = versions_of(deps, collection, [id_ for media in some for id_ in (media.id, str(media.replaced_by))])
            pairs = []
            for media in some:
                if (old := held.get(media.id)) and (new := held.get(str(media.replaced_by))):
                    found = paired(old.vectors, new.vectors, model.same_person)
                    pairs += [(old.faces[a].face, new.faces[b].face) for a, b in found]
            if pairs:
                _pass_on(deps, tx, collection, pairs)
    erase_files(deps, name, [media.id for media in replaced], actor=actor, replaced=True)


def _pass_on(deps: Deps, tx: Tx, collection: Collection, pairs: Sequence[tuple[Face, Face]]) -> None:
    name = collection.name
    joining: dict[str, dict[int, float | None]] = defaultdict(dict)
    placed: set[int] = set()
    items: list[Succession] = []
    for old, new in pairs:
        if places := not (new.identity_id or new.row in placed):
            placed.add(new.row)
            if old.identity_id:
                joining[old.identity_id][new.row] = old.confidence
        said = {key: value for key, value in old.metadata.items() if plain_key(key) not in FOUND_IN_A_FILE}
        items.append(Succession(old=old.row, new=new.row, placed=places, metadata=to_properties(said | new.metadata)))

    sizes = Counter({one.id: one.size or 0 for one in store.core.identities_by_ids(tx, name, list(joining))})
    step: Step = {
        "revise_identities": [{"id": id_, "size": sizes[id_] + len(rows)} for id_, rows in joining.items()],
        "join_identities": [(id_, list(rows), list(rows.values())) for id_, rows in joining.items()],
    }
    apply_steps(tx, collection, [step], "live", None)
    store.sync.pass_on(tx, name, items)
    mark_stale(deps, tx, collection, list(joining))
    update_collection(tx, collection, changed=collection.seq, edits=collection.edits + 1)
    # A successor that had an identity already may be in one that its new decisions forbid.
    if elsewhere := [face.row for item, pair in zip(items, pairs, strict=True) if not item["placed"] for face in pair]:
        collection = lock_collection(tx, name)  # a second change needs a seq of its own
        rearrange(deps, tx, collection, read_part(tx, collection, elsewhere), "live", None)
