"""Chooses the face model for the photos of a collection."""

from facegraph.errors import Conflict, NotFound
from facegraph.ingest.media import ModelSpec, resolve_model
from facegraph.services.core import Deps, check_model, put_collection, read_collection
from facegraph.store import Collection


def model_of(deps: Deps, collection: Collection, wanted: str | None = None) -> ModelSpec:
    """The model that the collection records. Only one with no faces yet may take another."""
    if collection.rows and not collection.model:
        raise Conflict(
            f"The collection {collection.name!r} holds embeddings from a model that it does not name, so photos cannot "
            "be compared with them. Name the model with `facegraph configure --model`, or use another collection."
        )
    model = resolve_model(deps.settings, wanted or collection.model)
    check_model(collection, model.name, model.dimension)
    return model


def prepare_collection(deps: Deps, name: str, wanted: str | None, *, actor: str) -> tuple[Collection, ModelSpec]:
    """Creates the collection if need be, but not before the model is known to be there."""
    try:
        collection = read_collection(deps, name)
    except NotFound:
        model = resolve_model(deps.settings, wanted)
    else:
        model = model_of(deps, collection, wanted)
        if collection.rows:
            return collection, model
    return put_collection(deps, name, {"model": model.name, "dimension": model.dimension}, actor=actor)[0], model
