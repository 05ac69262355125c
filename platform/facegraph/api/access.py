"""Who may call what, and how often. A route sees `g.token`, and `g.actor` for the audit log."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes

from flask import Flask, current_app, g, request
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from facegraph.errors import InvalidInput, TooManyRequests, Unauthorized
from facegraph.limits import MAX_NAME_LENGTH, MAX_UPLOAD_BYTES
from facegraph.services.tokens import ROLES, Token, authenticate

View = TypeVar("View", bound=Callable[..., Any])

ON_BEHALF_OF = "X-On-Behalf-Of"


@dataclass(frozen=True)
class Access:
    role: str | None  # None leaves the route open to anyone
    everything: bool = False
    upload: bool = False
    receipt: bool = True


def requires(
    role: str | None, *, everything: bool = False, upload: bool = False, receipt: bool = True
) -> Callable[[View], View]:
    """The least role for a route. A `collection` in its path must be among the token's.

    `everything` refuses a token that is limited to some collections. `upload` raises the limit on the body.
    `receipt=False` is for an answer that must not be kept, and so cannot be replayed for an Idempotency-Key.
    """
    if role not in (*ROLES, None):
        raise ValueError(f"No role is called {role!r}.")

    def mark(view: View) -> View:
        view.access = Access(role, everything, upload, receipt)  # type: ignore[attr-defined]
        return view

    return mark


def access_to(app: Flask, endpoint: str | None) -> Access | None:
    return getattr(app.view_functions.get(endpoint or ""), "access", None)


def check_every_route(app: Flask) -> None:
    for rule in app.url_map.iter_rules():
        if access_to(app, rule.endpoint) is None:
            raise RuntimeError(f"The route {rule.rule} names no role. Decorate it with `requires`.")


def install(app: Flask) -> None:
    requires(None)(app.view_functions["openapi.spec"])
    app.extensions["limiter"] = FixedWindowRateLimiter(MemoryStorage())
    app.before_request(_admit)


def count_request(caller: str) -> None:
    """Raises once `caller` has used up this minute's requests."""
    limiter, limit = current_app.extensions["limiter"], RateLimitItemPerMinute(g.deps.settings.requests_per_minute)
    if not limiter.hit(limit, caller):
        seconds = max(1, math.ceil(limiter.get_window_stats(limit, caller).reset_time - time.time()))
        raise TooManyRequests(
            f"That is over {limit.amount:,} requests in a minute. Wait {seconds} s, or raise "
            "FACEGRAPH_REQUESTS_PER_MINUTE.",
            retry_after=seconds,
        )


def _admit() -> None:
    g.deps = current_app.extensions["deps"]
    access = access_to(current_app, request.endpoint)
    if access is None or access.role is None:
        return  # open, not a route at all, or a page of the UI, which has its own sessions
    g.token = token = _bearer()
    count_request(token.id)
    token.require_role(access.role)
    if access.everything:
        token.require_collection(None)
    if collection := (request.view_args or {}).get("collection"):
        token.require_collection(collection)
    g.actor = token.actor + _on_behalf_of()
    if access.upload:
        request.max_content_length = MAX_UPLOAD_BYTES


def _bearer() -> Token:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    try:
        if scheme.lower() != "bearer":
            raise Unauthorized("Send the header `Authorization: Bearer TOKEN`. `facegraph token create` makes a token.")
        return authenticate(g.deps, secret.strip())
    except Unauthorized:
        count_request(f"address {request.remote_addr}")
        raise


def _on_behalf_of() -> str:
    user = unquote_to_bytes(request.headers.get(ON_BEHALF_OF, "").encode("latin-1")).decode(errors="replace")
    if len(user) > MAX_NAME_LENGTH or not user.isprintable() or "\ufffd" in user:
        raise InvalidInput(
            f"{ON_BEHALF_OF} takes up to {MAX_NAME_LENGTH} printable characters, as percent-encoded UTF-8."
        )
    return f" for {user}" if user else ""
