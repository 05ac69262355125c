"""The REST API. Each module here that has `routes` is mounted under /api/v1."""

import importlib
import importlib.metadata
import pkgutil
from datetime import datetime

from apiflask import APIFlask
from flask.json.provider import DefaultJSONProvider

from facegraph import gate, ui
from facegraph.api import access, idempotency, inputs, monitoring, openapi, paths, problems
from facegraph.services.core import Deps


class _Json(DefaultJSONProvider):
    sort_keys = False

    @staticmethod
    def default(value: object) -> object:
        return value.isoformat() if isinstance(value, datetime) else DefaultJSONProvider.default(value)


def create_app(deps: Deps) -> APIFlask:
    # APIFlask's own docs page loads its scripts from the web, and nothing here may.
    app = APIFlask(
        __name__,
        title="facegraph",
        version=importlib.metadata.version("facegraph"),
        spec_path=f"{paths.API}/openapi.json",
        docs_path=None,
        static_folder=None,  # type: ignore[arg-type]
        json_errors=False,
    )
    app.json = _Json(app)
    app.extensions["deps"] = deps
    # Their hooks see a request in this order, and a response in the reverse.
    for part in (paths, problems, monitoring, gate, inputs, idempotency, openapi):
        part.install(app)
    for found in pkgutil.iter_modules(__path__):
        if routes := getattr(importlib.import_module(f"{__name__}.{found.name}"), "routes", None):
            app.register_blueprint(routes.blueprint, url_prefix=paths.API)
    ui.mount(app)
    access.requires(None)(app.view_functions["openapi.spec"])
    gate.check_every_route(app)
    return app
