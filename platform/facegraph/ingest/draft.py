"""The checks that faces from any file must pass."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facegraph import vectors
from facegraph.errors import InvalidInput
from facegraph.ingest.faces import Faces, Metadata, NumberedIds
from facegraph.ingest.table import shown
from facegraph.limits import MAX_ID_LENGTH, MAX_METADATA_BYTES, MAX_METADATA_KEYS
from facegraph.parts import blocks, unnamed_array
from facegraph.values import is_unicode

Check = Callable[[str, Metadata | None], object]
"""Takes a face's id and metadata, and raises InvalidInput if they are unfit."""

_CHUNK_VALUES = 1 << 17  # stays in the processor's cache
_MOST_HELD = 250_000


@dataclass(frozen=True)
class Draft:
    """Every row of a file, good or bad."""

    embeddings: NDArray[np.number]
    place: Callable[[int], str] = "row {}".format  # how a message names a row
    ids: Sequence[str] | None = None
    metadata: Sequence[Metadata] | None = None
    faults: dict[int, str] = field(default_factory=dict)  # the rows already known to be bad
    notes: list[str] = field(default_factory=list)
    named_dimensions: bool = False  # the file itself says that all these numbers are the embedding


def accept(path: Path, draft: Draft, dimension: int | None, skip_invalid: bool, check: Check | None) -> Faces:
    count, length = draft.embeddings.shape
    if dimension is not None and dimension != length:
        raise InvalidInput(f"The embeddings in {path} have {length:,} values, not {dimension:,}. Check the dimension.")
    notes = list(draft.notes)
    if draft.ids is None:
        notes.append(f"There are no ids, so the faces are called {path.stem}:0, {path.stem}:1 and so on.")
    ids = NumberedIds(f"{path.stem}:", range(count)) if draft.ids is None else draft.ids
    if count <= _MOST_HELD and draft.ids is None:
        ids = list(ids)

    faults = dict(_embedding_faults(draft.embeddings)) | dict(_metadata_faults(draft.metadata or ())) | draft.faults
    if draft.ids is not None or any(_id_faults(ids[-1:], {}, draft.place)):  # made-up ids stand or fall together
        faults |= dict(_id_faults(ids, faults, draft.place))
    if check:
        for row in (row for row in range(count) if row not in faults):
            try:
                check(ids[row], draft.metadata[row] if draft.metadata else None)
            except InvalidInput as error:
                faults[row] = str(error).removesuffix(".")
    skipped = [f"{draft.place(row)}{_named(ids[row])}: {faults[row]}" for row in sorted(faults)]
    if skipped and (not skip_invalid or len(skipped) == count):
        more = f" There are {len(skipped):,} bad rows in all." if len(skipped) > 1 else ""
        remedy = "Correct the file" + (", or leave bad rows out with --skip-invalid." if len(skipped) < count else ".")
        raise InvalidInput(f"{path}, {skipped[0]}.{more} {remedy}")

    embeddings, metadata = draft.embeddings, draft.metadata
    if faults:
        kept = np.delete(np.arange(count), list(faults))
        embeddings, ids = _only(embeddings, kept), [ids[row] for row in map(int, kept)]
        metadata = metadata and [metadata[row] for row in map(int, kept)]
    if dimension is None and not draft.named_dimensions:
        _refuse_counting_column(path, embeddings)
    if keys := list(dict.fromkeys(key for values in metadata or () for key in values)):
        notes.append(f"Metadata: {', '.join(keys[:30])}{', ...' if len(keys) > 30 else '.'}")
    return Faces(ids, embeddings, metadata, [f"{len(ids):,} faces with {length:,} values each.", *notes], skipped)


def _only(embeddings: NDArray[np.number], rows: NDArray[np.integer]) -> NDArray[np.number]:
    if len(rows) <= _MOST_HELD:
        return embeddings.take(rows, axis=0)
    shape = len(rows), embeddings.shape[1]
    return unnamed_array(shape, embeddings.dtype, (embeddings[rows[block]] for block in blocks(*shape)))


def _named(face_id: str) -> str:
    return f" (face {shown(face_id)})" if face_id else ""


def _embedding_faults(matrix: NDArray[np.number]) -> Iterator[tuple[int, str]]:
    step = _CHUNK_VALUES // matrix.shape[1]
    for start in range(0, len(matrix), step):
        for offset, reason in vectors.faults(matrix[start : start + step]).items():
            yield start + offset, f"its embedding {reason}"


def _id_faults(ids: Sequence[str], bad: dict[int, str], place: Callable[[int], str]) -> Iterator[tuple[int, str]]:
    first_row: dict[str, int] = {}
    for row, face_id in enumerate(ids):
        if row in bad:
            continue
        if not face_id.strip():
            yield row, "it has no id"
        elif len(face_id) > MAX_ID_LENGTH:
            yield row, f"its id is longer than {MAX_ID_LENGTH} characters"
        elif not is_unicode(face_id):
            yield row, "its id is not valid Unicode"
        elif first_row.setdefault(face_id, row) != row:
            yield row, f"its id is a duplicate of that in {place(first_row[face_id])}"


def _metadata_faults(metadata: Sequence[Metadata]) -> Iterator[tuple[int, str]]:
    for row, values in enumerate(metadata):
        text = json.dumps(values, ensure_ascii=False)
        if len(values) > MAX_METADATA_KEYS:
            yield row, f"its metadata has more than {MAX_METADATA_KEYS} keys"
        elif not is_unicode(text):
            yield row, "its metadata is not valid Unicode"
        elif len(text.encode()) > MAX_METADATA_BYTES:
            yield row, f"its metadata is larger than {MAX_METADATA_BYTES:,} bytes"


def _refuse_counting_column(path: Path, matrix: NDArray[np.number]) -> None:
    """An id or label among unnamed numbers would outweigh the real embedding, and nothing would show it."""
    sample = np.asarray(matrix[:: len(matrix) // 1000 + 1], np.float64)
    if len(sample) < 2:
        return
    whole = (sample == sample.round()).all(axis=0)
    if whole.all():  # quantised embeddings, in which only a column that counts up stands out
        suspect = (np.diff(sample, axis=0) > 0).all(axis=0) & (len(sample) >= 12)
    else:
        # A few short rows of 0 and 1 are more likely a small example than a column of labels.
        telling = (np.abs(sample).max(axis=0) >= 2) | (sample.size >= 64)
        suspect = whole & telling & (np.ptp(sample, axis=0) > 0) & (whole.mean() <= 0.5)
    if suspect.any():
        column = int(suspect.argmax())
        examples = ", ".join(f"{value:.0f}" for value in matrix[:3, column])
        raise InvalidInput(
            f"Value {column + 1} of each embedding in {path} is a whole number ({examples}, ...), so it looks like an "
            "id, index or label. Remove that column, or give it a name such as `id` or `label` in a header. If it is "
            f"part of the embedding, say so with --dimension {matrix.shape[1]}."
        )
