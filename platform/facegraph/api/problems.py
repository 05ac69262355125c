"""Every failure as an RFC 9457 problem."""

import traceback
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from itertools import islice

import structlog
from apiflask import HTTPError
from flask import Flask, Response, current_app, g, jsonify, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from facegraph.api.paths import API
from facegraph.errors import FacegraphError
from facegraph.values import Document

MEDIA_TYPE = "application/problem+json"

_RETRY_SECONDS = 2
_FAULTS_SHOWN = 20


def install(app: Flask) -> None:
    app.register_error_handler(FacegraphError, _ours)
    app.register_error_handler(HTTPError, _invalid)
    app.register_error_handler(HTTPException, _http)
    app.register_error_handler(Exception, _unexpected)


def problem_body(status: int, detail: str) -> Document:
    return {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}


def too_large(limit: int) -> str:
    return f"The request's body is over this route's limit of {limit / 2**20:,g} MiB. Send it in parts."


def in_words(messages: object) -> str:
    """The first of a schema's complaints, which are keyed by the part of the request."""
    return " ".join(f"{fault['field']}: {fault['detail']}" for fault in islice(_faults(messages, ()), 3))


def _problem(status: int, detail: str, members: Document | None = None) -> Response:
    standard = problem_body(status, detail)
    response = jsonify(standard | (members or {}) | standard | {"request_id": g.get("request_id")})
    response.status_code, response.content_type = status, MEDIA_TYPE
    return response


def _ours(error: FacegraphError) -> Response:
    response = _problem(error.status, str(error), error.details)
    if error.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if error.status == 503 or "retry_after" in error.details:
        response.headers["Retry-After"] = str(error.details.get("retry_after", _RETRY_SECONDS))
    return response


def _invalid(error: HTTPError) -> Response:
    faults = list(islice(_faults(error.detail, ()), _FAULTS_SHOWN))
    return _problem(error.status_code, in_words(error.detail) or str(error.message), {"errors": faults})


def _faults(messages: object, place: tuple[str, ...]) -> Iterator[dict[str, str]]:
    if isinstance(messages, dict):
        for key, inner in messages.items():
            yield from _faults(inner, place if key == "_schema" else (*place, f"{key!s:.80}"))
    elif isinstance(messages, Iterable):
        yield {"field": ".".join(place[1:] or place), "detail": " ".join(map(str, messages))}


def _http(error: HTTPException) -> Response:
    status, detail = error.code or 500, str(error.description)
    if status == 404:
        detail = f"No route has the path {request.path:.200}. {_path_advice()}"
    elif isinstance(error, MethodNotAllowed):
        allowed = " or ".join(sorted(set(error.valid_methods or ()) - {"HEAD", "OPTIONS"}))
        detail = f"This path takes {allowed}, and not {request.method:.20}. {API}/openapi.json lists the routes."
    elif status == 413:
        detail = too_large(request.max_content_length or 0)
    response = _problem(status, detail)
    if isinstance(error, MethodNotAllowed):
        response.allow = sorted(error.valid_methods or ())
    return response


def _path_advice() -> str:
    path, routes = request.path, current_app.create_url_adapter(request)
    for mended, advice in (
        (path.rstrip("/"), "Leave out the slash at its end."),
        (API + path, f"Start it with {API}."),
    ):
        if routes and routes.allowed_methods(mended):
            return advice
    return f"Check its spelling against {API}/openapi.json. A / within an id is sent as %2F."


def _unexpected(error: Exception) -> Response:
    structlog.get_logger().error("request failed", exception="".join(traceback.format_exception(error)))
    return _problem(500, "The server failed. Its log has the cause, under this request_id.")
