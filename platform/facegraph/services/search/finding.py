"""Finds the identities that some probes are likely to be. A probe is never stored, logged or audited.

The vault gives each collection's nearest rows. The graph is then asked once, about the best of them all.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from facegraph import store
from facegraph.errors import InvalidInput
from facegraph.services.core import Deps, audit_reads, stable_reads
from facegraph.services.scores import calibration_of, nearby_rows
from facegraph.services.search.odds import MATCH, confidence_of, least_similarity, prior_odds
from facegraph.services.search.probes import Probe
from facegraph.services.search.scope import WHY_NOT, Scope
from facegraph.store import Tx
from facegraph.store.search import Hit
from facegraph.values import Document

LEAD = 0.001
"""The least that is listed. A poor photo of a known person often falls short of a match, and still ranks them first."""

DEFAULT_RESULTS = 10
BEST_FACES = 3
_MAX_HITS = 2000


class Near(NamedTuple):
    """A face that is like a probe."""

    collection: str
    row: int
    similarity: float
    confidence: float


def search(
    deps: Deps,
    scope: Scope,
    probes: Sequence[Probe],
    *,
    limit: int = DEFAULT_RESULTS,
    min_confidence: float = LEAD,
    actor: str,
) -> Document:
    """An answer for each probe as `results`, beside the `collections` searched and those `not_searched`."""
    near = _nearest(deps, scope, probes, min_confidence)
    # Most searches are settled by the nearest few faces. More are read only if a few identities hold all of those.
    hits = _hits(deps, {number: own[: 8 * limit] for number, own in enumerate(near)}, limit)
    deeper = {number: own for number, own in enumerate(near) if len(hits[number]) <= limit and len(own) > 8 * limit}
    hits |= _hits(deps, deeper, limit)
    results = [_answer(hits[number], limit) for number in range(len(probes))]
    _audit(deps, scope, probes, results, actor)
    left_out = [{"collection": name, "why": why, "detail": WHY_NOT[why]} for name, why in scope.left_out.items()]
    return {"results": results, "collections": [one.name for one in scope.collections], "not_searched": left_out}


def search_one(deps: Deps, scope: Scope, probe: Probe, **options: Any) -> Document:
    found = search(deps, scope, [probe], **options)
    return dict(found.pop("results")[0] | found)


def _nearest(deps: Deps, scope: Scope, probes: Sequence[Probe], min_confidence: float) -> list[list[Near]]:
    """For each probe, the likeliest first."""
    if len(lengths := {len(probe.vector) for probe in probes}) > 1:
        raise InvalidInput(
            f"The probes have from {min(lengths):,} to {max(lengths):,} values. Send those of one model."
        )
    queries, [length] = np.array([probe.vector for probe in probes]), lengths
    columns = [np.empty((5, 0))]
    for place, (collection, odds) in enumerate(zip(scope.collections, prior_odds(scope.collections), strict=True)):
        if collection.dimension not in (None, length):
            raise InvalidInput(
                f"The embedding has {length:,} values, but those in {collection.name!r} have "
                f"{collection.dimension:,}. Use the model that made the collection."
            )
        if not collection.faces:
            continue
        own = {number: probe.own_rows for number, probe in enumerate(probes) if probe.home == collection.name}
        calibration, count = calibration_of(deps, collection), _MAX_HITS + max(map(len, own.values()), default=0)
        least = least_similarity(calibration, min_confidence, odds)
        rows, similarities = nearby_rows(deps, collection, queries, count, least)
        for number, its_rows in own.items():
            rows[number, np.isin(rows[number], its_rows)] = -1
        found = np.nonzero(rows >= 0)
        confidence = confidence_of(calibration, similarities[found], odds)
        table = np.array([found[0], np.full(len(confidence), place), rows[found], similarities[found], confidence])
        columns.append(table[:, confidence >= min_confidence])

    table = np.hstack(columns)
    table = table[:, np.lexsort((-table[3], -table[4], table[0]))]
    names, starts = [one.name for one in scope.collections], np.searchsorted(table[0], np.arange(1, len(probes)))
    return [
        [Near(names[int(place)], int(row), *scores) for place, row, *scores in own[1:, :_MAX_HITS].T.tolist()]
        for own in np.split(table, starts, axis=1)
    ]


def _hits(deps: Deps, near: Mapping[int, list[Near]], limit: int) -> dict[int, list[Document]]:
    """For each probe, identities with their best faces. A collection's faces that have none share the id None."""
    asked: dict[str, dict[int, list[Near]]] = defaultdict(lambda: defaultdict(list))
    for number, own in near.items():
        for face in own:
            asked[face.collection][number].append(face)

    def read(tx: Tx, names: Sequence[str]) -> dict[str, list[Hit]]:
        wanted = [(name, number, [face.row for face in own]) for name in names for number, own in asked[name].items()]
        found: dict[str, list[Hit]] = {name: [] for name in names}
        for hit in store.search.hits(tx, wanted, limit=limit, best=BEST_FACES):
            found[hit.collection].append(hit)
        return found

    def scores(face: Near) -> dict[str, float]:
        return {"similarity": round(face.similarity, 6), "confidence": round(face.confidence, 6)}

    hits: dict[int, list[Document]] = {number: [] for number in near}
    for name, found in (stable_reads(deps, list(asked), read) if asked else {}).items():
        for hit in found:
            own = asked[name][hit.probe]
            faces = [{"id": face.id, **scores(own[place]), "metadata": face.metadata} for place, face in hit.best]
            best = scores(own[hit.best[0][0]])
            judged = {**best, "faces": faces, "match": best["confidence"] >= MATCH}
            hits[hit.probe].append(hit.model_dump(exclude={"best", "probe"}) | judged)
    return hits


def _answer(hits: list[Document], limit: int) -> Document:
    hits.sort(key=lambda hit: (-hit["confidence"], -hit["similarity"], hit["collection"]))
    unassigned = [face | {"collection": hit["collection"]} for hit in hits if not hit["id"] for face in hit["faces"]]
    items = [hit for hit in hits if hit["id"]][:limit]
    return {"match": any(hit["match"] for hit in hits), "items": items, "unassigned": unassigned[:limit]}


def _audit(deps: Deps, scope: Scope, probes: Sequence[Probe], results: list[Document], actor: str) -> None:
    about: Document = dict(probes[0].about) if len(probes) == 1 else {"probes": [probe.about for probe in probes]}
    about |= {"reason": scope.reason} if scope.reason else {}
    found: dict[str | None, list[str]] = {one.name: [] for one in scope.collections} or {None: []}
    for item in (item for result in results for item in result["items"]):
        found[item["collection"]].append(item["id"])
    audit_reads(deps, actor, "search", {name: about | {"identities": ids} for name, ids in found.items()})
