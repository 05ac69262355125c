"""Signing in and out. The signed cookie holds the session's secret, and never the token."""

from flask import Flask, Request, g, render_template, request, session, url_for
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask.typing import ResponseReturnValue

from facegraph.errors import Unauthorized, Unavailable
from facegraph.gate import count_request
from facegraph.services.access import LIFETIME_SECONDS, May, authenticate, end_session, start_session
from facegraph.ui.routing import PREFIX, action, check_csrf, go, go_back, open_to_all, pages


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

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure or bool(session.get("tls"))


def install(app: Flask) -> None:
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
        return render_template("sign_in.html", error=session.pop("ended", None))
    count_request(f"address {request.remote_addr}")
    check_csrf()
    try:
        token = authenticate(g.deps, request.form.get("token", "").strip())
    except Unauthorized as error:
        return render_template("sign_in.html", error=str(error)), 401
    end_session(g.deps, session.get("id", ""), actor=token.actor)
    session.clear()
    # Behind a proxy that ends TLS and is not trusted, only the browser knows which scheme it used.
    session.update(id=start_session(g.deps, token), tls=(request.origin or "").startswith("https:"))
    return go_back(url_for(".home"))


@action("/sign-out", May.READ)
def sign_out() -> ResponseReturnValue:
    end_session(g.deps, session["id"], actor=g.actor)
    session.clear()
    return go(".sign_in")
