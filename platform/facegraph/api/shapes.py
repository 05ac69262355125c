"""The schemas that several route modules use."""

from typing import Any

import numpy as np
from apiflask import fields
from marshmallow import ValidationError
from numpy.typing import NDArray

from facegraph.api.schemas import Schema, about, either, whole
from facegraph.limits import MAX_DIMENSION, MAX_K, MIN_DIMENSION
from facegraph.metrics import MEASURES, is_judged
from facegraph.store.jobs import JobStatus


class Embedding(fields.Field[NDArray[np.float64]]):
    """Loads as a float64 array. A List of Floats would take seconds over a full batch."""

    def __init__(self, **options: Any) -> None:
        shape = {"type": "array", "items": {"type": "number"}, "minItems": MIN_DIMENSION, "maxItems": MAX_DIMENSION}
        super().__init__(**options | {"metadata": shape | options.get("metadata", {})})

    def _deserialize(self, value: object, *_: object, **__: object) -> NDArray[np.float64]:
        if not isinstance(value, list) or not set(map(type, value)) <= {int, float}:
            raise ValidationError("Must be a flat list of numbers.")
        if not MIN_DIMENSION <= len(value) <= MAX_DIMENSION:
            raise ValidationError(f"Must have {MIN_DIMENSION} to {MAX_DIMENSION:,} values, but has {len(value):,}.")
        try:
            return np.array(value, np.float64)
        except OverflowError as error:
            raise ValidationError("Holds a number that is too large.") from error


class Judged(fields.Boolean):
    """Stands beside a quality, which stays a number for the callers that read it."""

    def __init__(self, quality: str = "quality") -> None:
        meaning = f"False under three distinct faces. `{quality}` is then no probability, and the pages do not show it."
        super().__init__(attribute=quality, dump_only=True, **about(meaning))

    def _serialize(self, value: Any, *_: object, **__: object) -> bool:
        return is_judged(value)


class Face(Schema):
    shows_membership = True

    id = fields.String(required=True)
    identity_id = fields.String(allow_none=True, required=True, **about("Null until it is clustered, or if ignored."))
    confidence = fields.Float(allow_none=True, required=True, **about("How well it fits its identity, from 0 to 1."))
    identity_quality = fields.Float(allow_none=True)
    identity_judged = Judged("identity_quality")
    face_quality = fields.Float(allow_none=True, **about("How clear a face from a photo or video is, from 0 to 1."))
    ignored = fields.Boolean()
    metadata = fields.Dict(required=True)


_Measures = Schema.from_dict({name: fields.Float(allow_none=True) for name in MEASURES})


class Identity(_Measures):  # type: ignore[valid-type,misc]
    shows_membership = True

    id = fields.String(required=True)
    name = fields.String(allow_none=True, required=True)
    size = fields.Integer(required=True)
    distinct_size = fields.Integer(allow_none=True, **about("Counts near-copies of a picture once."))
    quality = fields.Float(allow_none=True, required=True, **about("How likely it is to be one person, from 0 to 1."))
    judged = Judged()
    status = fields.String(required=True)
    version = fields.Integer(required=True, **about("Rises when its faces or its name change."))
    notes = fields.String(allow_none=True)
    metadata = fields.Dict(**about("Its own, with that of all that merged into it."))
    metadata_clashes = fields.Dict(**about("For a key on which those differ: each `identity_id` with its `value`."))
    created_at = fields.DateTime(allow_none=True)


class Job(Schema):
    id = fields.String(required=True)
    kind = fields.String()
    collection = fields.String()
    status = fields.String(required=True, **about(either(*JobStatus)))
    stage = fields.String(allow_none=True)
    done = fields.Integer(allow_none=True, **about("Steps done in this stage."))
    total = fields.Integer(allow_none=True)
    error = fields.String(allow_none=True)
    result = fields.Dict(allow_none=True)
    by = fields.String(allow_none=True)
    created_at = fields.DateTime(allow_none=True)
    started_at = fields.DateTime(allow_none=True)
    finished_at = fields.DateTime(allow_none=True)


class CitedDecision(Schema):
    id = fields.String(required=True)
    kind = fields.String(required=True)
    by = fields.String()
    at = fields.DateTime()
    note = fields.String(allow_none=True)


class MethodOptions(Schema):
    method = fields.String(allow_none=True, **about("Naming a method starts from that method's defaults."))
    threshold = fields.Float(allow_none=True, **about("The least cosine similarity for an edge."))
    k = whole(1, MAX_K, strict=True, allow_none=True, **about("Neighbours per face."))
    settings = fields.Dict(allow_none=True, **about("The method's own settings."))
    faiss_index = fields.String(
        allow_none=True, **about("A faiss index string, which finds the neighbours. `none` is facegraph's own search.")
    )
