"""Bearer tokens. The graph holds only a keyed hash of each, since Cypher can read any node."""

import hmac
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from facegraph import store
from facegraph.errors import Forbidden, InvalidInput, NotFound, Unauthorized
from facegraph.limits import MAX_NAME_LENGTH
from facegraph.services.access.permissions import May
from facegraph.services.core import Deps, audit, check_name, collection_meant, storable
from facegraph.store.access import Role, StoredToken
from facegraph.values import Document

ROLES = tuple(role.value for role in Role)
MAX_DAYS = 36_500

_KIND = "token"
_SHAPE = re.compile(r"fg_([0-9a-f]{12})_[0-9a-f]{64}")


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
) -> Document:
    """The token's description. Its key `token` has the secret, which cannot be had again."""
    _check(role, name, collections, days)
    deps.require_space()
    token_id, now = secrets.token_hex(6), datetime.now(UTC)
    secret = f"fg_{token_id}_{secrets.token_hex(32)}"
    granted: Document = {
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
        stored = store.access.create_token(tx, token_id, properties)
        audit(deps, tx, actor, "token.create", id=token_id, days=days, **granted)
    return _describe(stored) | {"token": secret}


def authenticate(deps: Deps, secret: str) -> Token:
    stored = None
    if shape := _SHAPE.fullmatch(secret):
        with deps.graph.read() as tx:
            stored = store.access.find_token(tx, shape[1])
    if not stored or not hmac.compare_digest(stored.hash, deps.keys.digest(_KIND, secret)):
        raise Unauthorized("The token is not known here. `facegraph token create` makes one.")
    return standing(deps, stored)


def list_tokens(deps: Deps) -> list[Document]:
    with deps.graph.read() as tx:
        return [_describe(stored) for stored in store.access.all_tokens(tx)]


def revoke_token(deps: Deps, token_id: str, *, actor: str) -> Document:
    """Takes the token's id, or the whole token, which is what one has in hand after a leak."""
    if shape := _SHAPE.fullmatch(token_id):
        token_id = shape[1]
    with deps.graph.write() as tx:
        stored = store.access.find_token(tx, token_id) if storable(token_id) else None
        if not stored:
            raise NotFound(f"No token has the id {token_id!r:.20}. `facegraph token list` shows them.")
        if not stored.revoked_at:
            deps.ledger.append([{"kind": _KIND, "key": deps.ledger.hasher(_KIND)(token_id)}])
            audit(deps, tx, actor, "token.revoke", id=token_id)
        return _describe(store.access.revoke_token(tx, token_id))


def replay_revocations(deps: Deps) -> int:
    """Mark the tokens that the ledger revokes and the graph, after a crash or a restore, does not. Gives how many."""
    with deps.graph.write() as tx:
        missed = [one.id for one in store.access.all_tokens(tx) if not one.revoked_at and _in_ledger(deps, one)]
        for token_id in missed:
            at = deps.ledger.entries(_KIND)[deps.ledger.hasher(_KIND)(token_id)].get("at")
            store.access.revoke_token(tx, token_id, at)
            audit(deps, tx, "ledger", "token.revoke", id=token_id, first_at=at)
    return len(missed)


def standing(deps: Deps, stored: StoredToken) -> Token:
    """The stored token, unless it has expired or been revoked."""
    if stored.revoked_at or _in_ledger(deps, stored):
        raise Unauthorized("The token has been revoked. Ask an admin for another.")
    if (end := stored.expires_at) and end <= datetime.now(UTC):
        raise Unauthorized(f"The token expired at {end.isoformat(timespec='seconds')}. Ask an admin for another.")
    names = stored.collections and [collection_meant(deps, name) for name in stored.collections]
    return Token(stored.id, stored.role, stored.name, names)


def _in_ledger(deps: Deps, stored: StoredToken) -> bool:
    revoked = deps.ledger.entries(_KIND)
    return bool(revoked) and deps.ledger.hasher(_KIND)(stored.id) in revoked


def _describe(stored: StoredToken) -> Document:
    return stored.model_dump(exclude={"hash"})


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
