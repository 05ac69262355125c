"""Searches with a face from a photo, which is never stored."""

import threading
from collections.abc import Sequence
from typing import IO

from facegraph.errors import InvalidInput
from facegraph.ingest.media import faces_in_photo
from facegraph.services.core import Deps, read_collection
from facegraph.services.media import model_of
from facegraph.services.search.finding import DEFAULT_RESULTS, LEAD, search_embedding
from facegraph.values import Document

# A decoded photo can take a gigabyte, and the web server has many threads.
_decoding = threading.BoundedSemaphore(2)


def search_photo(
    deps: Deps,
    names: Sequence[str],
    photo: IO[bytes],
    *,
    face: int | None = None,
    limit: int = DEFAULT_RESULTS,
    min_confidence: float = LEAD,
    actor: str,
) -> Document:
    """The collections share a model. `face` counts the photo's faces from 0 at the left; the default is the largest.

    Beside what any search gives, `detected` has every face's box, and `searched` says which was used.
    """
    model = model_of(deps, read_collection(deps, names[0]))
    with _decoding:
        found = faces_in_photo(photo, model)
    if not found:
        raise InvalidInput(
            "No face was found in the photo. Use one in which the face is upright and seen from the front."
        )
    if face is None:
        face = max(range(len(found)), key=lambda number: found[number].box[2] - found[number].box[0])
    if not 0 <= face < len(found):
        raise InvalidInput(f"The photo has the faces 0 to {len(found) - 1}, counted from the left, and no face {face}.")
    answer = search_embedding(
        deps, names, found[face].embedding, limit=limit, min_confidence=min_confidence, source="photo", actor=actor
    )
    detected = [{"box": list(each.box), "weak": each.why, "face_quality": each.quality} for each in found]
    return answer | {"detected": detected, "searched": face}
