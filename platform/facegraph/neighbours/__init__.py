"""Vectors in, neighbour lists out."""

from facegraph.neighbours.graph import FaceGraph
from facegraph.neighbours.search import find_neighbours

__all__ = ["FaceGraph", "find_neighbours"]
