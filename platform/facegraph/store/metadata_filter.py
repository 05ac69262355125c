"""Picks things by their metadata. Neo4j cannot look inside JSON, so it narrows them down, and `admits` decides."""

import json
import math
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress

from facegraph.store.metadata import property_for, to_properties
from facegraph.values import Document, composed, fits_64_bits


class Filter:
    """One key must have one of the values, or be a list that holds one. Accents may be encoded either way."""

    def __init__(self, key: str, texts: Sequence[str]) -> None:
        self.keys = sorted({key, composed(key), unicodedata.normalize("NFD", key)})
        self.values = [*map(composed, texts), *_as_numbers(texts)]

    @property
    def parts(self) -> list[str]:
        """JSON text that holds a value has one of these in it. A number has too many spellings to tell."""
        return [json.dumps(value, ensure_ascii=False) if isinstance(value, str) else "" for value in self.values]

    def for_cypher(self) -> dict[str, object]:
        return {"names": list(map(property_for, self.keys)), "values": self.values, "parts": self.parts}

    def admits(self, metadata: Document) -> bool:
        given = {key: metadata[key] for key in self.keys if key in metadata}
        stored = to_properties(given)
        found = [stored[property_for(key)] for key in given]
        found += [item for value in given.values() if isinstance(value, list) for item in value]
        return any(_same(item, value) for item in found for value in self.values)


def all_admit(wanted: Mapping[str, Sequence[str]], metadata: Document) -> bool:
    return all(Filter(key, texts).admits(metadata) for key, texts in wanted.items())


def _same(item: object, value: object) -> bool:
    return isinstance(item, bool) == isinstance(value, bool) and value == (
        composed(item) if isinstance(item, str) else item
    )


def _as_numbers(texts: Sequence[str]) -> list[float]:
    """A query string has no types, so 7 must find the number as well as the text. Booleans count as numbers."""
    numbers = []
    for text in texts:
        with suppress(ValueError, RecursionError):
            value = json.loads(text.lower())
            if (isinstance(value, int) and fits_64_bits(value)) or (isinstance(value, float) and math.isfinite(value)):
                numbers.append(value)
    return numbers
