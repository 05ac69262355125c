"""How the ledger speaks of a collection's faces, media and identities."""

from base64 import b64decode, b64encode
from collections.abc import Mapping

import numpy as np

from facegraph.services.core import Deps
from facegraph.store.ledger import Entry, hasher_of
from facegraph.vectors import Vectors

KINDS = ("face", "media", "identity")

_SEAL = "ledger secret"


class Erased:
    """False while the ledger has no face and no media item, which spares an import the hashing.

    A collection that was restored from another has that one's entries too, and so its `secrets`, after its own.
    """

    def __init__(self, deps: Deps, collection: str) -> None:
        own = deps.ledger.secret(f"collection {collection}")
        self.key, self.scope = hasher_of(own), scope_of(own)
        inherited = deps.ledger.entries(f"inherits {self.scope}").values()
        self.secrets = [own, *(secret_in(deps, entry) for entry in inherited)]
        self.faces, self.media, self.identities = (deps.ledger.entries(f"{kind} {self.scope}") for kind in KINDS)
        self.any_lifted = bool(deps.ledger.entries(f"lifted face {self.scope}"))
        self._hashers = list(map(hasher_of, self.secrets))
        self._vectors: set[str] | None = None

    def __bool__(self) -> bool:
        return bool(self.faces or self.media)

    def entry(self, kind: str, id_: str) -> Entry:
        return Entry(kind=f"{kind} {self.scope}", key=self.key(id_))

    def vector_key(self, vector: Vectors) -> str:
        return self.key(_halved(vector))

    def find(self, table: Mapping[str, Entry], id_: str) -> list[Entry]:
        return [table[key] for key in (hasher(id_) for hasher in self._hashers) if key in table] if table else []

    def has_media(self, media_id: str) -> bool:
        return bool(self.find(self.media, media_id))

    def has_face(self, face_id: str, vector: Vectors, media_id: str | None = None) -> bool:
        if not self:
            return False
        if self._vectors is None:
            self._vectors = {entry["vector"] for entry in self.faces.values()}
        half = _halved(vector)
        known = bool(self.find(self.faces, face_id)) or any(key(half) in self._vectors for key in self._hashers)
        return known or (media_id is not None and self.has_media(media_id))


def scope_of(secret: bytes) -> str:
    return hasher_of(secret)("")


def entry_with(deps: Deps, kind: str, secret: bytes) -> Entry:
    sealed = deps.keys.seal(_SEAL, {"secret": secret.hex()}, lasting=True)
    return Entry(kind=kind, key=scope_of(secret), sealed=b64encode(sealed).decode())


def secret_in(deps: Deps, entry: Entry) -> bytes:
    return bytes.fromhex(deps.keys.unseal(_SEAL, b64decode(entry["sealed"]))["secret"])


def _halved(vector: Vectors) -> bytes:
    """In half precision, so that the vector is still known after it was scaled or saved again."""
    return vector.astype(np.dtype("<f2")).tobytes()
