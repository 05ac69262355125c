"""The review pages, under /ui. They are drawn on the server, and one small script adds keys and live progress."""

from collections.abc import Callable

from apiflask import APIFlask
from flask import redirect, url_for

# Importing a module of pages adds them to the blueprint.
from facegraph.ui import collections, corrections, faces, identities, queries, review, runs, search, sessions  # noqa: F401
from facegraph.ui.formats import FILTERS
from facegraph.ui.routing import UPLOAD, pages

__all__ = ["UPLOAD", "mount"]


def mount(app: APIFlask, count_request: Callable[[str], None]) -> None:
    """The app sets `g.deps`. `count_request` raises once a caller has used up its requests."""
    app.extensions["count_request"] = count_request
    sessions.install(app)
    app.jinja_options = {**app.jinja_options, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(FILTERS)
    app.register_blueprint(pages)
    app.add_url_rule("/", "root", app.doc(hide=True)(lambda: redirect(url_for("ui.home"))))
