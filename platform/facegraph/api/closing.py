"""Routes that close a collection, and put it under legal hold."""

from flask import g

from facegraph.api.collections import Collection
from facegraph.api.routing import COLLECTION, May, Routes
from facegraph.api.schemas import Schema, about, text
from facegraph.limits import MAX_REASON_LENGTH
from facegraph.services import closing
from facegraph.services.core import describe_collection
from facegraph.values import Document

routes = Routes("closing")


class HoldRequest(Schema):
    reason = text(MAX_REASON_LENGTH, required=True, **about("Whoever is refused an erasure is told this."))


@routes.post(f"{COLLECTION}/close", May.HOLD, Collection)
def close_collection(collection: str) -> Document:
    """Make a collection read-only"""
    return describe_collection(closing.close_collection(g.deps, collection, actor=g.actor))


@routes.post(f"{COLLECTION}/reopen", May.HOLD, Collection)
def reopen_collection(collection: str) -> Document:
    """Let a closed collection be changed again"""
    return describe_collection(closing.reopen_collection(g.deps, collection, actor=g.actor))


@routes.put(f"{COLLECTION}/hold", May.HOLD, Collection, body=HoldRequest)
def place_hold(collection: str, body: Document) -> Document:
    """Put a collection under legal hold, which stops retention and erasure"""
    return describe_collection(closing.place_hold(g.deps, collection, body["reason"], actor=g.actor))


@routes.delete(f"{COLLECTION}/hold", May.HOLD, Collection)
def release_hold(collection: str) -> Document:
    """Release a legal hold"""
    return describe_collection(closing.release_hold(g.deps, collection, actor=g.actor))
