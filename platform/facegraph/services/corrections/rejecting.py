"""Takes one face out of an identity, reading and writing no more for a large identity than for a small one."""

from facegraph.identities.decisions import TOGETHER, Decision
from facegraph.identities.matching import new_id
from facegraph.services.consistency import update_collection
from facegraph.services.deps import Deps
from facegraph.services.membership import Step, apply_steps
from facegraph.services.rearranging import mark_stale
from facegraph.store.collection import Collection
from facegraph.store.graph import Tx


def ties_of(tx: Tx, collection: Collection, rejection: Decision) -> list[str]:
    """The decisions that hold the face in the identity, oldest first."""
    subject = {"row": rejection.sides[0][0], "identity": rejection.identities[0]}
    return tx.column("ties_of_face", collection=collection.name, kinds=sorted(TOGETHER), **subject)


def take_out(deps: Deps, tx: Tx, collection: Collection, rejection: Decision) -> int:
    """Gives the number of faces that moved. One that was alone under an id before it joined gets that id back."""
    name, row, identity = collection.name, rejection.sides[0][0], rejection.identities[0]
    if not (face := tx.one("face_to_reject", collection=name, row=row, identity=identity)):
        return 0
    home = face["returning"] or new_id()
    alone, rest = {"id": home, "size": 1}, {"id": identity, "size": face["size"] - 1}
    step: Step = {
        "create_identities": [] if face["returning"] else [alone],
        "revise_identities": [rest, alone] if face["returning"] else [rest],
        "leave_identities": [row],
        "join_identities": [[home, [row], [face["confidence"]]]],
        "set_clusters": [[row, None if face["cluster"] == home else face["cluster"]]],
        "record_splits": [] if face["returning"] else [[home, identity]],
    }
    apply_steps(tx, collection, [step], "decision", rejection.id)
    tx.run("cut_crossing_edges", collection=name, rows=[row])
    mark_stale(deps, tx, collection, [identity, home])
    update_collection(tx, collection, identities=collection.identities + 1, edits=collection.edits + 1)
    return 1
