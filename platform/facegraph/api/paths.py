"""Routes on the path as the client sent it. WSGI decodes %2F first, which would cut an id with a slash in two."""

from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from flask import Flask
from werkzeug.routing import BaseConverter, ValidationError

if TYPE_CHECKING:
    from wsgiref.types import StartResponse, WSGIEnvironment

API = "/api/v1"


class _Segment(BaseConverter):
    def to_python(self, value: str) -> str:
        try:
            return unquote(value, errors="strict")
        except UnicodeDecodeError as error:
            raise ValidationError from error

    def to_url(self, value: str) -> str:
        return quote(str(value), safe=":")


def install(app: Flask) -> None:
    inner = app.wsgi_app

    def with_raw_path(environ: "WSGIEnvironment", start_response: "StartResponse") -> Iterable[bytes]:
        target = environ.get("REQUEST_URI", "")
        if target.startswith("/"):
            environ["PATH_INFO"] = target.partition("?")[0].removeprefix(environ.get("SCRIPT_NAME", ""))
        else:
            environ["PATH_INFO"] = quote(environ["PATH_INFO"], encoding="latin-1")
        return inner(environ, start_response)

    app.wsgi_app = with_raw_path  # type: ignore[method-assign]
    app.url_map.converters["default"] = _Segment
    app.url_map.merge_slashes = False
