"""The analysts' ready-made queries. Each file in cypher/cookbook opens with a comment that declares its parameters."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from facegraph.errors import Gone, InvalidInput, NotFound
from facegraph.identities.lineage import Status
from facegraph.limits import MAX_METADATA_BYTES
from facegraph.services.core import (
    Deps,
    audit_read,
    dissolved,
    find_identity,
    find_media,
    heir_of,
    identity_meant,
    media_meant,
    stable_read,
)
from facegraph.services.cypher import run_guarded
from facegraph.services.faces import moment
from facegraph.store import Collection, Tx
from facegraph.store.metadata import property_for
from facegraph.store.queries import CYPHER
from facegraph.store.user_cypher.running import Table
from facegraph.values import Document

_DECLARATION = re.compile(r"^// \$(\w+) \(([\w ]+?)(?: = (\S+))?\): (.*)$", re.MULTILINE)
_MEANT = {"identity": identity_meant, "past identity": identity_meant, "media": media_meant}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str  # a key of _READERS
    default: int | float | None  # None if it must be given
    description: str


@dataclass(frozen=True)
class Recipe:
    name: str
    description: str
    parameters: tuple[Parameter, ...]  # besides $collection, which every query takes
    query: str


@cache
def recipes() -> tuple[Recipe, ...]:
    return tuple(_parse(file.stem, file.read_text("utf-8")) for file in sorted(CYPHER.glob("cookbook/*.cypher")))


def get_recipe(name: str) -> Recipe:
    known = {recipe.name: recipe for recipe in recipes()}
    if name not in known:
        raise NotFound(f"The cookbook has no query called {name!r:.80}. Choose one of: {', '.join(known)}.")
    return known[name]


def run_recipe(deps: Deps, name: str, query: str, given: Document, *, actor: str) -> Table:
    """A number may be given as text. A parameter that is None or empty counts as left out."""
    recipe = get_recipe(query)
    values = _values(recipe, given)
    for parameter in (one for one in recipe.parameters if one.kind in _MEANT):
        values[parameter.name] = _MEANT[parameter.kind](deps, name, values[parameter.name])

    def read(tx: Tx, collection: Collection) -> Table:
        for parameter in recipe.parameters:
            _check_exists(tx, collection, parameter.kind, values[parameter.name])
        # One row more than is wanted shows whether there are more.
        limit = values.get("limit", math.inf)
        table = run_guarded(deps, recipe.query, values | {"collection": name, "limit": limit + 1})
        if len(table.rows) > limit:
            table.rows, table.note = table.rows[:limit], f"The result was cut at {limit:,} rows. Raise `limit`."
        return table

    table = stable_read(deps, name, read)
    audit_read(deps, actor, "cookbook.query", name, query=query, parameters=values)
    return table


def _parse(name: str, text: str) -> Recipe:
    parameters = tuple(
        Parameter(key, kind, json.loads(default) if default else None, description)
        for key, kind, default, description in _DECLARATION.findall(text)
    )
    return Recipe(name, text.partition("\n")[0].removeprefix("// "), parameters, text)


def _values(recipe: Recipe, given: Document) -> Document:
    names = [parameter.name for parameter in recipe.parameters]
    if unknown := given.keys() - set(names):
        raise InvalidInput(f"{recipe.name} has no parameter {min(unknown)!r:.80}. It takes: {', '.join(names)}.")
    values = {}
    for parameter in recipe.parameters:
        value = parameter.default if given.get(parameter.name) in (None, "") else given[parameter.name]
        if value is None:
            raise InvalidInput(f"{recipe.name} needs the parameter {parameter.name!r}: {parameter.description}")
        read, wanted = _READERS[parameter.kind]
        try:
            values[parameter.name] = read(value)
        except (ValueError, TypeError, OverflowError) as error:
            raise InvalidInput(f"The parameter {parameter.name!r} is {wanted}, but this is {value!r:.80}.") from error
    return values


def _check_exists(tx: Tx, collection: Collection, kind: str, value: str) -> None:
    """An empty answer about a mistyped id would pass for a true one."""
    if kind == "media":
        find_media(tx, collection, value)
    if kind in ("identity", "past identity"):
        identity = find_identity(tx, collection, heir_of(tx, collection, value))
        if identity.status == Status.ERASED:
            raise Gone(f"The identity {value} was erased.")
        if identity.status == Status.DISSOLVED and kind == "identity":
            raise dissolved(value, identity)


def _text(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    if isinstance(value, list | dict) or len(text.encode()) > MAX_METADATA_BYTES:
        raise ValueError
    return text


def _between(least: float, most: float, number: type) -> Callable[[object], object]:
    def read(value: object) -> object:
        found = number(_text(value))
        if not (math.isfinite(found) and least <= found <= most):
            raise ValueError
        return found

    return read


_READERS: dict[str, tuple[Callable[[object], object], str]] = {
    "identity": (_text, "an identity's id"),
    "past identity": (_text, "an identity's id"),
    "media": (_text, "a media item's id"),
    "text": (_text, "text"),
    "key": (lambda value: property_for(_text(value)), "a metadata key"),
    "time": (lambda value: moment(_text(value)).isoformat(), "one certain time, such as 2024-03-04T15:30+01:00"),
    "count": (_between(1, 2**31 - 1, int), "a whole number from 1"),
    "number": (_between(0, math.inf, float), "a number from 0"),
    "latitude": (_between(-90, 90, float), "from -90 to 90"),
    "longitude": (_between(-180, 180, float), "from -180 to 180"),
}
