"""Bearer tokens. The graph holds only a keyed hash of each, since Cypher can read any node."""

import hmac
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from facegraph.errors import Forbidden, InvalidInput, NotFound, Unauthorized
from facegraph.limits import MAX_NAME_LENGTH
from facegraph.services.collections import check_name
from facegraph.services.consistency import storable
from facegraph.services.deps import Deps
from facegraph.services.events import audit
from facegraph.services.permissions import May, Role
from facegraph.services.references import collection_meant

ROLES = tuple(role.value for role in Role)
MAX_DAYS = 36_500

_KIND = "token"
_SHAPE = re.compile(r"fg_([0-9a-f]{12})_[0-9a-f]{64}")
_SHOWN = ("id", "name", "role", "collections", "by", "created_at", "expires_at", "revoked_at")


@dataclass(frozen=True)
class Token:
    id: str
    role: Role
    name: str | None = None
    collections: Sequence[str] | None = None  # None opens them all

    @property
    def actor(self) -> str:
        return f"token:{self.id} ({self.name})" if self.name else f"token:{self.id}"

    def can(self, may: May) -> bool:
        return self.role.reaches(may.role) and (self.sees(None) or not may.everything)

    def sees(self, collection: str | None) -> bool:
        """None stands for what spans every collection, such as Cypher and the audit log."""
        return self.collections is None or collection in self.collections

    def require(self, may: May) -> None:
        if not self.role.reaches(may.role):
            raise Forbidden(f"This needs the role {may.role}, and the token has {self.role}. Ask an admin for another.")
        if may.everything:
            self.require_collection(None)

    def require_collection(self, collection: str | None) -> None:
        if not self.sees(collection):
            wanted = "every collection" if collection is None else f"the collection {collection!r:.140}"
            raise Forbidden(f"This needs a token for {wanted}, and this one is limited. Ask an admin for another.")


def create_token(
    deps: Deps,
    role: str,
    *,
    name: str | None = None,
    collections: Sequence[str] | None = None,
    days: float | None = None,
    actor: str,
) -> dict[str, Any]:
    """The token's description. Its key `token` has the secret, which cannot be had again."""
    _check(role, name, collections, days)
    deps.require_space()
    token_id, now = secrets.token_hex(6), datetime.now(UTC)
    secret = f"fg_{token_id}_{secrets.token_hex(32)}"
    granted: dict[str, Any] = {
        "role": role,
        "name": name,
        "collections": sorted(set(collections)) if collections else None,
    }
    properties = granted | {
        "hash": deps.keys.digest(_KIND, secret),
        "by": actor,
        "created_at": now,
        "expires_at": now + timedelta(days=days) if days else None,
    }
    with deps.graph.write() as tx:
        stored = tx.value("create_token", id=token_id, properties=properties)
        audit(deps, tx, actor, "token.create", id=token_id, days=days, **granted)
    return _describe(stored) | {"token": secret}


def authenticate(deps: Deps, secret: str) -> Token:
    stored = None
    if shape := _SHAPE.fullmatch(secret):
        with deps.graph.read() as tx:
            stored = tx.value("token", id=shape[1])
    if not stored or not hmac.compare_digest(stored["hash"], deps.keys.digest(_KIND, secret)):
        raise Unauthorized("The token is not known here. `facegraph token create` makes one.")
    return standing(deps, stored)


def list_tokens(deps: Deps) -> list[dict[str, Any]]:
    with deps.graph.read() as tx:
        return [_describe(stored) for stored in tx.column("all_tokens")]


def revoke_token(deps: Deps, token_id: str, *, actor: str) -> dict[str, Any]:
    """Takes the token's id, or the whole token, which is what one has in hand after a leak."""
    if shape := _SHAPE.fullmatch(token_id):
        token_id = shape[1]
    with deps.graph.write() as tx:
        stored = storable(token_id) and tx.value("token", id=token_id)
        if not stored:
            raise NotFound(f"No token has the id {token_id!r:.20}. `facegraph token list` shows them.")
        if not stored.get("revoked_at"):
            deps.ledger.append([{"kind": _KIND, "key": deps.ledger.hasher(_KIND)(token_id)}])
            audit(deps, tx, actor, "token.revoke", id=token_id)
        return _describe(tx.value("revoke_token", id=token_id, at=None))


def replay_revocations(deps: Deps) -> int:
    """Mark the tokens that the ledger revokes and the graph, after a crash or a restore, does not. Gives how many."""
    with deps.graph.write() as tx:
        missed = [one["id"] for one in tx.column("all_tokens") if not one.get("revoked_at") and _in_ledger(deps, one)]
        for token_id in missed:
            at = deps.ledger.entries(_KIND)[deps.ledger.hasher(_KIND)(token_id)].get("at")
            tx.run("revoke_token", id=token_id, at=at)
            audit(deps, tx, "ledger", "token.revoke", id=token_id, first_at=at)
    return len(missed)


def standing(deps: Deps, stored: dict[str, Any]) -> Token:
    """The stored token, unless it has expired or been revoked."""
    if stored.get("revoked_at") or _in_ledger(deps, stored):
        raise Unauthorized("The token has been revoked. Ask an admin for another.")
    if (end := stored.get("expires_at")) and end <= datetime.now(UTC):
        raise Unauthorized(f"The token expired at {end.isoformat(timespec='seconds')}. Ask an admin for another.")
    names = stored.get("collections") and [collection_meant(deps, name) for name in stored["collections"]]
    return Token(stored["id"], Role(stored["role"]), stored.get("name"), names)


def _in_ledger(deps: Deps, stored: dict[str, Any]) -> bool:
    revoked = deps.ledger.entries(_KIND)
    return bool(revoked) and deps.ledger.hasher(_KIND)(stored["id"]) in revoked


def _describe(stored: dict[str, Any]) -> dict[str, Any]:
    return {key: stored.get(key) for key in _SHOWN}


def _check(role: str, name: str | None, collections: Sequence[str] | None, days: float | None) -> None:
    if role not in ROLES:
        raise InvalidInput(f"No role is called {role!r}. Choose one of: {', '.join(ROLES)}.")
    if name is not None and not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise InvalidInput(f"A token's name has 1 to {MAX_NAME_LENGTH} printable characters.")
    if collections is not None and not collections:
        raise InvalidInput("The list of collections is empty. Name some, or leave the list out to open them all.")
    for collection in collections or ():
        check_name(collection)
    if days is not None and not 0 < days <= MAX_DAYS:
        raise InvalidInput(f"A token lasts over 0 and up to {MAX_DAYS:,} days, not {days}. Leave it out for no end.")
