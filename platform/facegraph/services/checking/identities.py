"""Checks that the faces and the identities agree on who belongs where."""

from collections import Counter

from facegraph import store
from facegraph.identities.lineage import Status
from facegraph.services.checking.survey import Fault, Survey
from facegraph.services.core import announce
from facegraph.services.membership import apply_steps, mark_stale
from facegraph.store.checking import SurveyedFace, SurveyedIdentity
from facegraph.store.core import update_collection
from facegraph.store.membership import Step


def _membership(survey: Survey) -> Fault:
    identities = survey.identities

    def agrees(face: SurveyedFace) -> bool:
        if face.identity is None:
            return not face.member_of and not face.was_placed
        return face.identity in identities and face.member_of == [identities[face.identity].node]

    def mend(positions: list[int]) -> None:
        by_node = {identity.node: identity for identity in identities.values()}
        sizes = Counter(face.identity for face in survey.faces if agrees(face))

        def home(face: SurveyedFace) -> str | None:
            """Where the property and the relationship differ, the identity that misses a member has lost this one."""
            known = [by_node[node].id for node in face.member_of if node in by_node]
            known += [face.identity] if face.identity in identities else []
            return max(known, key=lambda id_: (identities[id_].size or 0) - sizes[id_], default=face.identity or None)

        faces = [survey.faces[at] for at in positions]
        homes = [home(face) for face in faces]
        # An identity whose node was deleted comes back under its id, which someone may have saved.
        lost = Counter(id_ for id_ in homes if id_ and id_ not in identities)
        seq = survey.collection.seq
        store.membership.create_identities(survey.tx, survey.name, [{"id": i, "size": n} for i, n in lost.items()], seq)
        members = [(face.node, id_) for face, id_ in zip(faces, homes, strict=True)]
        store.checking.mend_members(survey.tx, survey.name, members, seq)
        changed = sorted({id_ for id_ in homes if id_})
        announce(survey.tx, survey.collection, "repair", rows=[face.row for face in faces], identities=changed)

    items = {at: face.id for at, face in enumerate(survey.faces) if not agrees(face)}
    return Fault("faces have an identity_id that differs from their MEMBER_OF", items, mend)


def _standing(survey: Survey) -> Fault:
    sizes = Counter(face.identity for face in survey.faces)

    def heir(identity: SurveyedIdentity) -> str | None:
        known = (str(id_) for id_ in (identity.merged_into, *identity.heirs) if id_ in survey.identities)
        return next((id_ for id_ in known if id_ != identity.id), None)

    def sound(identity: SurveyedIdentity) -> bool:
        if size := sizes[identity.id]:
            described = identity.status == Status.ACTIVE and identity.quality is not None
            return described and identity.size == identity.members == size
        if identity.members or identity.size is not None:
            return False
        if identity.status == Status.MERGED:
            return identity.heirs == [identity.merged_into] == [heir(identity)]
        return identity.status in (Status.DISSOLVED, Status.ERASED)

    def mend(ids: list[str]) -> None:
        store.checking.mend_identities(survey.tx, survey.name, ids)
        heirs = {id_: heir(survey.identities[id_]) for id_ in ids if not sizes[id_]}
        step: Step = {
            "revise_identities": [{"id": id_, "size": sizes[id_]} for id_ in ids if sizes[id_]],
            "retire_identities": [
                {
                    "id": id_,
                    "status": Status.MERGED if into else Status.DISSOLVED,
                    "heir": into,
                    "successors": None if into else [],
                }
                for id_, into in heirs.items()
            ],
        }
        apply_steps(survey.tx, survey.collection, [step], "repair", None)
        mark_stale(survey.deps, survey.tx, survey.collection, ids)

    items = {id_: id_ for id_, identity in survey.identities.items() if not sound(identity)}
    return Fault("identities have a wrong size, status, quality or heir", items, mend)


def _identity_count(survey: Survey) -> Fault:
    stored, counted = (
        survey.collection.identities,
        sum(one.status == Status.ACTIVE for one in survey.identities.values()),
    )

    def mend(_: object) -> None:
        update_collection(survey.tx, survey.collection, identities=counted)

    return Fault("counts of identities are wrong", {0: f"{stored} for {counted}"} if stored != counted else {}, mend)


def _scores(survey: Survey) -> Fault:
    """Those of a stale identity are on their way."""
    fresh = {id_: identity.quality for id_, identity in survey.identities.items() if not identity.stale}

    def mend(positions: list[int]) -> None:
        faces = [survey.faces[at] for at in positions]
        store.checking.mend_confidence(survey.tx, [face.node for face in faces])
        mark_stale(survey.deps, survey.tx, survey.collection, sorted({str(face.identity) for face in faces}))

    items = {
        at: face.id
        for at, face in enumerate(survey.faces)
        if face.identity in fresh and face.identity_quality != fresh[face.identity]
    }
    return Fault("faces have a wrong confidence or identity_quality", items, mend)


IDENTITY_CHECKS = (_membership, _standing, _identity_count, _scores)
