"""Signing in and out. The signed cookie holds the session's secret, and never the token."""

from typing import TYPE_CHECKING

from flask import Flask, Request, g, redirect, render_template, request, session, url_for
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask.typing import ResponseReturnValue

from facegraph.errors import Forbidden, NotFound, Unauthorized, Unavailable
from facegraph.gate import count_request
from facegraph.limits import MAX_URL_LENGTH
from facegraph.services.access import (
    LIFETIME_SECONDS,
    May,
    authenticate,
    end_session,
    provider,
    session_token,
    start_session,
    start_signed_on,
)
from facegraph.ui.routing import PREFIX, action, check_csrf, go, go_back, open_to_all, page, pages

if TYPE_CHECKING:
    from facegraph.services.sign_on import Provider


class _Cookies(SecureCookieSessionInterface):
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """REST has no sessions. The key is read each time, since a restore replaces it."""
        if not request.path.startswith(f"{PREFIX}/"):
            return None
        keys = app.extensions["deps"].keys
        try:
            app.secret_key = keys.derive("session")
        except Unavailable:
            return None  # it is too early for an error page, so `_require_key` raises this again
        # Cookies ignore the port, and two homes may run on one host.
        app.config["SESSION_COOKIE_NAME"] = f"facegraph-{keys.digest('cookie', 'name')[:8]}"
        return super().open_session(app, request)

    def get_cookie_path(self, app: Flask) -> str:
        return request.script_root or "/"

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure or bool(session.get("tls"))


def install(app: Flask) -> None:
    if provider(deps := app.extensions["deps"]):  # a wrong setting stops the server now, and not the first person
        from facegraph.services.sign_on import read_rules

        read_rules(deps.settings)
    app.session_interface = _Cookies()
    app.config.update(
        SESSION_COOKIE_SAMESITE="Lax", PERMANENT_SESSION_LIFETIME=LIFETIME_SECONDS, WTF_CSRF_TIME_LIMIT=None
    )


@pages.before_request
def _require_key() -> None:
    g.deps.keys.derive("session")


@pages.route("/sign-in", methods=["GET", "POST"])
@open_to_all
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return _door(session.pop("ended", None))
    count_request(f"address {request.remote_addr}")
    check_csrf()
    try:
        token = authenticate(g.deps, request.form.get("token", "").strip())
    except Unauthorized as error:
        return _door(str(error)), 401
    end_session(g.deps, session.get("id", ""), actor=token.actor)
    session.clear()
    # Behind a proxy that ends TLS and is not trusted, only the browser knows which scheme it used.
    session.update(id=start_session(g.deps, token), tls=(request.origin or "").startswith("https:"))
    return go_back(url_for(".home"))


@pages.get("/sign-on")
@open_to_all
def sign_on() -> ResponseReturnValue:
    """A link and not a form, since the content policy lets no form lead to another site."""
    count_request(f"address {request.remote_addr}")
    # Whoever has signed out or gone idle may have left the desk, with the provider's own session still open.
    address, attempt = _provider().begin(url_for(".signed_on", _external=True), ask_again="known" in session)
    session.update(attempt=attempt, next=request.args.get("next", "")[:MAX_URL_LENGTH])
    return redirect(address, 303)


@pages.get("/sign-on/callback")
@open_to_all
def signed_on() -> ResponseReturnValue:
    from facegraph.services.sign_on import Attempt

    count_request(f"address {request.remote_addr}")
    trusted, attempt, given = _provider(), session.pop("attempt", None), request.args
    try:
        if not attempt:
            raise Unauthorized("This browser did not begin that sign-in. Try again.")
        if "code" not in given:
            raise Unauthorized(f"The provider did not sign you in: {given.get('error', 'no reason'):.80}.")
        secret = start_signed_on(g.deps, trusted.finish(Attempt(*attempt), given.get("state", ""), given["code"]))
    except (Unauthorized, Forbidden) as error:
        session["known"] = True
        return _door(str(error)), error.status
    end_session(g.deps, session.get("id", ""), actor=session_token(g.deps, secret).actor)
    place = session.get("next")
    session.clear()
    session.update(id=secret, known=True)
    return go(".arrived", next=place or None)


@page("/arrived")
def arrived() -> ResponseReturnValue:
    return go_back(url_for(".home"))


@action("/sign-out", May.READ)
def sign_out() -> ResponseReturnValue:
    end_session(g.deps, session["id"], actor=g.actor)
    session.clear()
    session.update({"known": True} if g.token.subject else {})
    return go(".sign_in")


def _door(error: str | None) -> str:
    return render_template("sign_in.html", error=error, sign_on=bool(g.deps.settings.oidc_issuer))


def _provider() -> "Provider":
    if not (found := provider(g.deps)):
        raise NotFound("Single sign-on is not set up here. Sign in with a token.")
    return found
