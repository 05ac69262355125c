"""What the routes' inputs and answers share."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import apiflask
from apiflask import HTTPError, fields, validators
from flask import request
from marshmallow import ValidationError, missing, post_load, pre_load
from werkzeug.datastructures import MultiDict

from facegraph.limits import MAX_BATCH, MAX_ID_LENGTH, MAX_JSON_VALUES, MAX_PAGE
from facegraph.services.core import DEFAULT_LIMIT
from facegraph.values import Document, Item, is_unicode

BINARY = {"type": "string", "format": "binary"}


def text(longest: int = MAX_ID_LENGTH, shortest: int = 1, **options: Any) -> fields.String:
    """A string that Neo4j can hold. JSON can spell half of a surrogate pair, and Bolt cannot."""
    return fields.String(validate=[validators.Length(shortest, longest), _whole_characters], **options)


class _Batch(fields.List[Item]):
    longest = MAX_BATCH

    def _deserialize(self, value: object, *args: Any, **options: Any) -> list[Item | None]:
        # Validators run only after every item has loaded, and too many items must be refused at once.
        if isinstance(value, list) and len(value) > self.longest:
            raise ValidationError(f"Has {len(value):,} items, and the limit is {self.longest:,}. Send them in parts.")
        return super()._deserialize(value, *args, **options)


def batch(item: fields.Field[Item], shortest: int = 0, longest: int = MAX_BATCH, **options: Any) -> fields.List[Item]:
    field = _Batch(item, validate=validators.Length(shortest, longest), **options)
    field.longest = longest
    return field


def whole(least: int, most: int, **options: Any) -> fields.Integer:
    return fields.Integer(validate=validators.Range(least, most), **options)


def about(description: str) -> Document:
    """Options that give a field its description in the OpenAPI document."""
    return {"metadata": {"description": description}}


def either(*words: str) -> str:
    return f"{', '.join(words[:-1])} or {words[-1]}"


class Schema(apiflask.Schema):
    """Refuses a body with the members that it does take."""

    most_values = MAX_JSON_VALUES
    piecewise = False  # whether the objects in its lists reach their fields unparsed

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        members = ", ".join(field.data_key or name for name, field in self.load_fields.items())
        self.error_messages["unknown"] = f"Unknown field. Choose from: {members}."
        self.error_messages["type"] = f"Must be an object, with members from: {members}."


class Query(Schema):
    """A query string."""

    prefixes: tuple[str, ...] = ()  # of further names

    @property
    def known(self) -> dict[str, fields.Field[object]]:
        return {field.data_key or name: field for name, field in self.fields.items()}

    def refuse_unknown(self, given: MultiDict[str, str]) -> None:
        known = self.known
        for name, values in given.lists():
            if name not in known and not name.startswith(self.prefixes):
                choices = ", ".join([*known, *(f"{prefix}KEY" for prefix in self.prefixes)])
                advice = f"Choose from: {choices}." if choices else "This route takes none in its address."
                raise HTTPError(422, detail={"query": {name: [f"No such parameter. {advice}"]}})
            if len(values) > 1 and name in known and not isinstance(known[name], fields.List):
                raise HTTPError(422, detail={"query": {name: ["Give it only once."]}})

    @pre_load
    def drop_empty(self, given: Mapping[str, object], **_: object) -> dict[str, object]:
        known = self.known
        # A URL template leaves `limit=` where it has no value. An empty filter has no default, and is refused.
        defaulted = [name for name, field in known.items() if field.load_default is not missing]
        return {name: given[name] for name in known if name in given and (given[name] or name not in defaulted)}


class PageQuery(Query):
    limit = whole(1, MAX_PAGE, load_default=DEFAULT_LIMIT)
    cursor = fields.String(load_default=None, **about("The `next_cursor` of the page before."))


class MetadataQuery(PageQuery):
    """For a list that also takes `metadata.KEY=VALUE`."""

    prefixes = ("metadata.",)

    @post_load
    def gather(self, query: Document, **_: object) -> Document:
        [prefix], given = self.prefixes, request.args.lists()
        return query | {"metadata": {key.removeprefix(prefix): texts for key, texts in given if key.startswith(prefix)}}


@cache
def page_of(item: type[Schema]) -> type[Schema]:
    """The schema for a Page of such items."""
    members = {
        "items": fields.List(fields.Nested(item), required=True),
        "next_cursor": fields.String(allow_none=True, required=True, **about("Null on the last page.")),
    }
    if getattr(item, "shows_membership", False):
        members["publishing"] = fields.String(**about("Only while this run has published some identities, not all."))
    return type(f"{item.__name__}Page", (Schema,), members)


def _whole_characters(value: str) -> None:
    if not is_unicode(value):
        raise ValidationError("Holds half of a surrogate pair. Send valid Unicode.")
