"""Takes one face out of an identity, reading and writing no more for a large identity than for a small one."""

from facegraph import store
from facegraph.identities.decisions import Decision
from facegraph.identities.kinds import TOGETHER
from facegraph.identities.matching import new_id
from facegraph.services.core import Deps
from facegraph.services.membership import apply_steps, mark_stale
from facegraph.store import Collection, Tx
from facegraph.store.core import update_collection
from facegraph.store.membership import Step


def ties_of(tx: Tx, collection: Collection, rejection: Decision) -> list[str]:
    """The decisions that hold the face in the identity, oldest first."""
    return store.corrections.ties_of_face(tx, collection.name, rejection.sides[0][0], rejection.identities[0], TOGETHER)


def take_out(deps: Deps, tx: Tx, collection: Collection, rejection: Decision) -> int:
    """Gives the number of faces that moved. One that was alone under an id before it joined gets that id back."""
    name, row, identity = collection.name, rejection.sides[0][0], rejection.identities[0]
    if not (face := store.corrections.face_to_reject(tx, name, row, identity)):
        return 0
    home = face.returning or new_id()
    alone, rest = {"id": home, "size": 1}, {"id": identity, "size": face.size - 1}
    step: Step = {
        "create_identities": [] if face.returning else [alone],
        "revise_identities": [rest, alone] if face.returning else [rest],
        "leave_identities": [row],
        "join_identities": [(home, [row], [face.confidence])],
        "set_clusters": [(row, None if face.cluster == home else face.cluster)],
        "record_splits": [] if face.returning else [(home, identity)],
    }
    apply_steps(tx, collection, [step], "decision", rejection.id)
    store.membership.cut_crossing_edges(tx, name, [row])
    mark_stale(deps, tx, collection, [identity, home])
    update_collection(tx, collection, identities=collection.identities + 1, edits=collection.edits + 1)
    return 1
