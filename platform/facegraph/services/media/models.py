"""Chooses the face model for the photos of a collection."""

from dataclasses import replace

from facegraph.errors import Conflict, NotFound
from facegraph.ingest.media import ModelSpec, resolve_model
from facegraph.services.core import Deps, check_model, locked, put_collection, read_collection, unsaved_collection
from facegraph.store import Collection
from facegraph.store.core import update_collection


def model_of(
    deps: Deps,
    collection: Collection,
    wanted: str | None = None,
    *,
    detector: str | None = None,
    min_face: int | None = None,
) -> ModelSpec:
    """The model and the detector that the collection records. Only one with no faces yet may take another model."""
    if collection.rows and not collection.model:
        raise Conflict(
            f"The collection {collection.name!r} holds embeddings from a model that it does not name, so photos cannot "
            "be compared with them. Name the model with `facegraph configure --model`, or use another collection."
        )
    if collection.rows and wanted == (collection.model or "").partition(":")[0]:
        wanted = None  # of several files of that kind, the collection's own
    if collection.rows or wanted in (None, collection.model):
        detector = detector or collection.photo_detector
    model = resolve_model(deps.settings, wanted or collection.model, detector=detector, min_face=min_face)
    check_model(collection, model.name, model.dimension)
    return model


def prepare_collection(
    deps: Deps, name: str, wanted: str | None, *, actor: str, min_face: int | None = None
) -> tuple[Collection, ModelSpec]:
    """Creates the collection if need be, but not before the model is known to be there. It records the model."""
    try:
        collection = read_collection(deps, name)
    except NotFound:
        collection, model = unsaved_collection(name, {}), resolve_model(deps.settings, wanted, min_face=min_face)
    else:
        model = model_of(deps, collection, wanted, min_face=min_face)
    # One with faces has another name only if they came as embeddings, which named no file.
    if not collection.rows or collection.model != model.name:
        collection, _ = put_collection(deps, name, {"model": model.name, "dimension": model.dimension}, actor=actor)
    if collection.detector != model.detector:
        with locked(deps, name) as (tx, now):
            if now.detector == collection.detector:
                update_collection(tx, now, detector=model.detector)
        collection = replace(collection, detector=model.detector)
    return collection, model
