"""Vectors in, neighbour lists out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facegraph.neighbours.cells import CellIndex
from facegraph.neighbours.graph import FaceGraph
from facegraph.neighbours.lookup import nearest_rows
from facegraph.neighbours.memory import memory_needed, release_pages, require_memory

if TYPE_CHECKING:
    from facegraph.neighbours.plan import SearchPlan
    from facegraph.neighbours.search import find_neighbours, merge_shards, plan_search, search_shard
    from facegraph.neighbours.update import update_neighbours

__all__ = [
    "CellIndex",
    "FaceGraph",
    "SearchPlan",
    "find_neighbours",
    "memory_needed",
    "merge_shards",
    "nearest_rows",
    "plan_search",
    "release_pages",
    "require_memory",
    "search_shard",
    "update_neighbours",
]

# These bring in numba, which a web process that only looks faces up should not have to load.
_LOADED_ON_USE = {
    "SearchPlan": "plan",
    "find_neighbours": "search",
    "merge_shards": "search",
    "plan_search": "search",
    "search_shard": "search",
    "update_neighbours": "update",
}


def __getattr__(name: str) -> Any:
    if name not in _LOADED_ON_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LOADED_ON_USE[name]}"), name)
