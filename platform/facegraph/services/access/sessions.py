"""The review pages' sessions. The graph holds only a keyed hash of each secret, since Cypher can read any node."""

import secrets
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from facegraph import store
from facegraph.errors import Forbidden, OutOfSpace, Unauthorized, Unavailable
from facegraph.services.access.callers import Token, person_of, provider
from facegraph.services.access.tokens import standing
from facegraph.services.core import Deps, audit, audit_read
from facegraph.store import Interrupted
from facegraph.store.access import StoredSession
from facegraph.store.queries import Properties

if TYPE_CHECKING:
    from facegraph.services.sign_on import Login

LIFETIME_SECONDS = 12 * 3600

_PURPOSE, _SEAL = "session id", "session login"
_ENDED = "The session has ended. Sign in again."
_TOUCHES_AN_IDLE_TIME = 60
_RETRY_SECONDS = 30
_UNRENEWED_SECONDS = 600  # how long a provider that does not answer is borne with


def start_session(deps: Deps, token: Token) -> str:
    """Gives the session's secret."""
    return _start(deps, token, {})


def start_signed_on(deps: Deps, login: "Login") -> str:
    try:
        token = person_of(deps, login.claims)
    except Forbidden:
        audit_read(deps, f"user:{login.claims['sub']!s:.256}", "session.refuse")
        raise
    return _start(deps, token, _kept(deps, login))


def session_token(deps: Deps, secret: str) -> Token:
    """The token, or the rules for a person, are read again for each request, so a revocation ends its sessions."""
    with deps.graph.read() as tx:
        found = store.access.find_session(tx, deps.keys.digest(_PURPOSE, secret))
    if not found:
        raise Unauthorized(_ENDED)
    idle, most_idle = time.time() - found.seen_at, 60 * deps.settings.idle_minutes
    if idle > most_idle:
        raise Unauthorized(f"The session ended after {deps.settings.idle_minutes:g} idle minutes. Sign in again.")
    token = standing(deps, found.token) if found.token else _signed_on(deps, found)
    if idle > most_idle / _TOUCHES_AN_IDLE_TIME:
        _change(deps, found, {"seen_at": time.time()})
    return token


def end_session(deps: Deps, secret: str, *, actor: str) -> None:
    with deps.graph.write() as tx:
        if store.access.delete_session(tx, deps.keys.digest(_PURPOSE, secret)):
            audit(deps, tx, actor, "session.end")


def _start(deps: Deps, token: Token, properties: Properties) -> str:
    secret = secrets.token_hex(32)
    with deps.graph.write() as tx:
        store.access.prune_sessions(tx)
        id_, more = deps.keys.digest(_PURPOSE, secret), {"seen_at": time.time(), **properties}
        store.access.create_session(tx, id_, token.id, LIFETIME_SECONDS, more)
        audit(deps, tx, token.actor, "session.start")
    return secret


def _kept(deps: Deps, login: "Login") -> Properties:
    """Without a means to renew it, a session lasts as long as the provider's word does."""
    renew_at = time.time() + deps.settings.oidc_renew_seconds
    until = renew_at + _UNRENEWED_SECONDS if login.refresh_token else login.claims["exp"]
    kept = {"login": deps.keys.seal(_SEAL, login._asdict()), "vouched_until": until}
    return kept | {"renew_at": renew_at if login.refresh_token else None}


def _signed_on(deps: Deps, session: StoredSession) -> Token:
    from facegraph.services.sign_on import Login

    login = Login(**deps.keys.unseal(_SEAL, session.login)) if session.login else None
    if not (login and (trusted := provider(deps)) and login.claims["iss"] == trusted.issuer):
        raise Unauthorized(_ENDED)
    try:
        if session.renew_at and session.renew_at < time.time():
            # One request asks, since a provider may take a second use of a refresh token for a theft.
            with suppress(Unavailable, OutOfSpace):
                if _claim_renewal(deps, session):
                    login = trusted.renew(login)
                    _change(deps, session, _kept(deps, login))
                    return person_of(deps, login.claims)
        if session.vouched_until >= time.time():
            return person_of(deps, login.claims)
        if login.refresh_token:
            raise Unavailable("The provider has yet to renew the session. Try again shortly.")
        raise Unauthorized("The provider's word has expired. Sign in again.")
    except (Unauthorized, Forbidden) as error:
        with deps.graph.write() as tx:
            if store.access.delete_session(tx, session.id):
                audit(deps, tx, f"user:{login.claims['sub']!s:.256}", "session.end", reason=str(error))
        raise Unauthorized(str(error)) from error


def _claim_renewal(deps: Deps, session: StoredSession) -> bool:
    with deps.graph.write() as tx:
        return store.access.claim_renewal(tx, session.id, time.time(), _RETRY_SECONDS)


def _change(deps: Deps, session: StoredSession, changes: Properties) -> None:
    with suppress(OutOfSpace, Interrupted), deps.graph.write() as tx:
        store.access.change_session(tx, session.id, changes)
