"""A query's typed parameters. A comment declares each, as in `// $limit (count = 100): The most rows to give.`"""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from facegraph.errors import InvalidInput
from facegraph.identities.lineage import Status
from facegraph.limits import MAX_METADATA_BYTES
from facegraph.services.core import Deps, dissolved, find_media, identity_meant, media_meant, standing_heir
from facegraph.services.faces import moment
from facegraph.store import Collection, Tx
from facegraph.store.metadata import property_for
from facegraph.store.user_cypher import parameter_names
from facegraph.values import Document

_DECLARATION = re.compile(
    r"^[ \t]*// *\$(\w+) *\(([\w ]+?)"  # the name and the type
    r"""(?: *= *("(?:[^"\\\n]|\\.)*"|[^)\n]+)|(, *optional))?\):? *(.*)\n?""",
    re.MULTILINE,
)
_MEANT = {"identity": identity_meant, "past identity": identity_meant, "media": media_meant}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str  # one of KINDS
    default: bool | int | float | str | None = None  # None if it must be given, and "" if it is null unless given
    description: str = ""

    @property
    def needs_collection(self) -> bool:
        return self.kind in _MEANT


@dataclass(frozen=True)
class Recipe:
    name: str
    description: str
    parameters: tuple[Parameter, ...]  # besides $collection
    query: str


def declared(query: str) -> tuple[Parameter, ...]:
    return tuple(
        Parameter(name, kind.strip(), "" if optional else _default(default.strip()), description.strip())
        for name, kind, default, optional, description in _DECLARATION.findall(query)
    )


def with_declarations(query: str, parameters: Sequence[Parameter]) -> str:
    """The query with these in place of any that it had."""

    def line(one: Parameter) -> str:
        default = {"null": "", '""': ", optional"}.get(
            text := json.dumps(one.default, ensure_ascii=False), f" = {text}"
        )
        return f"// ${one.name} ({one.kind}{default}): {' '.join(one.description.split())}".rstrip(": ") + "\n"

    for one in parameters:
        _reader(one)
        if not re.fullmatch(r"\w+", one.name):
            raise InvalidInput(f"{one.name!r:.80} cannot name a parameter. Use letters, digits and underscores.")
    return "".join(map(line, parameters)) + _DECLARATION.sub("", query)


def with_all_declared(query: str, given: Document) -> str:
    """A parameter that has no declaration gets one, by the type of the value that it was tried with."""
    known = {one.name for one in declared(query)} | {"collection"}
    kinds = {bool: "boolean", int: "integer", float: "float"}
    added = [
        Parameter(name, kinds.get(type(given.get(name)), "text"))
        for name in parameter_names(query)
        if name not in known
    ]
    return with_declarations("", added) + query


def typed_values(recipe: Recipe, given: Document) -> Document:
    """A number may be given as text. A parameter that is None or empty counts as left out."""
    names = [parameter.name for parameter in recipe.parameters]
    if unknown := given.keys() - set(names):
        takes = ", ".join(names) or "none"
        raise InvalidInput(f"{recipe.name} has no parameter {min(unknown)!r:.80}. It takes: {takes}.")
    values = {}
    for parameter in recipe.parameters:
        value = parameter.default if given.get(parameter.name) in (None, "") else given[parameter.name]
        if value is None:
            needed = parameter.description or f"It is {_reader(parameter)[1]}."
            raise InvalidInput(f"{recipe.name} needs the parameter {parameter.name!r}: {needed}")
        values[parameter.name] = typed_value(parameter, value)
    start, end = values.get("start"), values.get("end")
    if isinstance(start, datetime) and isinstance(end, datetime) and start > end:
        raise InvalidInput("`start` is later than `end`, so nothing could be found. Swap them.")
    return values


def typed_value(parameter: Parameter, value: object) -> object:
    read, wanted = _reader(parameter)
    try:
        return None if value == "" else read(value)
    except (ValueError, TypeError, OverflowError, KeyError) as error:
        raise InvalidInput(f"The parameter {parameter.name!r} is {wanted}, but this is {value!r:.80}.") from error


def with_ids(deps: Deps, name: str, recipe: Recipe, values: Document) -> Document:
    """An identity may be given by its name, and a photo by its file's."""
    named = (one for one in recipe.parameters if one.needs_collection and values[one.name] is not None)
    return values | {one.name: _MEANT[one.kind](deps, name, values[one.name]) for one in named}


def with_heirs(tx: Tx, collection: Collection, recipe: Recipe, values: Document) -> Document:
    """A merged id stands for its heir. An unknown one is refused, since an empty answer would pass for a true one."""
    values = dict(values)
    for parameter in (one for one in recipe.parameters if one.needs_collection and values[one.name] is not None):
        value = values[parameter.name]
        if parameter.kind == "media":
            find_media(tx, collection, value)
            continue
        identity = standing_heir(tx, collection, value)
        if identity.status == Status.DISSOLVED and parameter.kind == "identity":
            raise dissolved(value, identity)
        if parameter.kind == "identity":
            values[parameter.name] = identity.id
    return values


def _default(text: str) -> bool | int | float | str | None:
    try:
        found = json.loads(text) if text else None
    except (ValueError, RecursionError):
        return text
    return (
        found
        if found is None or isinstance(found, int | str) or (isinstance(found, float) and math.isfinite(found))
        else text
    )


def _reader(parameter: Parameter) -> tuple[Callable[[object], object], str]:
    if parameter.kind not in _READERS:
        raise InvalidInput(
            f"${parameter.name} has the type {parameter.kind!r:.40}. Choose from: {', '.join(_READERS)}."
        )
    return _READERS[parameter.kind]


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
    "time": (lambda value: moment(_text(value)), "one certain time, such as 2024-03-04T15:30+01:00"),
    "count": (_between(1, 2**31 - 1, int), "a whole number from 1"),
    "number": (_between(0, math.inf, float), "a number from 0"),
    "integer": (_between(-(2**63), 2**63 - 1, int), "a whole number"),
    "float": (_between(-math.inf, math.inf, float), "a number"),
    "boolean": (lambda value: {"true": True, "false": False}[_text(value).lower()], "true or false"),
    "hour": (_between(0, 24, int), "a whole hour from 0 to 24"),
    "latitude": (_between(-90, 90, float), "from -90 to 90"),
    "longitude": (_between(-180, 180, float), "from -180 to 180"),
}
KINDS = tuple(_READERS)
