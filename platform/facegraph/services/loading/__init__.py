"""The first load of an empty home: a collection is imported and clustered, and Neo4j's bulk importer writes its graph.

The home gets the store that an import and a run would have left, all at once, or it stays as it was.
"""

from facegraph.services.loading.loading import Loaded, NotForBulk, first_load
