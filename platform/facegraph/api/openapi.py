"""Adds to the OpenAPI document what every route shares: its role, its headers and its problems."""

import json
import re
import warnings
from http import HTTPStatus
from typing import Any

from apiflask import APIFlask

from facegraph.api import idempotency
from facegraph.api.access import ON_BEHALF_OF
from facegraph.api.inputs import query_of
from facegraph.api.media import FILE_CONTENT
from facegraph.api.problems import MEDIA_TYPE
from facegraph.api.queries import FILE_RESULTS, ResultQuery
from facegraph.api.schemas import MetadataQuery
from facegraph.gate import Access, access_to
from facegraph.limits import MAX_NAME_LENGTH
from facegraph.store.access import Role
from facegraph.values import Document

_PROBLEM = {
    "type": "object",
    "required": ["type", "title", "status", "detail"],
    "properties": {
        "type": {"type": "string"},
        "title": {"type": "string"},
        "status": {"type": "integer"},
        "detail": {"type": "string", "description": "The cause and the remedy."},
        "request_id": {"type": "string"},
    },
}
_IF_MATCH = {
    "in": "header",
    "name": "If-Match",
    "description": "The ETag that was read. If it has changed since: 412.",
    "schema": {"type": "string"},
    "required": False,
}
_METADATA_FILTER = {
    "name": "metadata",
    "in": "query",
    "description": "Written as `metadata.KEY=VALUE`. Keeps those that have the value, or a list that holds it.",
    "style": "form",
    "explode": True,
    "schema": {
        "type": "object",
        "patternProperties": {r"^metadata\.": {"type": "string"}},
        "additionalProperties": False,
    },
}
_ANY_ROUTE = (400, 401, 403, 404, 409, 410, 422, 429, 503)
_ANY_BODY = (412, 413, 507)


def install(app: APIFlask) -> None:
    app.config.update(
        OPENAPI_VERSION="3.1.0",
        AUTO_SERVERS=False,
        AUTO_404_RESPONSE=False,
        AUTO_VALIDATION_ERROR_RESPONSE=False,
        DESCRIPTION="Works out which faces are the same person, and keeps the answer as faces and corrections arrive.",
        SECURITY_SCHEMES={"token": {"type": "http", "scheme": "bearer"}},
    )

    warnings.filterwarnings("ignore", ".* has already been added to the spec")

    @app.spec_processor
    def complete(spec: Any) -> Any:
        spec = _without_twins(spec)
        spec["components"].setdefault("schemas", {})["Problem"] = _PROBLEM
        for rule in app.url_map.iter_rules():
            path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule)
            for method, operation in spec["paths"].get(path, {}).items():
                access = access_to(app, rule.endpoint)
                if method.upper() in (rule.methods or ()) and access and access.may:
                    _complete(operation, method, access, access.may.role, rule.endpoint)
                    query = query_of(app.view_functions[rule.endpoint])
                    if isinstance(query, MetadataQuery):
                        operation["parameters"].append(_METADATA_FILTER)
                    if isinstance(query, ResultQuery):
                        operation["responses"]["200"]["content"] |= FILE_RESULTS
                    if access.file:
                        operation.setdefault("requestBody", {"content": {}})["content"] |= FILE_CONTENT
                    if getattr(app.view_functions[rule.endpoint], "redirects", False):
                        operation["responses"]["307"] = {"description": "Merged. Location has the route of its heir."}
        return spec


def _without_twins(spec: Document) -> Document:
    """APIFlask lists a schema again, as Face1, when a route gives it whole after another has nested it."""
    schemas = spec["components"].get("schemas", {})
    twins = [name for name in schemas if name.endswith("1") and schemas.get(name[:-1]) == schemas[name]]
    for name in twins:
        del schemas[name]
    text = json.dumps(spec)
    for name in twins:
        text = text.replace(f'/schemas/{name}"', f'/schemas/{name[:-1]}"')
    return dict(json.loads(text))


def _complete(operation: Document, method: str, access: Access, role: Role, endpoint: str) -> None:
    operation |= {"operationId": endpoint.replace(".", "_"), "security": [{"token": []}], "x-role": role.value}
    operation["description"] = f"{operation.get('description', '')}\n\nLeast role: {role}.".strip()
    headers = {ON_BEHALF_OF: "The user that the tool acts for, for the audit log."}
    if idempotency.takes_key(access, method):
        headers[idempotency.HEADER] = "With this, a repeat within a day gets the first answer and does nothing."
    text = {"type": "string", "maxLength": MAX_NAME_LENGTH}
    parameters = [one for one in operation.get("parameters", []) if one["name"] not in headers]
    if access.if_match:
        parameters.append(_IF_MATCH)
    operation["parameters"] = parameters + [
        {"name": name, "in": "header", "description": meaning, "schema": text} for name, meaning in headers.items()
    ]
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for status in _ANY_ROUTE if method == "get" else _ANY_ROUTE + _ANY_BODY:
        operation["responses"][str(status)] = {"description": HTTPStatus(status).phrase, "content": content}
