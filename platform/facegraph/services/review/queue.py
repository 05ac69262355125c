"""The review queue: the last run's questions, less those that the present state has settled."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from facegraph import store
from facegraph.errors import Conflict, InvalidInput
from facegraph.identities.journeys import journeys
from facegraph.identities.kinds import APART, TOGETHER, Kind
from facegraph.identities.review import KINDS
from facegraph.services.core import DEFAULT_LIMIT, Cursors, Deps, Page, audit_read, stable_read
from facegraph.store import Collection, Tx
from facegraph.store.review import Questioned
from facegraph.store.vault import Arrays
from facegraph.values import Document, name_key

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
        bundle, passed = cursors.read(cursor, (collection.review, 0))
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


def _open(tx: Tx, collection: Collection, questions: Arrays, places: list[int]) -> Iterator[Document]:
    # Two identities count as told apart once a decision has a face of each on opposite sides.
    sides = store.review.decided_sides(tx, collection.name, APART)
    parted = {frozenset((a, b)) for first, second in sides for a in first for b in second}
    for start in range(0, len(places), _CHUNK):
        chunk = places[start : start + _CHUNK]
        pairs = np.column_stack([questions["first"][chunk], questions["second"][chunk]])
        wanted = np.unique(pairs).tolist()
        found = store.review.review_faces(tx, collection.name, wanted, TOGETHER)
        present = {entry.face.row: entry for entry in found}
        for place, rows in zip(chunk, pairs.tolist(), strict=True):
            if not present.keys() >= set(rows):
                continue
            first, second = (present[row] for row in rows)
            kind = KINDS[questions["kind"][place]]
            identities = frozenset((first.identity.id, second.identity.id))
            if kind == "member":
                if len(identities) == 1 and not first.bound:
                    yield _item(questions, place, kind, first, second)
            elif kind == "travel":
                if len(identities) == 1 and (journey := _journey(tx, collection, rows)):
                    yield _item(questions, place, kind, first, second) | {"journey": journey}
            elif len(identities) == 2 and identities not in parted and not _named_differently(first, second):
                parted.add(identities)  # earlier answers can turn two questions into the same one
                yield _item(questions, place, kind, first, second)


def _journey(tx: Tx, collection: Collection, rows: list[int]) -> Document | None:
    """None once a person has answered, or has corrected a time or a place."""
    stops, answered = store.review.journey_ends(tx, collection.name, rows)
    if answered or len(stops) != 2:
        return None
    km, hours, impossible = (found.item() for found in journeys(*np.array(stops)[:, None]))
    return {"km": round(km, 1), "hours": round(hours, 3)} if impossible else None


def _named_differently(*entries: Questioned) -> bool:
    return len({name_key(name) for entry in entries if (name := entry.identity.name)}) > 1


def _item(questions: Arrays, place: int, kind: str, *entries: Questioned) -> Document:
    ids, homes = [entry.face.id for entry in entries], [entry.identity for entry in entries]
    no = {"kind": Kind.DIFFERENT, "faces": ids}
    if kind == "travel":
        homes = homes[:1]
    if kind == "member":
        homes, no = homes[:1], {"kind": Kind.REJECT, "faces": ids[:1], "identities": [homes[0].id]}
    return {
        "rank": place + 1,
        "kind": kind,
        "faces": [entry.face.pick("id", "identity_id", "confidence", "metadata") for entry in entries],
        "identities": [
            {"id": one.id, "name": one.name, "size": one.size, "quality": one.measures.get("quality")} for one in homes
        ],
        "similarity": round(float(questions["similarity"][place]), 6),
        "priority": round(float(questions["priority"][place]), 6),
        "yes": {"kind": Kind.SAME, "faces": ids},
        "no": no,
    }
