"""How the ledger speaks of a collection's faces, media and identities."""

import numpy as np

from facegraph.services.core import Deps
from facegraph.store.ledger import Entry
from facegraph.vectors import Vectors

_KINDS = ("face", "media", "identity")


class Erased:
    """False while the ledger has no face and no media item, which spares an import the hashing."""

    def __init__(self, deps: Deps, collection: str) -> None:
        self.key = deps.ledger.hasher(f"collection {collection}")
        self.scope = self.key("")
        self.faces, self.media, self.identities = (deps.ledger.entries(f"{kind} {self.scope}") for kind in _KINDS)
        self.any_lifted = bool(deps.ledger.entries(f"lifted face {self.scope}"))
        self._vectors: set[str] | None = None

    def __bool__(self) -> bool:
        return bool(self.faces or self.media)

    def entry(self, kind: str, id_: str) -> Entry:
        return Entry(kind=f"{kind} {self.scope}", key=self.key(id_))

    def vector_key(self, vector: Vectors) -> str:
        """In half precision, so that the vector is still known after it was scaled or saved again."""
        return self.key(vector.astype(np.dtype("<f2")).tobytes())

    def has_media(self, media_id: str) -> bool:
        return self.key(media_id) in self.media

    def has_face(self, face_id: str, vector: Vectors, media_id: str | None = None) -> bool:
        if not self:
            return False
        if self._vectors is None:
            self._vectors = {entry["vector"] for entry in self.faces.values()}
        known = self.key(face_id) in self.faces or self.vector_key(vector) in self._vectors
        return known or (media_id is not None and self.has_media(media_id))
