"""A stored collection from Python, over REST. It loads none of the clustering, and pandas only for a DataFrame."""

from facegraph.client.collection import Collection
from facegraph.client.connection import Listing
from facegraph.client.server import Client

__all__ = ["Client", "Collection", "Listing"]
