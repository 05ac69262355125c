"""Lets a request in or not, from its headers alone, for REST and the pages alike.

A view that needs a token sees `g.token`, and `g.actor` for the audit log.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from flask import Flask, current_app, g, request
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from werkzeug.exceptions import RequestEntityTooLarge

from facegraph.errors import TooManyRequests
from facegraph.limits import MAX_SMALL_BODY_BYTES
from facegraph.services.access import May, Token
from facegraph.services.core import collection_meant

View = TypeVar("View", bound=Callable[..., object])

# The server shows the app a large request twice: first without its body. These keys of the environ tell the two apart.
BODY_AWAITED = "facegraph.body_awaited"
COUNTED = "facegraph.counted"


class Admitted(BaseException):
    """Tells the server to receive up to `limit` bytes of body. No error handler of Flask's catches it."""

    def __init__(self, limit: int) -> None:
        self.limit = limit


@dataclass(frozen=True)
class Access:
    """Decorates a view. A `collection` in the view's path must be among the token's."""

    may: May | None  # None leaves it open to anyone
    identify: Callable[[], Token]
    body: int = MAX_SMALL_BODY_BYTES  # the limit on JSON or a form's text
    file: int = 0  # the limit on files, if it takes any
    receipt: bool = True  # False for an answer that must not be kept, and so is not replayed for an Idempotency-Key
    if_match: bool = False  # whether the view heeds that header, for the OpenAPI document

    def __call__(self, view: View) -> View:
        view.access = self  # type: ignore[attr-defined]
        return view


def access_to(app: Flask, endpoint: str | None) -> Access | None:
    return getattr(app.view_functions.get(endpoint or ""), "access", None)


def check_every_route(app: Flask) -> None:
    for rule in app.url_map.iter_rules():
        if access_to(app, rule.endpoint) is None:
            raise RuntimeError(f"The route {rule.rule} names no role. Decorate it with `requires`.")


def install(app: Flask) -> None:
    app.extensions["limiter"] = FixedWindowRateLimiter(MemoryStorage())
    app.before_request(_admit)


def count_request(caller: str) -> None:
    """Raises once `caller` has used up this minute's requests."""
    limiter, limit = current_app.extensions["limiter"], RateLimitItemPerMinute(g.deps.settings.requests_per_minute)
    if not request.environ.get(COUNTED) and not limiter.hit(limit, caller):
        seconds = max(1, math.ceil(limiter.get_window_stats(limit, caller).reset_time - time.time()))
        raise TooManyRequests(
            f"That is over {limit.amount:,} requests in a minute. Wait {seconds} s, or raise "
            "FACEGRAPH_REQUESTS_PER_MINUTE.",
            retry_after=seconds,
        )


def limit_body(limit: int) -> None:
    request.max_content_length = limit
    if (request.content_length or 0) > limit:
        raise RequestEntityTooLarge


def _admit() -> None:
    g.deps = current_app.extensions["deps"]
    if (access := access_to(current_app, request.endpoint)) is None:
        return  # it is no route, and Flask is about to say so
    if access.may:
        token = access.identify()
        g.setdefault("actor", token.actor)
        if collection := (request.view_args or {}).get("collection"):
            request.view_args["collection"] = collection = collection_meant(g.deps, collection)  # type: ignore[index]
        g.token = token = token.for_request(access.may, collection)
        count_request(token.id)
        token.require(access.may)
        if collection:
            token.require_collection(collection)
    limit_body(limit := access.file if access.file and not request.is_json else access.body)
    if request.environ.get(BODY_AWAITED):
        raise Admitted(limit)
