"""The analysts' ready-made queries, which are the files in cypher/cookbook."""

import json
import math
from collections.abc import Sequence
from functools import cache

from facegraph import store
from facegraph.errors import NotFound
from facegraph.services.cookbook.parameters import Recipe, declared, typed_values, with_heirs, with_ids
from facegraph.services.core import Deps, audit_read, stable_read
from facegraph.services.cypher import run_guarded
from facegraph.store import Collection, Tx
from facegraph.store.queries import CYPHER
from facegraph.store.user_cypher import Table
from facegraph.values import Document


@cache
def recipes() -> tuple[Recipe, ...]:
    return tuple(_parse(file.stem, file.read_text("utf-8")) for file in sorted(CYPHER.glob("cookbook/*.cypher")))


def get_recipe(name: str) -> Recipe:
    known = {recipe.name: recipe for recipe in recipes()}
    if name not in known:
        raise NotFound(f"The cookbook has no query called {name!r:.80}. Choose one of: {', '.join(known)}.")
    return known[name]


def run_recipe(deps: Deps, name: str, query: str, given: Document, *, actor: str) -> Table:
    recipe = get_recipe(query)
    values = with_ids(deps, name, recipe, typed_values(recipe, given))

    def read(tx: Tx, collection: Collection) -> Table:
        # One row more than is wanted shows whether there are more.
        limit, present = values.get("limit", math.inf), with_heirs(tx, collection, recipe, values)
        table = run_guarded(deps, recipe.query, present | {"collection": name, "limit": limit + 1})
        if len(table.rows) > limit:
            table.rows, table.note = table.rows[:limit], f"The result was cut at {limit:,} rows. Raise `limit`."
        return table

    table = stable_read(deps, name, read)
    said = json.loads(json.dumps(values, default=lambda time: time.isoformat()))
    audit_read(deps, actor, "cookbook.query", name, query=query, parameters=said)
    return table


def media_paths(deps: Deps, name: str, ids: Sequence[str]) -> dict[str, str]:
    """For the media in a result, whose ids are mostly hashes."""
    with deps.graph.read() as tx:
        return dict(store.cookbook.media_paths(tx, name, ids))


def _parse(name: str, text: str) -> Recipe:
    return Recipe(name, text.partition("\n")[0].removeprefix("// "), declared(text), text)
