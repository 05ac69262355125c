"""How a REST route is declared: its path, who may call it, what it answers with and what it takes, in one decorator."""

from collections.abc import Callable
from functools import partial
from typing import Any

import apiflask
from apiflask import APIBlueprint, FileSchema

from facegraph.api.access import requires
from facegraph.api.schemas import Query, Schema
from facegraph.limits import MAX_SMALL_BODY_BYTES
from facegraph.services.access import May
from facegraph.values import Document

__all__ = ["COLLECTION", "May", "Routes", "View", "WithHeaders"]

COLLECTION = "/collections/<collection>"

View = Callable[..., Any]
WithHeaders = tuple[Document, dict[str, str]]


class Routes:
    """The routes under one tag of the OpenAPI document. The first line of a view's docstring is its summary there."""

    def __init__(self, name: str) -> None:
        self.blueprint = APIBlueprint(name, __name__)
        self.get = partial(self._route, "GET")
        self.post = partial(self._route, "POST")
        self.put = partial(self._route, "PUT")
        self.patch = partial(self._route, "PATCH")
        self.delete = partial(self._route, "DELETE")

    def _route(
        self,
        method: str,
        rule: str,
        may: May,
        answer: type[apiflask.Schema] | str,
        status: int = 200,
        *,
        query: type[Query] | None = None,
        body: type[Schema] | None = None,
        if_match: bool = False,
        body_bytes: int = MAX_SMALL_BODY_BYTES,
        file_bytes: int = 0,
        receipt: bool = True,
        description: str | None = None,
    ) -> Callable[[View], View]:
        """`answer` is a schema, or a file's media type. The view gets `query` and `body` loaded, under those names."""
        access = requires(may, body=body_bytes, file=file_bytes, receipt=receipt, if_match=if_match)

        def register(view: View) -> View:
            if isinstance(answer, str):
                view = self.blueprint.output(FileSchema(), status, description, content_type=answer)(view)
            else:
                view = self.blueprint.output(answer, status, description)(view)
            if body:
                view = self.blueprint.input(body, arg_name="body")(view)
            if query:
                view = self.blueprint.input(query, location="query", arg_name="query")(view)
            self.blueprint.add_url_rule(rule, view_func=access(view), methods=[method])
            return view

        return register
