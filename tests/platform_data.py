"""Puts faces through the real services, and reads back what the graph holds."""

from collections import Counter, defaultdict

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from facegraph.ingest.faces import Faces
from facegraph.services.faces import add_faces
from facegraph.services.jobs import await_job
from facegraph.services.runs import get_run, request_run
from facegraph.services.sync import sync_folder
from facegraph.store.jobs import Watch
from servers import wait_until

ACTOR = "test"


def load(deps, name, vectors, ids=None, metadata=None, *, first=0, live=False, model=None):
    """The ids default to f0, f1, ..., counted from `first`."""
    ids = ids or [f"f{row}" for row in range(first, first + len(vectors))]
    return add_faces(deps, name, Faces(ids, np.asarray(vectors), metadata, model=model), actor=ACTOR, live=live)


def run(deps, name, *, dry_run=False, rollback_to=None, **options):
    """The run once it has succeeded. It needs the `workers` fixture."""
    queued = request_run(deps, name, options, actor=ACTOR, dry_run=dry_run, rollback_to=rollback_to)
    await_job(deps, queued["id"])
    done = get_run(deps, name, queued["id"])
    assert done["status"] == "succeeded", done
    return done


def membership(cypher, name):
    """Each face's identity id or None, by face id, in the order of import."""
    query = "MATCH (f:Face {collection: $name}) WHERE f._row >= 0 RETURN f.id, f.identity_id ORDER BY f._row"
    return dict(cypher(query, name=name))


def groups(homes):
    """A membership as a set of sets of faces, whatever the ids."""
    found = defaultdict(set)
    for face, identity in homes.items():
        found[identity].add(face)
    return {frozenset(faces) for identity, faces in found.items() if identity is not None}


def true_groups(truth):
    """The same for true labels, with the ids that `load` gives."""
    return groups({f"f{row}": label for row, label in enumerate(truth.tolist())})


def settled(cypher, name, labels="Waiting|Stale"):
    """Wait until the quick worker has placed every face and scored every identity."""
    query = f"MATCH (n:{labels} {{collection: $name}}) RETURN count(n)"
    wait_until(lambda: cypher(query, name=name) == [[0]], 600, what="the quick worker")


def assert_sound(cypher, name):
    """What must be true of any collection at rest."""
    settled(cypher, name)
    faces = cypher(
        """MATCH (f:Face {collection: $name}) WHERE f._row >= 0
        RETURN f.id, f.identity_id, [(f)-[:MEMBER_OF]->(i) | [i.id, i.quality]], f.identity_quality, f.confidence,
               [(f)-[e:SIMILAR_TO]->(g) | [g.id, e.used]]""",
        name=name,
    )
    homes = {face: home for face, home, *_ in faces}
    parts = DisjointSet(homes)
    for face, home, member_of, quality, confidence, edges in faces:
        assert member_of == ([[home, quality]] if home else []), face
        assert home is None or 0 <= confidence <= 1
        targets = [other for other, _ in edges]
        assert face not in targets and len(set(targets)) == len(targets)
        for other in (other for other, used in edges if used):
            assert home and homes[other] == home, f"a used edge leaves the identity of {face}"
            parts.merge(face, other)
    assert groups(homes) == {frozenset(part) for part in parts.subsets() if homes[min(part)]}

    identities = cypher(
        "MATCH (i:Identity {collection: $name}) WHERE i.id IS NOT NULL RETURN i.id, i.status, i.size", name=name
    )
    sizes = Counter(home for home in homes.values() if home)
    assert {id_: size for id_, status, size in identities if status == "active"} == sizes
    counters = cypher("MATCH (c:Collection {name: $name}) RETURN c.faces, c.identities", name=name)
    assert counters == [[len(homes), len(sizes)]]


def imported(deps, name, source, model=None, exclude=(), **options):
    """The report of a sync."""
    return sync_folder(deps, name, Watch(str(source), list(exclude)), model=model, actor=ACTOR, **options).report
