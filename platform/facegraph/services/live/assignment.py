"""Gives waiting faces an identity and their edges, by the online method seeded from the identities near them."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from facegraph import store
from facegraph.clustering.calibration import Calibration
from facegraph.clustering.evidence import apart_in_photos
from facegraph.clustering.online import assign
from facegraph.identities.matching import new_id
from facegraph.identities.state import as_labels
from facegraph.services.core import Deps, get_collection, lock_collection
from facegraph.services.membership import apply_steps, read_part, rearrange
from facegraph.services.scores import DECIMALS, calibration_of, nearby_rows
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.live import Candidate
from facegraph.store.membership import Step
from facegraph.vectors import Vectors

_BATCH = 200
_NEAR = 20
_IDENTITIES_A_FACE = 3
_SEEDS_AN_IDENTITY = 200
# One more face moves the scores of so large an identity by less than is worth writing.
_SETTLED_SIZE = 200

Near = list[tuple[int, float]]


def assign_waiting(deps: Deps, name: str) -> int:
    """One batch, oldest first. Gives the number of faces that it held."""
    with deps.graph.read() as tx:
        rows = store.live.waiting_rows(tx, name, _BATCH)
        collection = get_collection(tx, name)
    if not rows or collection.holds_membership:
        return 0
    near, calibration = _nearest(deps, collection, rows), calibration_of(deps, collection)
    with deps.graph.write() as tx:
        if (now := lock_collection(tx, name)).holds_membership or now.uid != collection.uid:
            return 0
        wanted = sorted({*rows, *(other for found in near.values() for other, _ in found)})
        faces = {face.row: face for face in store.live.candidates(tx, name, wanted)}
        alive = {
            row: [hit for hit in near[row] if hit[0] in faces] for row in rows if row in faces and faces[row].waiting
        }
        if alive:
            _place(deps, tx, now, faces, alive, calibration)
    return len(rows)


def _nearest(deps: Deps, collection: Collection, rows: list[int]) -> dict[int, Near]:
    """Later arrivals are left out, and the batch counted apart, or a burst of copies would hide all older faces."""
    earlier = replace(collection, rows=max(rows[-1] + 1, collection.clustered_rows))
    queries = deps.folder(collection).vectors(collection.rows)[rows]
    found, similarities = nearby_rows(deps, earlier, queries, max(_NEAR, collection.stored_k) + len(rows))
    batch, near = set(rows), {}
    for row, others, cosines in zip(rows, found.tolist(), similarities.tolist(), strict=True):
        hits = [hit for hit in zip(others, cosines, strict=True) if hit[0] not in (row, -1)]
        older = [place for place, hit in enumerate(hits) if hit[0] not in batch][:_NEAR]
        near[row] = [hits[place] for place in sorted({*older, *range(min(collection.stored_k, len(hits)))})]
    return near


def _place(
    deps: Deps,
    tx: Tx,
    collection: Collection,
    faces: dict[int, Candidate],
    near: dict[int, Near],
    calibration: Calibration,
) -> None:
    name, rows = collection.name, list(near)
    vectors = deps.folder(collection).vectors(collection.rows)
    seeds, sizes = _seeds(tx, name, faces, near)
    labels = assign(vectors[list(seeds)], as_labels(seeds.values()), vectors[rows], calibration).tolist()
    if collection.has_evidence:
        labels = _parted(tx, name, vectors, seeds, dict(zip(rows, labels, strict=True)), calibration)
    ids: dict[int, str] = defaultdict(new_id, enumerate(dict.fromkeys(seeds.values())))
    joining: dict[str, list[int]] = defaultdict(list)
    for row, label in zip(rows, labels, strict=True):
        faces[row].identity = ids[label]
        joining[ids[label]].append(row)

    confidence, edges, loose = {}, [], set()
    for row in rows:
        face = faces[row]
        kin = [hit for hit in near[row] if faces[hit[0]].identity == face.identity]
        alone = face.identity not in sizes and len(joining[str(face.identity)]) == 1
        chance = float(calibration.probability(next(iter(near[row] if alone else kin), (0, -1))[1]))
        confidence[row] = round(1 - chance if alone else chance, DECIMALS)
        # If a decision made this identity, undoing it takes the face along with its nearest.
        face.cluster = faces[kin[0][0]].cluster if kin else None
        stored = [] if face.has_edges else near[row][: collection.stored_k]
        used = [hit in kin and (hit == kin[0] or hit[1] >= calibration.threshold) for hit in stored]
        if not any(flag and hit[0] not in near for hit, flag in zip(stored, used, strict=True)):
            loose.add(face.identity)
        edges.append((row, [other for other, _ in stored], [round(hit[1], DECIMALS) for hit in stored], used))

    grown = [{"id": id_, "size": sizes.get(id_, 0) + len(new)} for id_, new in joining.items()]
    step: Step = {
        "create_identities": [item for item in grown if item["id"] not in sizes],
        "revise_identities": [item for item in grown if item["id"] in sizes],
        "join_identities": [(id_, new, [confidence[row] for row in new]) for id_, new in joining.items()],
        "set_clusters": [(row, faces[row].cluster) for row in rows if faces[row].cluster],
    }
    apply_steps(tx, collection, [step], "live", None)
    store.live.link_faces(tx, name, edges)
    store.membership.mark_stale(tx, name, [i for i in joining if i in loose or sizes.get(i, 0) < _SETTLED_SIZE])
    update_collection(tx, collection, identities=collection.identities + len(step["create_identities"]))
    if any(faces[row].has_past for row in rows) or store.membership.decisions_binding(tx, name, rows):
        collection = lock_collection(tx, name)  # a second change needs a seq of its own
        rearrange(deps, tx, collection, read_part(tx, collection, rows), "live", None)


def _parted(
    tx: Tx, name: str, vectors: Vectors, seeds: dict[int, str], new: dict[int, int], calibration: Calibration
) -> list[int]:
    """The labels of the `new` faces, once none shares one with another face of its photo."""
    numbers = {id_: label for label, id_ in enumerate(dict.fromkeys(seeds.values()))}
    seen = store.live.companions(tx, name, list(new))
    placed = seeds | {row: id_ for row, _, id_ in seen if id_ in numbers}
    labels, photo = new | {row: numbers[id_] for row, id_ in placed.items()}, {row: number for row, number, _ in seen}
    given = np.array(list(labels.values())), np.array([photo.get(row, -1) for row in labels])
    free = np.arange(len(labels)) < len(new)
    return list(apart_in_photos(vectors[list(labels)], *given, free, calibration.threshold)[free].tolist())


def _seeds(
    tx: Tx, name: str, faces: dict[int, Candidate], near: dict[int, Near]
) -> tuple[dict[int, str], dict[str, int]]:
    """The identity of each seed, by row, and the size of each of those identities. A weak face draws in no other."""
    seeds: dict[int, str] = {}
    for hits in near.values():
        placed = {row: id_ for row, _ in hits if (id_ := faces[row].identity) and not faces[row].weak}
        nearest = list(dict.fromkeys(placed.values()))[:_IDENTITIES_A_FACE]
        seeds |= {row: id_ for row, id_ in placed.items() if id_ in nearest}
    found = store.live.seed_identities(tx, name, sorted(set(seeds.values())), _SEEDS_AN_IDENTITY)
    seeds |= {row: id_ for id_, _, members in found for row in members}
    return dict(sorted(seeds.items())), {id_: size for id_, size, _ in found}
