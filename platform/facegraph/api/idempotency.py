"""A write that is sent again with the same Idempotency-Key gets the first answer, and is not done twice."""

import hashlib
from contextlib import suppress
from typing import Any

from flask import Flask, Response, current_app, g, request

from facegraph.errors import InvalidInput, Unavailable
from facegraph.gate import Access, access_to
from facegraph.limits import MAX_NAME_LENGTH
from facegraph.services.access import claim_receipt, drop_receipt, fill_receipt
from facegraph.services.core import storable
from facegraph.store.access import Role

HEADER = "Idempotency-Key"

_KEPT_HEADERS = ("Content-Type", "ETag", "Location")


def install(app: Flask) -> None:
    app.before_request(_replay)
    app.after_request(_record)


def takes_key(access: Access | None, method: str) -> bool:
    """What a reader or an analyst may POST changes nothing."""
    writes = method.upper() in ("POST", "PUT", "PATCH", "DELETE")
    return bool(writes and access and access.receipt and access.may and access.may.role.reaches(Role.EDITOR))


def _replay() -> Response | None:
    key = request.headers.get(HEADER)
    if not key or not takes_key(access_to(current_app, request.endpoint), request.method):
        return None
    if len(key) > MAX_NAME_LENGTH:
        raise InvalidInput(f"An {HEADER} has up to {MAX_NAME_LENGTH} characters. A UUID serves well.")
    # An erasure deletes its collection's receipts. Its own holds only counts and ids, and must outlive that.
    erases = request.method == "DELETE" or request.endpoint == "bulk.erase_in_bulk"
    collection = (request.view_args or {}).get("collection", "")
    filed_under = collection if not erases and storable(collection) else None
    claim = claim_receipt(g.deps, g.token.id, key, _fingerprint(), filed_under)
    if claim.answer is None:
        g.claim = claim
        return None
    answer = claim.answer
    return Response(answer["body"], answer["status"], answer["headers"] | {"Idempotency-Replayed": "true"})


def _record(response: Response) -> Response:
    if claim := g.pop("claim", None):
        # The write is committed, so its answer goes out even if the receipt cannot be kept.
        with suppress(Unavailable):
            if response.status_code < 300:
                headers = {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
                answer = {"status": response.status_code, "headers": headers, "body": response.get_data(as_text=True)}
                fill_receipt(g.deps, claim, answer)
            else:
                drop_receipt(g.deps, claim)
    return response


def _fingerprint() -> str:
    # A client picks a new multipart boundary each time, so such a body is compared by its parts.
    if request.mimetype == "multipart/form-data":
        files = [(field, file.filename, _digest(file.stream)) for field, file in request.files.items(multi=True)]
        body: object = (list(request.form.items(multi=True)), files)
    else:
        body = _digest(request.input_stream)
    return ascii((request.method, request.path, request.query_string, body))


def _digest(stream: Any) -> str:
    digest = hashlib.file_digest(stream, "sha256").hexdigest()
    stream.seek(0)  # waitress has the whole body in memory or in a file
    return digest
