"""Keyed hashes and encryption, with a key that is kept outside Neo4j."""

import hmac
import json
import secrets
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from facegraph.errors import Unavailable
from facegraph.values import Document

_NONCE_BYTES = 12


class Keys:
    def __init__(self, path: Path) -> None:
        self.path = path

    def derive(self, purpose: str) -> bytes:
        # Read each time, since a restore replaces the file under running processes.
        try:
            secret = self.path.read_bytes().strip()
        except FileNotFoundError as error:
            raise Unavailable(f"The key {self.path} is missing. Put it back, or set FACEGRAPH_KEY_FILE.") from error
        return hmac.digest(secret, purpose.encode(), "sha256")

    def digest(self, purpose: str, text: str) -> str:
        return hmac.digest(self.derive(purpose), text.encode("utf-8", "surrogatepass"), "sha256").hex()

    def seal(self, purpose: str, value: Document) -> bytes:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + AESGCM(self.derive(purpose)).encrypt(nonce, json.dumps(value).encode(), None)

    def unseal(self, purpose: str, sealed: object) -> Document:
        if not isinstance(sealed, bytes | bytearray):
            raise TypeError("It is not sealed.")
        nonce, body = bytes(sealed[:_NONCE_BYTES]), bytes(sealed[_NONCE_BYTES:])
        return dict(json.loads(AESGCM(self.derive(purpose)).decrypt(nonce, body, None)))
