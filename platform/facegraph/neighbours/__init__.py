"""Vectors in, neighbour lists out."""

from importlib import import_module
from typing import TYPE_CHECKING

from facegraph.neighbours.cells import CellIndex
from facegraph.neighbours.graph import FaceGraph
from facegraph.neighbours.lookup import nearest_rows
from facegraph.neighbours.memory import release_pages, require_memory

if TYPE_CHECKING:
    from facegraph.neighbours.search import SearchPlan, find_neighbours, merge_shards, plan_search, search_shard
    from facegraph.neighbours.update import update_neighbours

__all__ = [
    "CellIndex",
    "FaceGraph",
    "SearchPlan",
    "find_neighbours",
    "merge_shards",
    "nearest_rows",
    "plan_search",
    "release_pages",
    "require_memory",
    "search_shard",
    "update_neighbours",
]


def __getattr__(name: str) -> object:
    # The searches bring in numba, which a web process that only looks faces up should not have to load.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'update' if name == 'update_neighbours' else 'search'}"), name)
