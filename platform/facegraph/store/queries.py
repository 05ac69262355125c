"""Binds each file in cypher/queries to the one function that declares it.

A declaration has no body. Its module and its name give the file, its parameters after the transaction are the query's,
and its return type says what a row must be: the value of a lone column, or else a record of the columns.
"""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, is_dataclass
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel, TypeAdapter

from facegraph.store.graph import Tx
from facegraph.values import Document

Declaration = TypeVar("Declaration", bound=Callable[..., object])
Properties = Mapping[str, object]

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the folder inside the package. An editable install reads it from the checkout.
CYPHER = _PACKAGE / "cypher" if (_PACKAGE / "cypher").is_dir() else _PACKAGE.parents[1] / "cypher"
DECLARED: dict[str, Callable[..., object]] = {}


class Record(BaseModel, frozen=True, defer_build=True):
    """A node or a row, as it was when it was read."""

    def pick(self, *names: str) -> Document:
        """Those fields as plain values, in that order."""
        values = self.model_dump(include=set(names))
        return {name: values[name] for name in names}


@cache
def load_query(name: str) -> str:
    return (CYPHER / "queries" / f"{name}.cypher").read_text("utf-8")


def as_properties(values: Properties) -> dict[str, object]:
    """Neo4j has no maps in properties, so they are kept as JSON text."""
    plain = {name: asdict(cast(Any, value)) if is_dataclass(value) else value for name, value in values.items()}
    return {name: json.dumps(value) if isinstance(value, dict) else value for name, value in plain.items()}


def _declaring(take: Callable[[Iterator[object]], object]) -> Callable[[Declaration], Declaration]:
    def declare(function: Declaration) -> Declaration:
        name = f"{function.__module__.rpartition('.')[2]}/{function.__name__}"
        signature, DECLARED[name] = inspect.signature(function), function
        adapter = cache(lambda: TypeAdapter(signature.return_annotation))

        @wraps(function)
        def run(*given: object, **named: object) -> object:
            bound = signature.bind(*given, **named)
            bound.apply_defaults()
            tx: Tx = bound.arguments.pop("tx")
            rows = tx.rows(load_query(name), bound.arguments, native=take is not iter)
            return rows if take is iter else adapter().validate_python(take(rows))

        return cast(Declaration, run)

    return declare


many = _declaring(list)
"""Gives every row."""
one = _declaring(lambda rows: next(iter(list(rows)), None))
"""Gives the first row, or None."""
write = one
"""Gives nothing."""
stream = _declaring(iter)
"""Gives the rows a part at a time, unchecked and in the driver's own types."""
