"""Holds a stream on disk, for a format whose header depends on all that follows it."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from facegraph.values import fits_64_bits

Item = TypeVar("Item")


@contextmanager
def spooled(items: Iterable[Item], folder: Path) -> Iterator[Iterator[Item]]:
    """Consume `items` now, and give them again. The file has no name, so nobody else can read or change it."""
    with tempfile.TemporaryFile(dir=folder) as file:
        count = 0
        for item in items:
            pickle.dump(item, file, pickle.HIGHEST_PROTOCOL)
            count += 1
        file.seek(0)
        yield (pickle.load(file) for _ in range(count))


class ColumnTypes:
    """The Python types that each column has held, in order of first appearance."""

    def __init__(self) -> None:
        self.seen: dict[str, set[type]] = {}

    def note(self, row: dict[str, object]) -> dict[str, object]:
        for name, value in row.items():
            kind = object if isinstance(value, int) and not fits_64_bits(value) else type(value)
            self.seen.setdefault(name, set()).add(kind)
        return row

    def only(self, name: str, *, lenient: bool) -> type | None:
        """The column's one type, if it is bool, int, float or str. `lenient` forgives nulls, and ints among floats."""
        kinds = self.seen.get(name, set())
        if lenient:
            kinds = kinds - {type(None)} - ({int} if float in kinds else set()) or {str}
        return next((kind for kind in (bool, int, float, str) if kinds == {kind}), None)
