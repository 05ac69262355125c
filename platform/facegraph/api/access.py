"""How a REST route names what it needs, and how its caller is known."""

from functools import partial
from urllib.parse import unquote_to_bytes

from flask import g, request

from facegraph.errors import InvalidInput, Unauthorized
from facegraph.gate import Access, count_request
from facegraph.limits import MAX_NAME_LENGTH
from facegraph.services.access import Token, authenticate_bearer

ON_BEHALF_OF = "X-On-Behalf-Of"


def _bearer() -> Token:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    try:
        if scheme.lower() != "bearer":
            raise Unauthorized("Send the header `Authorization: Bearer TOKEN`. `facegraph token create` makes a token.")
        token = authenticate_bearer(g.deps, secret.strip())
    except Unauthorized:
        count_request(f"address {request.remote_addr}")
        raise
    g.actor = token.actor + _on_behalf_of()
    return token


def _on_behalf_of() -> str:
    user = unquote_to_bytes(request.headers.get(ON_BEHALF_OF, "").encode("latin-1")).decode(errors="replace")
    if len(user) > MAX_NAME_LENGTH or not user.isprintable() or "\ufffd" in user:
        raise InvalidInput(
            f"{ON_BEHALF_OF} takes up to {MAX_NAME_LENGTH} printable characters, as percent-encoded UTF-8."
        )
    return f" for {user}" if user else ""


requires = partial(Access, identify=_bearer)
