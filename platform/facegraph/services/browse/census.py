"""Counts a collection's people: those with a name, and those of each size."""

from dataclasses import dataclass
from itertools import pairwise

from facegraph import store
from facegraph.services.core import Deps, stable_read
from facegraph.store import Collection, Tx

_SIZES = (1, 2, 3, 5, 10, 20, 50, 100, 1000, 10_000, 2**31)


@dataclass(frozen=True)
class Census:
    named: int
    sizes: list[tuple[int, int, int]]  # the fewest faces, the most, and how many identities; up to the largest


def take_census(deps: Deps, name: str) -> Census:
    def read(tx: Tx, collection: Collection) -> Census:
        ranges = list(pairwise(_SIZES))
        several = store.browse.count_by_size(tx, name, ranges[1:])
        counts = [max(collection.identities - sum(several), 0), *several]  # the single faces are often the most
        while counts and not counts[-1]:
            counts.pop()
        sizes = [(least, end - 1, count) for (least, end), count in zip(ranges, counts, strict=False)]
        return Census(store.browse.count_named(tx, name), sizes)

    return stable_read(deps, name, read)
