"""Remembers the answer to a write, so that a client may safely send it again."""

import secrets
from dataclasses import dataclass

from facegraph import store
from facegraph.errors import Conflict, InvalidInput
from facegraph.limits import MAX_WAIT_SECONDS
from facegraph.services.core import Deps
from facegraph.values import Document

KEEP_SECONDS = 24 * 3600

_PURPOSE = "receipt"
# A claim whose server died frees itself. It must outlast the longest request.
_CLAIM_SECONDS = 3 * MAX_WAIT_SECONDS
_PRUNE_BATCH = 10_000


@dataclass(frozen=True)
class Receipt:
    id: str
    claim: str
    answer: Document | None = None  # the first request's, if this is a repeat


def claim_receipt(deps: Deps, owner: str, key: str, request: str, collection: str | None) -> Receipt:
    """`request` is any text that differs between different requests. Only a keyed hash of it is kept."""
    receipt_id, claim = deps.keys.digest(_PURPOSE, f"{owner} {key}"), secrets.token_hex(8)
    request = deps.keys.digest(_PURPOSE, request)
    with deps.graph.write() as tx:
        found = store.access.claim_receipt(tx, receipt_id, claim, request, collection, seconds=_CLAIM_SECONDS)
    if found.claim == claim:
        return Receipt(receipt_id, claim)
    if found.request != request:
        raise InvalidInput(f"The Idempotency-Key {key!r} was used for another request. Give each request its own.")
    if found.body is None:
        raise Conflict(f"The request with the Idempotency-Key {key!r} is still under way. Try again.", retry_after=2)
    return Receipt(receipt_id, claim, deps.keys.unseal(_PURPOSE, found.body))


def fill_receipt(deps: Deps, receipt: Receipt, answer: Document) -> None:
    """Does nothing if an erasure has removed the receipt meanwhile, since the answer may describe what went."""
    with deps.graph.write() as tx:
        body = deps.keys.seal(_PURPOSE, answer)
        store.access.fill_receipt(tx, receipt.id, receipt.claim, body, seconds=KEEP_SECONDS)


def drop_receipt(deps: Deps, receipt: Receipt) -> None:
    with deps.graph.write() as tx:
        store.access.drop_receipt(tx, receipt.id, receipt.claim)


def prune_receipts(deps: Deps) -> None:
    pruned = _PRUNE_BATCH
    while pruned == _PRUNE_BATCH:
        with deps.graph.write() as tx:
            pruned = store.access.prune_receipts(tx, _PRUNE_BATCH)
