"""Vectors in, neighbour lists out."""

from importlib import import_module
from typing import TYPE_CHECKING

from facegraph.neighbours.cells import CellIndex
from facegraph.neighbours.graph import FaceGraph
from facegraph.neighbours.lookup import nearest_rows
from facegraph.neighbours.memory import release_pages, require_memory

if TYPE_CHECKING:
    from facegraph.neighbours.faiss_index import search_with_faiss
    from facegraph.neighbours.in_parts import graph_of, kept_graph, search_afresh, search_in_parts, workshop_for
    from facegraph.neighbours.search import find_neighbours
    from facegraph.neighbours.update import update_neighbours

__all__ = [
    "CellIndex",
    "FaceGraph",
    "find_neighbours",
    "graph_of",
    "kept_graph",
    "nearest_rows",
    "release_pages",
    "require_memory",
    "search_afresh",
    "search_in_parts",
    "search_with_faiss",
    "update_neighbours",
    "workshop_for",
]

_MODULES = {"find_neighbours": "search", "search_with_faiss": "faiss_index", "update_neighbours": "update"}


def __getattr__(name: str) -> object:
    # The searches bring in numba, which a web process that only looks faces up should not have to load.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'in_parts')}"), name)
