"""Keyed hashes and encryption, with a key that is kept outside Neo4j.

The file has the first key, and a line for each rotation. No key leaves it: the ledger's hashes cannot be made again.
"""

import hmac
import json
import secrets
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from facegraph.errors import Unavailable
from facegraph.private_files import write_private
from facegraph.store.durable import sync_folder
from facegraph.values import Document

_NONCE_BYTES = 12
_ROTATED = b"\nrotated "


class Keys:
    def __init__(self, path: Path) -> None:
        self.path = path

    def derive(self, purpose: str) -> bytes:
        """From the newest key."""
        return self._each(purpose)[-1]

    def lasting(self, purpose: str) -> bytes:
        """From the first key, for what must mean the same after a rotation."""
        return self._each(purpose)[0]

    def digest(self, purpose: str, text: str) -> str:
        """It lasts."""
        return _digest(self.lasting(purpose), text)

    def chain(self, purpose: str, text: str, after: int = 0) -> list[str]:
        """A digest for each key but the first `after`, of the digest before. So a rotation needs only the last."""
        return [text := _digest(key, text) for key in self._each(purpose)[after:]]

    def seal(self, purpose: str, value: Document, *, lasting: bool = False) -> bytes:
        """What is `lasting` also opens with the key file of an older backup."""
        nonce, key = secrets.token_bytes(_NONCE_BYTES), self.lasting(purpose) if lasting else self.derive(purpose)
        return nonce + AESGCM(key).encrypt(nonce, json.dumps(value).encode(), None)

    def unseal(self, purpose: str, sealed: object) -> Document:
        if not isinstance(sealed, bytes | bytearray):
            raise TypeError("It is not sealed.")
        nonce, body = bytes(sealed[:_NONCE_BYTES]), bytes(sealed[_NONCE_BYTES:])
        for key in reversed(self._each(purpose)):
            with suppress(InvalidTag):
                return dict(json.loads(AESGCM(key).decrypt(nonce, body, None)))
        raise InvalidTag

    def add(self) -> None:
        path = self.path.resolve()
        write_private(path, f"{path.read_text('utf-8').strip()}{_ROTATED.decode()}{secrets.token_hex(32)}\n")
        sync_folder(path.parent)

    def _each(self, purpose: str) -> list[bytes]:
        # Read each time, since a restore or a rotation replaces the file under running processes.
        try:
            return derived(self.path.read_bytes(), purpose)
        except FileNotFoundError as error:
            raise Unavailable(f"The key {self.path} is missing. Put it back, or set FACEGRAPH_KEY_FILE.") from error


def derived(key_file: bytes, purpose: str) -> list[bytes]:
    """A secret for each key in the file, the oldest first."""
    return [hmac.digest(key, purpose.encode(), "sha256") for key in key_file.strip().split(_ROTATED)]


def _digest(key: bytes, text: str) -> str:
    return hmac.digest(key, text.encode("utf-8", "surrogatepass"), "sha256").hex()
