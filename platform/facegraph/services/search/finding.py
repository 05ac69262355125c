"""Finds the identities that a face is likely to belong to. The probe is never stored, logged or audited."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from facegraph import store
from facegraph.errors import InvalidInput, NotFound
from facegraph.services.core import Deps, audit, find_face, list_collections, stable_read
from facegraph.services.scores import calibration_of, nearby_rows
from facegraph.store import Collection, Interrupted, Tx
from facegraph.store.search import Hit
from facegraph.values import Document
from facegraph.vectors import Vectors, as_matrix, faults, unit_rows

MATCH = 0.5
"""The least confidence that counts as a match."""

LEAD = 0.001
"""The least that is listed. A poor photo of a known person often falls short of a match, and still ranks them first."""

DEFAULT_RESULTS = 10
BEST_FACES = 3
_MAX_HITS = 2000


def search_embedding(
    deps: Deps,
    names: Sequence[str],
    embedding: ArrayLike,
    *,
    limit: int = DEFAULT_RESULTS,
    min_confidence: float = LEAD,
    source: str = "embedding",
    actor: str,
) -> Document:
    """Search the named collections. `source` tells the audit log where the embedding came from, such as "photo"."""
    matrix = as_matrix(np.asarray(embedding)[None])
    for reason in faults(matrix).values():
        raise InvalidInput(f"The embedding {reason}. Compute it again.")
    return _search(deps, names, unit_rows(matrix), None, limit, min_confidence, actor, {"source": source})


def search_face(
    deps: Deps,
    names: Sequence[str],
    home: str,
    face: str,
    *,
    limit: int = DEFAULT_RESULTS,
    min_confidence: float = LEAD,
    actor: str,
) -> Document:
    """Search the named collections with a face of the collection `home`. The face does not find itself."""

    def read(tx: Tx, collection: Collection) -> tuple[int, Vectors]:
        row = find_face(tx, collection, face).row
        probe = deps.folder(collection).vectors(collection.rows)[row : row + 1].copy()
        if not probe.any():
            raise Interrupted(f"The face {face!r:.80} is being added or erased. Try again.")
        return row, probe

    row, probe = stable_read(deps, home, read)
    about = {"source": "face", "face": face, "face_collection": home}
    return _search(deps, names, probe, (home, row), limit, min_confidence, actor, about)


def comparable(
    deps: Deps,
    visible: Callable[[str], bool],
    *,
    names: Sequence[str] = (),
    model: str | None = None,
    dimension: int | None = None,
    home: str | None = None,
) -> list[str]:
    """The collections that one probe can search: those in `names`, or else all visible ones of one model.

    The probe has the given `model` and `dimension`, or those of the collection `home`.
    """
    known = {c.name: c for c in list_collections(deps) if visible(c.name)}
    for name in [*names, *([] if home is None else [home])]:
        if name not in known:
            raise NotFound(f"No collection is called {name!r:.140}. `facegraph collections` lists them.")
    if home is not None:
        model, dimension = known[home].model or model, known[home].dimension

    if names:
        chosen = [known[name] for name in dict.fromkeys(names)]
        models = {label.casefold() for label in (model, *(c.model for c in chosen)) if label}
    else:
        chosen = [c for c in known.values() if c.faces and dimension in (None, c.dimension)]
        if model or home is not None:
            chosen = [c for c in chosen if c.name == home or (c.model or "").casefold() == (model or "").casefold()]
        models = {(c.model or model or "unnamed").casefold() for c in chosen}
    if len(models) > 1:
        raise InvalidInput(
            f"Faces from different models cannot be compared, and this would mix {', '.join(sorted(models))}. "
            "Name one model, or collections that share one."
        )
    if not chosen:
        wanted = f"from the model {model!r:.80}" if model else "from any model"
        length = f" with {dimension} values" if dimension else ""
        raise NotFound(f"No collection holds faces {wanted}{length}. `facegraph collections` lists what there is.")
    return [collection.name for collection in chosen]


def _search(
    deps: Deps,
    names: Sequence[str],
    probe: Vectors,
    itself: tuple[str, int] | None,
    limit: int,
    min_confidence: float,
    actor: str,
    about: dict[str, str],
) -> Document:
    def read(tx: Tx, collection: Collection) -> list[Document]:
        own_row = itself[1] if itself and itself[0] == collection.name else -1
        return _hits(deps, tx, collection, probe, own_row, limit, min_confidence)

    hits = [hit for name in names for hit in stable_read(deps, name, read)]
    hits.sort(key=lambda hit: (-hit["confidence"], -hit["similarity"]))
    items = [hit for hit in hits if hit["id"]][:limit]
    unassigned = [face | {"collection": hit["collection"]} for hit in hits if not hit["id"] for face in hit["faces"]]
    with deps.graph.write() as tx:
        for name in names:
            found = [item["id"] for item in items if item["collection"] == name]
            audit(deps, tx, actor, "search", name, **about, identities=found)
    match = any(hit["match"] for hit in hits)
    return {"match": match, "items": items, "unassigned": unassigned[:limit], "collections": list(names)}


def _hits(
    deps: Deps, tx: Tx, collection: Collection, probe: Vectors, own_row: int, limit: int, min_confidence: float
) -> list[Document]:
    """The best identities with their best faces. Faces that have no identity yet share one entry, whose id is None."""
    if collection.dimension not in (None, probe.shape[1]):
        raise InvalidInput(
            f"The embedding has {probe.shape[1]:,} values, but those in {collection.name!r} have "
            f"{collection.dimension:,}. Use the model that made the collection."
        )
    if not collection.faces:
        return []
    (rows,), (similarities,) = nearby_rows(deps, collection, probe, _MAX_HITS)
    confidence = calibration_of(deps, collection).probability(similarities)
    likely = np.flatnonzero((rows >= 0) & (rows != own_row) & (confidence >= min_confidence))

    # Most searches are settled by the nearest few faces. More are read only if a few identities hold all of those.
    found: list[Hit] = []
    for count in (8 * limit, _MAX_HITS):
        if len(likely):
            wanted = rows[likely[:count]].tolist()
            found = store.search.hits(tx, collection.name, wanted, limit=limit, best=BEST_FACES)
        if len(found) > limit or count >= len(likely):
            break

    def scores(place: int) -> dict[str, float]:
        at = likely[place]
        return {"similarity": round(float(similarities[at]), 6), "confidence": round(float(confidence[at]), 6)}

    def item(hit: Hit) -> Document:
        faces = [{"id": face.id, **scores(place), "metadata": face.metadata} for place, face in hit.best]
        best = scores(hit.best[0][0])
        where = {"collection": collection.name, **best, "faces": faces, "match": best["confidence"] >= MATCH}
        return hit.model_dump(exclude={"best"}) | where

    return list(map(item, found))
