"""What was seen in a photo that someone searched with. The server keeps nothing, and the browser holds it sealed.

So a page can show a format that browsers lack, pick another face, and come back to its results, with no new upload.
"""

import base64
from dataclasses import dataclass
from typing import IO, cast

import numpy as np
from cryptography.exceptions import InvalidTag

from facegraph.errors import InvalidInput
from facegraph.services.core import Deps
from facegraph.services.search.photos import decoding, faces_to_search
from facegraph.services.search.probes import Probe, embedding_probe
from facegraph.services.search.scope import Scope

_PURPOSE = "probe"
_SIDE = 640


@dataclass(frozen=True)
class Glimpse:
    size: list[int]  # of the photo, in whose pixels the boxes are
    picture: str  # a small JPEG. This and each embedding are in base 64
    boxes: list[list[int]]
    embeddings: list[str]

    def probe(self, face: int) -> Probe:
        return embedding_probe(np.frombuffer(base64.b64decode(self.embeddings[face]), np.float32), "photo")

    def sealed(self, deps: Deps) -> str:
        return _text(deps.keys.seal(_PURPOSE, vars(self)))


def glimpse_of(deps: Deps, scope: Scope, photo: IO[bytes]) -> Glimpse:
    faces = faces_to_search(deps, scope, photo)
    from facegraph.ingest.media.photo import Photo, jpeg, read_photo  # only now known to be installed

    with decoding:
        photo.seek(0)
        read = cast(Photo, read_photo(photo, lambda size: max(size) / _SIDE))
        picture = jpeg(read.reduced(max(max(read.size) / _SIDE, 1)), quality=75)
    embeddings = [_text(face.embedding.astype(np.float32).tobytes()) for face in faces]
    return Glimpse(list(read.size), _text(picture), [list(map(int, face.box)) for face in faces], embeddings)


def unseal_glimpse(deps: Deps, sealed: str) -> Glimpse:
    try:
        return Glimpse(**deps.keys.unseal(_PURPOSE, base64.b64decode(sealed)))
    except (InvalidTag, ValueError) as error:
        raise InvalidInput("This browser no longer has the photo. Choose it again.") from error


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()
