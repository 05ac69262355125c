"""Queries that an analyst saves for the team. They see every collection, so running one is running any Cypher."""

import re
from collections import Counter
from dataclasses import asdict

from facegraph import store
from facegraph.errors import Conflict, InvalidInput, NotFound, PreconditionFailed
from facegraph.limits import MAX_CYPHER_LENGTH, MAX_NAME_LENGTH
from facegraph.services.cookbook.parameters import Recipe, declared, typed_value, typed_values, with_heirs, with_ids
from facegraph.services.core import DEFAULT_LIMIT, Cursors, Deps, Page, audit, get_collection, under_lock
from facegraph.services.cypher import run_guarded, run_query, without_vectors
from facegraph.store.saved_queries import SavedQuery
from facegraph.store.user_cypher import Table, parameter_names
from facegraph.values import Document, composed, is_unicode

MAX_SAVED = 1000
_NAME = re.compile(r"\w([\w .-]{0,62}\w)?")


def save_query(
    deps: Deps,
    name: str,
    query: str,
    description: str = "",
    *,
    actor: str,
    replace: bool = False,
    version: int | None = None,
) -> Document:
    """It must pass the guard, and declare each parameter but $collection."""
    name, description = composed(name), " ".join(description.split())
    if not _NAME.fullmatch(name):
        raise InvalidInput(f"{name!r:.80} cannot name a query. Use up to 64 letters, digits, spaces, dots and hyphens.")
    if not (
        query.strip()
        and len(query) <= MAX_CYPHER_LENGTH
        and len(description) <= MAX_NAME_LENGTH
        and is_unicode(query + description)
    ):
        raise InvalidInput(
            f"A query has 1 to {MAX_CYPHER_LENGTH:,} characters, and its description up to {MAX_NAME_LENGTH}."
        )
    _check_parameters(query)
    warnings = run_guarded(deps, query, {}, judge_only=True).warnings
    deps.require_space()
    with under_lock(deps, lambda tx: store.saved_queries.lock(tx, name)) as (tx, (present, count)):
        if version not in (None, present):
            raise PreconditionFailed(f"Someone has changed or removed the query {name!r} meanwhile. Read it again.")
        if present and not replace:
            raise Conflict(f"A query is already called {name!r}. Choose another name, or replace that one.")
        if not present and count > MAX_SAVED:
            raise Conflict(f"There are {MAX_SAVED:,} saved queries, which is the limit. Remove one.")
        saved = store.saved_queries.save(tx, name, {"query": query, "description": description, "by": actor})
        audit(deps, tx, actor, "query.save", name=name, query=without_vectors(query))
    return _describe(saved) | {"warnings": warnings}


def get_query(deps: Deps, name: str) -> Document:
    return _describe(_find(deps, name))


def list_queries(deps: Deps, *, limit: int = DEFAULT_LIMIT, cursor: str | None = None) -> Page:
    cursors = Cursors(deps, "saved queries")
    with deps.graph.read() as tx:
        found = store.saved_queries.page(tx, cursors.read(cursor, ""), limit + 1)
    return cursors.page([_describe(one) for one in found], limit, lambda one: one["name"])


def delete_query(deps: Deps, name: str, *, actor: str, version: int | None = None) -> None:
    name = _find(deps, name).name
    with under_lock(deps, lambda tx: store.saved_queries.lock(tx, name)) as (tx, (present, _)):
        if version not in (None, present):
            raise PreconditionFailed(f"Someone has changed the query {name!r} meanwhile. Read it again.")
        store.saved_queries.delete(tx, name)
        audit(deps, tx, actor, "query.remove", name=name)


def saved_recipe(deps: Deps, name: str) -> Recipe:
    saved = _find(deps, name)
    return Recipe(saved.name, saved.description, declared(saved.query), saved.query)


def run_saved(deps: Deps, name: str, collection: str | None, given: Document, *, actor: str) -> Table:
    recipe = saved_recipe(deps, name)
    return run_query(deps, recipe.query, _bound(deps, recipe, collection, given), actor=actor, saved=recipe.name)


def run_declared(deps: Deps, query: str, collection: str, given: Document, *, actor: str) -> Table:
    """Any query, with types for those of its parameters that it declares. Others are passed as they are."""
    used = parameter_names(query[: MAX_CYPHER_LENGTH + 1])
    recipe = Recipe("The query", "", tuple(one for one in declared(query) if one.name in used), query)
    own = {one.name: given.get(one.name) for one in recipe.parameters}
    values = {"collection": collection} | given
    return run_query(
        deps, query, values | _bound(deps, recipe, collection, own) | {"collection": values["collection"]}, actor=actor
    )


def _bound(deps: Deps, recipe: Recipe, collection: str | None, given: Document) -> Document:
    values = typed_values(recipe, given)
    if collection is None:
        if "collection" in parameter_names(recipe.query) or any(one.needs_collection for one in recipe.parameters):
            raise InvalidInput(f"{recipe.name} is about one collection. Say which.")
        return values
    with deps.graph.read() as tx:
        found = get_collection(tx, collection)
        return with_heirs(tx, found, recipe, with_ids(deps, collection, recipe, values)) | {"collection": collection}


def _check_parameters(query: str) -> None:
    parameters, used = declared(query), set(parameter_names(query)) - {"collection"}
    names = Counter(one.name for one in parameters)
    if missing := sorted(used - names.keys()):
        raise InvalidInput(
            f"${missing[0]} has no type. Declare it on a line such as `// ${missing[0]} (text): What it is.`"
        )
    if idle := sorted(name for name, count in names.items() if name not in used or count > 1):
        raise InvalidInput(f"${idle[0]} is declared twice, is not used, or needs no declaring. Remove a declaration.")
    for one in parameters:
        typed_value(one, "" if one.default is None else one.default)
        if one.needs_collection and one.default:
            raise InvalidInput(f"${one.name} cannot have a default, which no erasure would reach. Remove it.")


def _find(deps: Deps, name: str) -> SavedQuery:
    with deps.graph.read() as tx:
        found = store.saved_queries.find(tx, composed(name)) if _NAME.fullmatch(composed(name)) else None
    if not found:
        raise NotFound(f"No saved query is called {name!r:.80}. `facegraph query list` or GET /queries lists them.")
    return found


def _describe(saved: SavedQuery) -> Document:
    return saved.model_dump() | {"parameters": [asdict(one) for one in declared(saved.query)]}
