"""The review queue: the last run's questions, less those that the present state has settled."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from facegraph.errors import Conflict, InvalidInput
from facegraph.identities.decisions import APART, TOGETHER
from facegraph.identities.review import KINDS
from facegraph.services.consistency import stable_read
from facegraph.services.deps import Deps
from facegraph.services.events import audit_read
from facegraph.services.paging import DEFAULT_LIMIT, Cursors, Page
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx
from facegraph.store.metadata import from_properties
from facegraph.store.vault import Arrays
from facegraph.values import name_key

_CHUNK = 100


def review_queue(
    deps: Deps, name: str, *, kind: str | None = None, limit: int = DEFAULT_LIMIT, cursor: str | None = None, actor: str
) -> Page:
    """Each item asks whether two faces are one person, or whether a face belongs in its identity.

    `yes` and `no` are the decisions that answer it.
    """
    if kind not in (None, *KINDS):
        raise InvalidInput(f"No kind of question is called {kind!r:.80}. Choose from: {', '.join(KINDS)}.")

    def read(tx: Tx, collection: Collection) -> Page:
        cursors = Cursors(deps, "review", collection.uid, kind)
        bundle, passed = cursors.read(cursor, [collection.review, 0])
        if bundle != collection.review:
            raise Conflict(f"A run has made a new queue since the cursor {cursor!r:.80}. Start again without it.")
        questions = deps.folder(collection).load(bundle)
        if not questions:
            return Page([])
        places = np.flatnonzero(np.isin(questions["kind"], range(len(KINDS)) if kind is None else KINDS.index(kind)))
        found = list(islice(_open(tx, collection, questions, places[places >= passed].tolist()), limit + 1))
        return cursors.page(found, limit, lambda item: [bundle, item["rank"]])

    page = stable_read(deps, name, read)
    audit_read(deps, actor, "review.read", name, faces=[face["id"] for item in page.items for face in item["faces"]])
    return page


def _open(tx: Tx, collection: Collection, questions: Arrays, places: list[int]) -> Iterator[dict[str, Any]]:
    # Two identities count as told apart once a decision has a face of each on opposite sides.
    sides = tx.all("decided_sides", collection=collection.name, kinds=sorted(APART))
    parted = {frozenset((a, b)) for side in sides for a in side["first"] for b in side["second"]}
    for start in range(0, len(places), _CHUNK):
        chunk = places[start : start + _CHUNK]
        pairs = np.column_stack([questions["first"][chunk], questions["second"][chunk]])
        wanted = np.unique(pairs).tolist()
        found = tx.all("review_faces", collection=collection.name, rows=wanted, kinds=sorted(TOGETHER))
        present = {entry["face"]["_row"]: entry for entry in found}
        for place, rows in zip(chunk, pairs.tolist(), strict=True):
            if not present.keys() >= set(rows):
                continue
            first, second = (present[row] for row in rows)
            kind = KINDS[questions["kind"][place]]
            identities = frozenset((first["identity"]["id"], second["identity"]["id"]))
            if kind == "member":
                if len(identities) == 1 and not first["bound"]:
                    yield _item(questions, place, kind, first, second)
            elif len(identities) == 2 and identities not in parted and not _named_differently(first, second):
                parted.add(identities)  # earlier answers can turn two questions into the same one
                yield _item(questions, place, kind, first, second)


def _named_differently(*entries: Mapping[str, Any]) -> bool:
    return len({name_key(name) for entry in entries if (name := entry["identity"]["name"])}) > 1


def _item(questions: Arrays, place: int, kind: str, *entries: Mapping[str, Any]) -> dict[str, Any]:
    faces = [entry["face"] for entry in entries]
    ids = [face["id"] for face in faces]
    return {
        "rank": place + 1,
        "kind": kind,
        "faces": [
            {key: face.get(key) for key in ("id", "identity_id", "confidence")} | {"metadata": from_properties(face)}
            for face in faces
        ],
        "identities": [entry["identity"] for entry in entries[: 1 if kind == "member" else 2]],
        "similarity": round(float(questions["similarity"][place]), 6),
        "priority": round(float(questions["priority"][place]), 6),
        "yes": {"kind": "same", "faces": ids},
        "no": {"kind": "reject", "faces": ids[:1], "identities": [faces[0]["identity_id"]]}
        if kind == "member"
        else {"kind": "different", "faces": ids},
    }
