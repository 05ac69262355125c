"""Checks the faces against the vault and the ledger, and the collection's own node."""

from collections.abc import Callable
from functools import partial

import numpy as np

from facegraph import store
from facegraph.services.checking.survey import Fault, Survey
from facegraph.services.erasure import Erased, erase_rows
from facegraph.store.collection import FLAGS
from facegraph.store.core import update_collection
from facegraph.store.vault import RUN_BUNDLES

_ACTOR = "repair"
_LENGTH_TOLERANCE = 1e-3


def _vector_file(survey: Survey) -> Fault:
    path, needed = survey.folder.vector_file, survey.collection.rows * survey.folder.row_bytes
    short = (path.stat().st_size if path.exists() else 0) < needed
    remedy = "Mount the vault there, or restore a backup."
    return Fault("vector files are missing or short", {path: str(path)} if short else {}, remedy=remedy)


def _damaged_vectors(survey: Survey) -> Fault:
    damaged = np.flatnonzero(~(np.abs(survey.lengths[survey.rows] - 1) < _LENGTH_TOLERANCE))
    items = {at: survey.faces[at].id for at in damaged.tolist()}
    return Fault("faces have a damaged vector", items, remedy="Restore a backup, or erase those faces.")


def _flags(survey: Survey) -> Fault:
    """Only a run that has not committed may be about, and it sets `holding` alone."""
    collection, runs = survey.collection, {job.id for job in survey.jobs}
    flags = {flag: getattr(collection, flag) for flag in FLAGS}
    stuck = {flag: flag for flag, run in flags.items() if run is not None and (flag != "holding" or run not in runs)}

    def mend(names: list[str]) -> None:
        update_collection(survey.tx, collection, **dict.fromkeys(names), epoch=collection.epoch + 1)

    return Fault("flags wait for a run that is not under way", stuck, mend)


def _bundles(survey: Survey) -> Fault:
    named = {what: getattr(survey.collection, what) for what in RUN_BUNDLES}
    lost = {what: what for what, bundle in named.items() if bundle and not RUN_BUNDLES[what] <= _arrays(survey, bundle)}

    def mend(names: list[str]) -> None:
        update_collection(survey.tx, survey.collection, **dict.fromkeys(names))

    return Fault("files of the last run are missing or cut short", lost, mend)


def _arrays(survey: Survey, bundle: str) -> set[str]:
    try:
        return set(survey.folder.load(bundle) or ())
    except (ValueError, EOFError):
        return set()


def _strays(survey: Survey) -> Fault:
    return Fault(
        "Face nodes have no vector", survey.strays, lambda nodes: store.checking.delete_nodes(survey.tx, nodes)
    )


def _ownerless_vectors(survey: Survey) -> Fault:
    """No erasure could ever reach them."""
    ownerless = np.setdiff1d(np.flatnonzero(survey.lengths != 0), survey.rows).tolist()
    return Fault("vectors have no Face node", {row: f"row {row}" for row in ownerless}, partial(_erasure, survey))


def _erased_faces(survey: Survey) -> Fault:
    erased = Erased(survey.deps, survey.name)
    items = {face.row: face.id for face in survey.faces if erased.find(erased.faces, face.id)}
    return Fault("faces are in the ledger as erased", items, partial(_erasure, survey))


def _erasure(survey: Survey, rows: list[int]) -> Callable[[], object]:
    return partial(erase_rows, survey.deps, survey.name, lambda *_: rows, actor=_ACTOR, recorded=True)


def _face_count(survey: Survey) -> Fault:
    stored, counted = survey.collection.faces, len(survey.faces)
    items = {"faces": f"{stored} for {counted}"} if stored != counted else {}
    return Fault(
        "counts of faces are wrong", items, lambda _: update_collection(survey.tx, survey.collection, faces=counted)
    )


FACE_CHECKS = (
    _vector_file,
    _damaged_vectors,
    _flags,
    _bundles,
    _strays,
    _ownerless_vectors,
    _erased_faces,
    _face_count,
)
