"""Bearer tokens. The graph holds only a keyed hash of each, since Cypher can read any node."""

import hmac
import re
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from facegraph import store
from facegraph.errors import InvalidInput, NotFound, Unauthorized, Unavailable
from facegraph.limits import MAX_NAME_LENGTH
from facegraph.services.access.callers import Token, person_of, provider
from facegraph.services.core import Deps, audit, check_name, collection_meant, storable
from facegraph.store import Tx
from facegraph.store.access import Role, StoredToken
from facegraph.store.migrations import key_checks
from facegraph.store.startup import Stamp, stamp_of
from facegraph.values import Document

ROLES = tuple(role.value for role in Role)
MAX_DAYS = 36_500

_KIND = "token"
_SHAPE = re.compile(r"fg_([0-9a-f]{12})_[0-9a-f]{64}")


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
        "by": actor,
        "created_at": now,
        "expires_at": now + timedelta(days=days) if days else None,
    }
    with deps.graph.write() as tx:
        hashed = deps.keys.chain(_KIND, secret)[_generation(deps, store.startup.lock_store(tx))]
        stored = store.access.create_token(tx, token_id, properties | {"hash": hashed})
        audit(deps, tx, actor, "token.create", id=token_id, days=days, **granted)
    return _describe(stored) | {"token": secret}


def authenticate(deps: Deps, secret: str) -> Token:
    stored = None
    if shape := _SHAPE.fullmatch(secret):
        with deps.graph.read() as tx:
            stored = store.access.find_token(tx, shape[1])
    if not stored or not _fits(deps, stored, secret):
        raise Unauthorized("The token is not known here. `facegraph token create` makes one.")
    return standing(deps, stored)


def authenticate_bearer(deps: Deps, secret: str) -> Token:
    """One of our tokens, or one that the provider has signed."""
    if secret.count(".") == 2 and (trusted := provider(deps)):
        return person_of(deps, trusted.bearer_claims(secret))
    return authenticate(deps, secret)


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


def rehash_tokens(deps: Deps, tx: Tx, stamp: Stamp) -> None:
    """Hash each hash with the keys that have come since. The tokens go on working, and an old key can make none."""
    for stored in store.access.all_tokens(tx):
        for hashed in deps.keys.chain(_KIND, stored.hash, _generation(deps, stamp) + 1)[-1:]:
            store.access.set_token_hash(tx, stored.id, hashed)


def _generation(deps: Deps, stamp: Stamp) -> int:
    """Which key of the file the tokens were last hashed with."""
    if stamp.key_check not in (checks := key_checks(deps.keys)):
        raise Unavailable("The key has just been replaced. Try again.")
    return checks.index(stamp.key_check)


def _fits(deps: Deps, stored: StoredToken, secret: str) -> bool:
    fitting = [hmac.compare_digest(stored.hash, hashed) for hashed in deps.keys.chain(_KIND, secret)]
    if fitting[-1] or not any(fitting):
        return fitting[-1]
    with deps.graph.read() as tx:  # a rotation is under way, or the hash was forged with an old key
        generation, now = _generation(deps, stamp_of(tx)), store.access.find_token(tx, stored.id)
    return bool(now and now.hash in deps.keys.chain(_KIND, secret)[generation:])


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
