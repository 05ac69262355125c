"""What every page shares: who may see it, its headers, and how it fails. A view sees `g.token` and `g.actor`."""

import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import structlog
from apiflask import APIBlueprint
from flask import Response, current_app, g, redirect, render_template, request, session, url_for
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf, validate_csrf
from werkzeug.exceptions import HTTPException
from wtforms import ValidationError

from facegraph.errors import FacegraphError, Forbidden, NotFound, Unauthorized
from facegraph.gate import Access, limit_body
from facegraph.identities.kinds import RULES, TOGETHER
from facegraph.limits import MAX_SMALL_BODY_BYTES, MAX_UNCHECKED_BYTES
from facegraph.metrics import is_judged
from facegraph.services.access import May, Token, session_token
from facegraph.services.browse import Merged
from facegraph.services.core import read_collection
from facegraph.values import Document

View = Callable[..., ResponseReturnValue]

PREFIX = "/ui"
COLLECTION = "/collections/<collection>"

_CHANGES = (May.ADD, May.CORRECT, May.RUN)  # which no page of a closed collection offers
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'{}; img-src 'self' data: blob:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

pages = APIBlueprint(
    "ui", __name__, enable_openapi=False, url_prefix=PREFIX, template_folder="templates", static_folder="static"
)


def page(
    rule: str,
    may: May = May.READ,
    *,
    methods: tuple[str, ...] = ("GET",),
    body: int = MAX_SMALL_BODY_BYTES,
    file: int = 0,
) -> Callable[[View], View]:
    """A page for those signed in who `may`. A `<collection>` in its path becomes `g.collection`."""
    access = Access(may, _signed_in, body, file, receipt=False)

    def register(view: View) -> View:
        @wraps(view)
        def guarded(**arguments: str) -> ResponseReturnValue:
            if name := arguments.get("collection"):
                g.collection = read_collection(g.deps, name)
                g.token = replace(g.token, barred=_CHANGES if g.collection.closed_at else ())
            if request.mimetype != "multipart/form-data":
                limit_body(body)
            request.max_form_memory_size = body  # of text, beside any files
            if request.method == "POST":
                check_csrf()
            return view(**arguments)

        pages.add_url_rule(rule, view_func=access(guarded), methods=methods)
        return view

    return register


def action(rule: str, may: May) -> Callable[[View], View]:
    """What a form posts to."""
    return page(rule, may, methods=("POST",))


def _signed_in() -> Token:
    g.deps.keys.derive("session")  # without the key there is no session to look into
    if "id" not in session:
        raise Unauthorized("")
    return session_token(g.deps, session["id"])


open_to_all = Access(None, _signed_in, MAX_UNCHECKED_BYTES)


def check_csrf() -> None:
    try:
        validate_csrf(request.form.get("csrf_token"))
    except ValidationError as error:
        raise Forbidden(
            "Nothing was done, as the form came from another site or an earlier sign-in. Reload the page and try again."
        ) from error


def go(endpoint: str, **values: Any) -> ResponseReturnValue:
    return redirect(url_for(endpoint, **values), 303)


def go_back(otherwise: str) -> ResponseReturnValue:
    """To the page that the request names as `next`, if it is one of ours."""
    place = request.values.get("next", "")
    ours = place.startswith(url_for("ui.home")) and place.isascii() and place.isprintable()
    return redirect(place if ours else otherwise, 303)


def here() -> str:
    return request.script_root + request.full_path.removesuffix("?")


def link(**changes: Any) -> str:
    """This page with some of its query changed."""
    query: Document = {key: value for key, value in request.args.items() if key.isalpha() and key != "endpoint"}
    return url_for(request.endpoint or "", **query | (request.view_args or {}) | changes)


@pages.url_defaults
def _same_collection(endpoint: str, values: Document) -> None:
    if "collection" in g and current_app.url_map.is_endpoint_expecting(endpoint, "collection"):
        values["collection"] = values.get("collection") or g.collection.name


@pages.record_once
def _template_globals(state: BlueprintSetupState) -> None:
    state.app.jinja_env.globals.update(
        csrf_token=generate_csrf, here=here, link=link, May=May, RULES=RULES, TOGETHER=TOGETHER
    )
    state.app.jinja_env.tests["judged"] = is_judged


@pages.after_request
def _headers(response: Response) -> Response:
    inline = f" {g.inline_style}" if "inline_style" in g else ""
    response.headers["Content-Security-Policy"] = _POLICY.format(inline)
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    return response


@page("/session")
def session_state() -> ResponseReturnValue:
    """The script asks before it sends a form. A new sign-in has a new token."""
    return {"csrf_token": generate_csrf()}


@page("/signed-in")
def signed_in() -> ResponseReturnValue:
    """Where a sign-in in a second tab ends."""
    return render_template("signed_in.html")


@page("/<path:rest>")
def unknown(rest: str) -> ResponseReturnValue:
    raise NotFound("There is no such page. Check the address.")


@pages.errorhandler(Unauthorized)
def _signed_out(error: Unauthorized) -> ResponseReturnValue:
    session.pop("id", None)
    if str(error):
        session["ended"] = str(error)
    if "X-Requested-With" in request.headers:  # the script asks the person to sign in, and keeps the page as it is
        return "", 401
    came_from = urlsplit(request.referrer or "")._replace(scheme="", netloc="").geturl()
    return go("ui.sign_in", next=here() if request.method == "GET" else came_from or None)


@pages.errorhandler(Merged)
def _merged(error: Merged) -> ResponseReturnValue:
    if request.method == "GET" and (asked := (request.view_args or {}).get("id")):
        return redirect(link(id=error.details["heir"], cursor=None, merged=asked))
    return _failure(409, str(error))


@pages.errorhandler(FacegraphError)
def _ours(error: FacegraphError) -> ResponseReturnValue:
    return _failure(error.status, str(error))


@pages.errorhandler(HTTPException)
def _http(error: HTTPException) -> ResponseReturnValue:
    if error.code == 413:
        limit = (request.max_content_length or 0) / 2**20
        return _failure(413, f"This form takes {limit:,g} MiB. Send it in parts, or use `facegraph import`.")
    return _failure(error.code or 500, str(error.description))


@pages.errorhandler(Exception)
def _unexpected(error: Exception) -> ResponseReturnValue:
    structlog.get_logger().error("request failed", exception="".join(traceback.format_exception(error)))
    return _failure(500, f"The server failed. Its log has the cause, under the request id {g.get('request_id')}.")


def _failure(status: int, message: str) -> ResponseReturnValue:
    return render_template("error.html", title=HTTPStatus(status).phrase.capitalize(), message=message), status
