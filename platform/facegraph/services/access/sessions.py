"""The review pages' sessions. The graph holds only a keyed hash of each secret, since Cypher can read any node."""

import secrets

from facegraph import store
from facegraph.errors import Unauthorized
from facegraph.services.access.tokens import Token, standing
from facegraph.services.core import Deps, audit

LIFETIME_SECONDS = 12 * 3600

_PURPOSE = "session id"


def start_session(deps: Deps, token: Token) -> str:
    """Gives the session's secret."""
    secret = secrets.token_hex(32)
    with deps.graph.write() as tx:
        store.access.prune_sessions(tx)
        store.access.create_session(tx, deps.keys.digest(_PURPOSE, secret), token.id, LIFETIME_SECONDS)
        audit(deps, tx, token.actor, "session.start")
    return secret


def session_token(deps: Deps, secret: str) -> Token:
    """The token is read again for each request, so revoking it ends its sessions."""
    with deps.graph.read() as tx:
        stored = store.access.session_token(tx, deps.keys.digest(_PURPOSE, secret))
    if not stored:
        raise Unauthorized("The session has ended. Sign in again.")
    return standing(deps, stored)


def end_session(deps: Deps, secret: str, *, actor: str) -> None:
    with deps.graph.write() as tx:
        if store.access.delete_session(tx, deps.keys.digest(_PURPOSE, secret)):
            audit(deps, tx, actor, "session.end")
