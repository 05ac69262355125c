"""Reads JSON bodies in bounded memory, and refuses what a route does not take.

To ignore a misspelt filter would give a wrong answer that looks right, and to ignore `dry_run` would do the real thing.
"""

import json
import re
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import cast

from apiflask.schema_adapters.marshmallow import parser
from flask import Flask, Request, current_app, request
from marshmallow import ValidationError
from werkzeug.exceptions import BadRequest

from facegraph.api.problems import in_words
from facegraph.api.schemas import Query, Schema
from facegraph.errors import InvalidInput, TooLarge
from facegraph.gate import access_to, limit_body
from facegraph.limits import MAX_BATCH, MAX_JSON_VALUES, MAX_LIST_BODY_BYTES, MAX_NESTING
from facegraph.ui import pages
from facegraph.values import Document

_TOO_DEEP = f"The body is nested too deeply. Metadata may have {MAX_NESTING} levels."
# The closing quote is optional, or each quote in a string that never ends would start another search to the end.
_STRING = rb'"(?:[^"\\]++|\\.)*+"?'
_FLAT = rb'[^"\[\]{}]++|' + _STRING
_NESTED = reduce(lambda inner, _: rb"%b|[\[{](?:%b)*+[\]}]" % (_FLAT, inner), range(MAX_NESTING + 4), _FLAT)
_OBJECTS = re.compile(rb"%b|(?P<object>\{(?:%b)*+\})" % (_STRING, _NESTED), re.DOTALL)
_VALUES = re.compile(rb"(?:[^\",\[{]++|%b)*+[,\[{]?" % _STRING, re.DOTALL)


def install(app: Flask) -> None:
    app.before_request(_refuse_unknown)


def parse(text: bytes, most_values: int = MAX_JSON_VALUES) -> object:
    """A value takes up to 30 times its text in memory, so values are counted first."""
    if len(text) > MAX_LIST_BODY_BYTES:
        raise TooLarge(f"One item of the body is over {MAX_LIST_BODY_BYTES // 2**20} MiB. Send less in each.")
    if sum(map(text.count, b",[{")) > most_values and any(islice(_VALUES.finditer(text), most_values + 1, None)):
        raise InvalidInput(
            f"The body is nested too deeply, or has over {most_values:,} values in one item. "
            f"A list may have {MAX_BATCH:,} items, and metadata {MAX_NESTING} levels."
        )
    try:
        return json.loads(text or "{}")
    except RecursionError as error:
        raise InvalidInput(_TOO_DEEP) from error
    except ValueError as error:
        raise BadRequest(f"The body is not JSON: {error}.") from error


def load_file(path: Path, schema: Schema) -> Document:
    """A body that a command was given as a file."""
    try:
        with path.open("rb") as file:
            return dict(schema.load(cast(Document, parse(file.read(MAX_LIST_BODY_BYTES + 1), schema.most_values))))
    except BadRequest as error:
        raise InvalidInput(f"{path}: {error.description}") from error
    except ValidationError as error:
        raise InvalidInput(f"{path}: {in_words({'json': error.messages})}") from error


@parser.location_loader("json")
def _json_body(request: Request, schema: Schema) -> object:
    """Whatever the Content-Type: webargs would take the body of a bare `curl -d` for an empty one."""
    if access := access_to(current_app, request.endpoint):
        limit_body(access.body)
    text = request.input_stream.read() if request.content_length else b""
    if not schema.piecewise:
        return parse(text, schema.most_values)
    if (encoding := json.detect_encoding(text)).startswith(("utf-16", "utf-32")):
        text = text.decode(encoding, "replace").encode()
    return _parse_around_objects(text)


def _parse_around_objects(text: bytes) -> object:
    """Leaves each object in a list of the body as a view of its text, for its field to parse in turn."""
    view, outline, end = memoryview(text), bytearray(), 0
    pieces: dict[str, memoryview] = {}
    for found in filter(lambda one: one.lastgroup, _OBJECTS.finditer(text, text.find(b"{") + 1)):
        if len(pieces) == MAX_BATCH:
            raise InvalidInput(f"The body has too many items: the limit is {MAX_BATCH:,}. Send them in parts.")
        outline += view[end : found.start()]
        outline += b'{"": %d}' % len(pieces)
        pieces[str({"": len(pieces)})] = view[found.start() : (end := found.end())]
    outline += view[end:]
    body = parse(bytes(outline))
    for items in body.values() if isinstance(body, dict) else ():
        for at, item in enumerate(items if isinstance(items, list) else ()):
            if isinstance(item, dict):
                if (piece := pieces.get(str(item))) is None:
                    raise InvalidInput(_TOO_DEEP)
                items[at] = piece
    return body


def query_of(view: object) -> Query:
    declared = getattr(view, "_spec", {}).get("args") or ()
    return next((schema for schema, place in declared if place == "query"), Query())


def _refuse_unknown() -> None:
    access = access_to(current_app, request.endpoint)
    if access is None or access.may is None or request.blueprint == pages.name:
        return
    view = current_app.view_functions[request.endpoint or ""]
    query_of(view).refuse_unknown(request.args)
    if not (getattr(view, "_spec", {}).get("body") or access.file) and _json_body(request, Schema()):
        raise InvalidInput("This route takes no body, so nothing was done. Send it without one.")
    request.input_stream.seek(0)
