"""Searches with a face from a photo, which is never stored."""

import threading
from typing import IO

import numpy as np

from facegraph.errors import InvalidInput
from facegraph.ingest.media import faces_in_photo
from facegraph.services.core import Deps
from facegraph.services.media import model_of
from facegraph.services.search.finding import DEFAULT_RESULTS, LEAD, search_one
from facegraph.services.search.probes import Probe, embedding_probe
from facegraph.services.search.scope import Scope
from facegraph.values import Document

# A decoded photo can take a gigabyte, and the web server has many threads.
_decoding = threading.BoundedSemaphore(2)


def search_photo(
    deps: Deps,
    scope: Scope,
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
    if not scope.collections:
        return search_one(deps, scope, Probe(np.empty(0, np.float32), {"source": "photo"}), actor=actor)
    model = model_of(deps, scope.collections[0])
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
    probe = embedding_probe(found[face].embedding, "photo")
    answer = search_one(deps, scope, probe, limit=limit, min_confidence=min_confidence, actor=actor)
    detected = [{"box": list(each.box), "weak": each.why, "face_quality": each.quality} for each in found]
    return answer | {"detected": detected, "searched": face}
