"""The routes and their fields, from the OpenAPI document."""

from collections.abc import Iterator
from functools import cache
from typing import Any
from unittest.mock import MagicMock

from facegraph.api import create_app
from facegraph.settings import Settings

from .markdown import names, paragraphs, sentences, table

Json = dict[str, Any]


@cache
def spec() -> Json:
    return create_app(MagicMock(settings=Settings.model_construct())).spec  # no request is made, so it needs no store


def kind(schema: Json, page: str = "") -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}]({page}#{name.lower()})"
    if parts := schema.get("anyOf") or schema.get("allOf") or schema.get("oneOf"):
        return " or ".join(kind(part, page) for part in parts)
    if "enum" in schema:
        return names("null" if value is None else value for value in schema["enum"])
    types = schema.get("type", "any")
    words = {"array": f"list of {kind(schema['items'], page)}" if "items" in schema else "list"}
    words["string"] = schema.get("format", "string")
    return " or ".join(words.get(one, one) for one in ([types] if isinstance(types, str) else types))


def meaning(schema: Json, description: str | None, required: bool) -> str:
    bounds = {"minimum": "At least", "maximum": "At most", "maxLength": "Longest:", "maxItems": "Most items:"}
    default = schema.get("default")
    return sentences(
        description,
        required and "Required",
        *(f"{words} {schema[key]:,.15g}" for key, words in bounds.items() if key in schema),
        default not in (None, False, "", {}, []) and f"Default: `{default}`",
    )


def content(carrier: Json) -> str:
    return ", or ".join(
        kind(body["schema"], "fields.md") if media == "application/json" else f"`{media}`"
        for media, body in carrier.get("content", {}).items()
    )


def short(path: str) -> str:
    return path.removeprefix("/api/v1").replace("/collections/{collection}", "~")


def routes() -> Iterator[str]:
    yield "# REST routes"
    yield "`~` stands for `/collections/{collection}`, and all are under `/api/v1`. See [the conventions](../rest.md)."
    found = sorted(
        (operation["tags"][0], short(path), method, operation)
        for path, operations in spec()["paths"].items()
        for method, operation in operations.items()
    )
    for tag in dict.fromkeys(row[0] for row in found):
        yield f"## {tag.replace('_', ' ').replace('-', ' ').capitalize()}"
        for _, path, method, operation in (row for row in found if row[0] == tag):
            yield f"### `{method.upper()} {path}`"
            yield sentences(operation["summary"])
            yield from paragraphs(operation["description"])
            answers = (
                f"{status} {content(answer)}".strip()
                for status, answer in operation["responses"].items()
                if int(status) < 400
            )
            parameters = operation["parameters"]
            yield sentences(
                "requestBody" in operation and f"Takes {content(operation['requestBody'])}",
                f"Answers {', or '.join(answers)}",
                any(one["name"] == "If-Match" for one in parameters) and "Heeds `If-Match`",
            )
            yield table(
                ["Parameter", "Type", "Means"],
                (
                    [
                        f"`{one['name']}`",
                        kind(one["schema"], "fields.md"),
                        meaning(one["schema"], one.get("description"), one.get("required", False)),
                    ]
                    for one in parameters
                    if one["in"] == "query"
                ),
            )


def fields() -> Iterator[str]:
    yield "# REST fields"
    yield "The bodies and answers of [the routes](routes.md)."
    for name, schema in sorted(spec()["components"]["schemas"].items()):
        yield f"## {name}"
        yield table(
            ["Field", "Type", "Means"],
            (
                [f"`{field}`", kind(one), meaning(one, one.get("description"), field in schema.get("required", ()))]
                for field, one in schema.get("properties", {}).items()
            ),
        )
