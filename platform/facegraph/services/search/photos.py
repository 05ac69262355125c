"""Searches with a face from a photo, which is never stored."""

import threading
from collections.abc import Sequence
from typing import IO

import numpy as np

from facegraph.errors import InvalidInput
from facegraph.ingest.media import FoundFace, faces_in_photo
from facegraph.services.core import Deps
from facegraph.services.media import model_of
from facegraph.services.search.finding import DEFAULT_RESULTS, LEAD, search_one
from facegraph.services.search.probes import Probe, embedding_probe
from facegraph.services.search.scope import Scope
from facegraph.values import Document

# A decoded photo can take a gigabyte, and the web server has many threads.
decoding = threading.BoundedSemaphore(2)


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
    found = faces_to_search(deps, scope, photo)
    face = chosen_face([each.box for each in found], face)
    probe = embedding_probe(found[face].embedding, "photo")
    answer = search_one(deps, scope, probe, limit=limit, min_confidence=min_confidence, actor=actor)
    detected = [{"box": list(each.box), "weak": each.why, "face_quality": each.quality} for each in found]
    return answer | {"detected": detected, "searched": face}


def faces_to_search(deps: Deps, scope: Scope, photo: IO[bytes]) -> list[FoundFace]:
    model = model_of(deps, scope.collections[0])
    with decoding:
        if found := faces_in_photo(photo, model):
            return found
    raise InvalidInput("No face was found in the photo. Use one in which the face is upright and seen from the front.")


def chosen_face(boxes: Sequence[Sequence[int]], face: int | None) -> int:
    if face is None:
        return max(range(len(boxes)), key=lambda number: boxes[number][2] - boxes[number][0])
    if not 0 <= face < len(boxes):
        raise InvalidInput(f"The photo has the faces 0 to {len(boxes) - 1}, counted from the left, and no face {face}.")
    return face
