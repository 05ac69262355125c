"""Vectors in, neighbour lists out."""

from facegraph.neighbours.cells import CellIndex, nearest_rows
from facegraph.neighbours.graph import FaceGraph
from facegraph.neighbours.memory import memory_needed, require_memory
from facegraph.neighbours.search import (
    SearchPlan,
    find_neighbours,
    merge_shards,
    plan_search,
    search_shard,
    update_neighbours,
)

__all__ = [
    "CellIndex",
    "FaceGraph",
    "SearchPlan",
    "find_neighbours",
    "memory_needed",
    "merge_shards",
    "nearest_rows",
    "plan_search",
    "require_memory",
    "search_shard",
    "update_neighbours",
]
