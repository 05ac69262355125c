"""The review pages, under /ui. They are drawn on the server, and one small script adds keys and live progress."""

import importlib
import pkgutil

from apiflask import APIFlask
from flask import redirect, url_for

from facegraph.ui import sessions
from facegraph.ui.formats import FILTERS
from facegraph.ui.routing import PREFIX, open_to_all, pages

__all__ = ["mount", "pages"]

for _module in pkgutil.iter_modules(__path__):  # importing a module of pages adds them to the blueprint
    importlib.import_module(f"{__name__}.{_module.name}")


def mount(app: APIFlask) -> None:
    sessions.install(app)
    app.jinja_options = {**app.jinja_options, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(FILTERS)
    app.register_blueprint(pages)
    # Flask's own redirect from /ui would name a scheme, which behind a proxy may be the wrong one.
    root = open_to_all(app.doc(hide=True)(lambda: redirect(url_for("ui.home"))))
    for rule in ("/", PREFIX):
        app.add_url_rule(rule, "root", root)
    # A bound method takes no mark.
    app.view_functions["ui.static"] = open_to_all(lambda filename: pages.send_static_file(filename))
