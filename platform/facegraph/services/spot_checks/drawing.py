"""Starts a spot check: draws its pairs from the identities as they are now."""

import json
import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import count

import numpy as np

from facegraph import store
from facegraph.accuracy.pairs import Pool
from facegraph.errors import Conflict, InvalidInput
from facegraph.limits import MAX_SPOT_CHECK_PAIRS, MAX_SPOT_CHECK_VALUES, MAX_SPOT_CHECKS
from facegraph.services.core import Deps, audit, locked, read_one_run, storable
from facegraph.services.scores import nearby_rows
from facegraph.services.spot_checks.results import describe, find_check
from facegraph.store import Collection, Tx
from facegraph.store.metadata import property_for
from facegraph.store.metadata_filter import Filter
from facegraph.values import Document, composed
from facegraph.vectors import Labels

USUAL_PAIRS = 100
_USUAL_A_VALUE, _FEWEST_A_VALUE = 40, 10
_NEAR = 20
_PATIENCE_SECONDS = 30.0


def start_spot_check(
    deps: Deps, name: str, *, pairs: int | None = None, key: str | None = None, values: Sequence[str] = (), actor: str
) -> Document:
    """With a metadata `key`, the pairs are shared among its values, or among the `values` given."""
    if key is not None and not storable(key):
        raise InvalidInput(f"No metadata key can be called {key!r:.80}.")
    if values and key is None:
        raise InvalidInput("Values belong to a metadata key. Give the key too.")
    deps.require_space()
    collection, labels, groups, found = read_one_run(
        deps, name, lambda tx, now: (now, *_placed(tx, now, key, values)), _PATIENCE_SECONDS
    )
    pairs = max(USUAL_PAIRS, _USUAL_A_VALUE * len(found)) if pairs is None else pairs
    if not (fewest := _FEWEST_A_VALUE * len(found)) <= pairs <= MAX_SPOT_CHECK_PAIRS:
        raise InvalidInput(f"This spot check takes {fewest} to {MAX_SPOT_CHECK_PAIRS:,} pairs, but this is {pairs:,}.")

    rng, vectors = np.random.default_rng(), deps.folder(collection).vectors(collection.rows)
    pool = Pool(vectors, labels, groups, lambda rows: nearby_rows(deps, collection, vectors[rows], _NEAR)[0], rng)
    samples = [pool.draw(group, pairs // len(found), rng) for group in range(len(found))]
    drawn = [(group, pair) for group, (_, own) in enumerate(samples) for pair in own]
    drawn = [drawn[at] for at in rng.permutation(len(drawn))]  # so that any first few are a fair sample too
    items = [
        (*pair.rows, {"number": number, "group": group, "value": found[group], "band": pair.band, "times": pair.times})
        for number, (group, pair) in enumerate(drawn, 1)
    ]
    with locked(deps, name) as (tx, now):
        if now.uid != collection.uid:
            raise Conflict(f"The collection {name!r} was replaced while the pairs were drawn. Try again.")
        if len(store.spot_checks.of_collection(tx, name)) >= MAX_SPOT_CHECKS:
            raise Conflict(f"The collection {name!r} has {MAX_SPOT_CHECKS} spot checks, the limit. Remove one.")
        id_ = f"s{secrets.token_hex(6)}"
        public = {"seq": now.seq, "by": actor, "created_at": datetime.now(UTC), "key": key, "run": collection.last_run}
        private = {
            "_epoch": collection.epoch,
            "_edits": collection.edits,
            "_frames": json.dumps([asdict(frame) for frame, _ in samples]),
            "_firsts": [first for first, _, _ in items],
        }
        store.spot_checks.create(tx, name, id_, public | private, items)
        audit(deps, tx, actor, "spot_check.start", name, id=id_, key=key, pairs=len(items))
        return describe(tx, now, find_check(tx, now, id_))


def _placed(
    tx: Tx, collection: Collection, key: str | None, values: Sequence[str]
) -> tuple[Labels, Labels, Sequence[str | None]]:
    """Each row's identity and group, as numbers or -1, and each group's value."""
    names = [] if key is None else list(map(property_for, Filter(key, []).keys))
    labels, groups = np.full((2, collection.rows), -1)
    identities: dict[str, int] = defaultdict(count().__next__)
    wanted, found = set(map(composed, values)), dict[str, int]()

    def group_of(value: object) -> int:
        text = composed(value) if isinstance(value, str) else json.dumps(value, default=str)
        if wanted and text not in wanted:
            return -1
        if text not in found and len(found) == MAX_SPOT_CHECK_VALUES:
            raise InvalidInput(
                f"The key {key!r:.80} has over {MAX_SPOT_CHECK_VALUES} values, which is the limit for a spot check. "
                "Name the values to check, or choose another key."
            )
        return found.setdefault(text, len(found))

    for start, end in collection.spans():
        rows, homes, held = store.spot_checks.placed_faces(tx, collection.name, start, end, names)
        labels[rows] = [identities[home] for home in homes]
        groups[rows] = 0 if key is None else [group_of(one[0]) if one else -1 for one in held]
    if np.count_nonzero(labels >= 0) < 2:
        raise Conflict(f"Under two faces of {collection.name!r} have an identity. Add faces, and start a run first.")
    if absent := wanted - found.keys():
        raise InvalidInput(f"No face with an identity has {min(absent)!r:.80} as its {key!r:.80}. Check the spelling.")
    if key is not None and not found:
        raise InvalidInput(f"No face with an identity has the metadata key {key!r:.80}. Check the spelling.")
    return labels, groups, [None] if key is None else list(found)
