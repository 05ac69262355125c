"""Loads a batch of faces one at a time, so that it never takes much more memory than its text."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from apiflask import fields
from marshmallow import ValidationError
from numpy.typing import NDArray

from facegraph.api.inputs import parse
from facegraph.errors import InvalidInput
from facegraph.ingest.faces import Faces
from facegraph.limits import MAX_BATCH
from facegraph.values import Document


class _Packed(Sequence[Document]):
    """Metadata, each face's kept as JSON until it is asked for."""

    def __init__(self) -> None:
        self.texts: list[bytes] = []

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, row: Any) -> Any:
        return json.loads(self.texts[row])


class FaceList(fields.List[Document]):
    """Gives `Faces`, or names the first face that is wrong."""

    def __init__(self, face: fields.Nested) -> None:
        super().__init__(face, required=True, metadata={"minItems": 1, "maxItems": MAX_BATCH})

    def _deserialize(self, value: object, *_: object, **__: object) -> Any:
        if not isinstance(value, list) or not 1 <= len(value) <= MAX_BATCH:
            raise ValidationError(f"Must be a list of 1 to {MAX_BATCH:,} faces.")
        ids, metadata, matrix = [], _Packed(), np.empty((0, 0), np.float16)
        for row, item in enumerate(value):
            try:
                face = self.inner.deserialize(parse(bytes(item)) if isinstance(item, memoryview) else item)
            except ValidationError as error:
                raise ValidationError({row: error.messages}) from error
            vector = face["embedding"]
            if not row:
                matrix = np.zeros((len(value), len(vector)), np.float16)
            if len(vector) != matrix.shape[1]:
                raise InvalidInput(
                    f"The embedding in row {row} (face {face['id']!r}) has {len(vector)} values, but the one in "
                    f"row 0 has {matrix.shape[1]}. Give every face the same dimension.",
                    row=row,
                )
            matrix = matrix.astype(np.result_type(matrix, _narrowest(vector)), copy=False)
            matrix[row] = vector
            ids.append(face["id"])
            text = json.dumps(face.get("metadata") or {}, ensure_ascii=False, separators=(",", ":"))
            metadata.texts.append(text.encode(errors="surrogatepass"))
        return Faces(ids, matrix, metadata if set(metadata.texts) != {b"{}"} else None)


def _narrowest(vector: NDArray[np.float64]) -> type[np.floating]:
    """The type that loses nothing of it. A quantised value has two or three bytes of text, and a double has eight."""
    with np.errstate(over="ignore"):
        return next((kind for kind in (np.float16, np.float32) if (vector.astype(kind) == vector).all()), np.float64)
