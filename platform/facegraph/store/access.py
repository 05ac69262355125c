"""Tokens, sessions, the audit log and receipts."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from facegraph.store.graph import Tx
from facegraph.store.queries import Properties, Record, many, one, write


class Role(StrEnum):
    """Each may do all that those before it may."""

    READER = "reader"
    ANALYST = "analyst"
    EDITOR = "editor"
    ADMIN = "admin"

    def reaches(self, least: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(least)


class StoredToken(Record, frozen=True):
    id: str
    name: str | None = None
    role: Role
    collections: list[str] | None = None
    by: str | None = None
    created_at: datetime | None = None
    expires_at: datetime | None = None
    revoked_at: datetime | None = None
    hash: str


class StoredSession(Record, frozen=True):
    id: str
    seen_at: float = 0
    token: StoredToken | None
    login: bytes | None = None  # sealed. This and the next two are for single sign-on
    renew_at: float | None = None
    vouched_until: float = 0


class Sealed(Record, frozen=True):
    id: str
    body: object  # anyone with Neo4j's password may have changed it


class StoredReceipt(Record, frozen=True):
    claim: str
    request: str
    body: bytes | None


@one
def create_token(tx: Tx, id: str, properties: Properties) -> StoredToken: ...
@one
def find_token(tx: Tx, id: str) -> StoredToken | None: ...
@many
def all_tokens(tx: Tx) -> list[StoredToken]: ...
@one
def revoke_token(tx: Tx, id: str, at: str | None = None) -> StoredToken: ...
@write
def set_token_hash(tx: Tx, id: str, hash: str) -> None: ...
@write
def reseal_audit(tx: Tx, events: Sequence[tuple[str, bytes]]) -> None: ...
@write
def delete_audit(tx: Tx, ids: Sequence[str]) -> None: ...
@write
def end_sessions(tx: Tx) -> None: ...
@write
def create_session(tx: Tx, id: str, token: str, seconds: int, properties: Properties) -> None: ...
@one
def find_session(tx: Tx, id: str) -> StoredSession | None: ...
@write
def change_session(tx: Tx, id: str, changes: Properties) -> None: ...
@one
def claim_renewal(tx: Tx, id: str, now: float, seconds: float) -> bool: ...
@one
def delete_session(tx: Tx, id: str) -> int: ...
@write
def prune_sessions(tx: Tx) -> None: ...
@one
def find_audit(tx: Tx, id: str) -> Sealed | None: ...
@many
def audit_after(tx: Tx, after: str, before: str, limit: int) -> list[Sealed]: ...
@many
def audit_before(tx: Tx, after: str, before: str, limit: int) -> list[Sealed]: ...
@one
def claim_receipt(tx: Tx, id: str, claim: str, request: str, collection: str | None, seconds: int) -> StoredReceipt: ...
@write
def fill_receipt(tx: Tx, id: str, claim: str, body: bytes, seconds: int) -> None: ...
@write
def drop_receipt(tx: Tx, id: str, claim: str) -> None: ...
@one
def prune_receipts(tx: Tx, limit: int) -> int: ...
