"""Export: a whole collection as files or in memory, as one run left it."""

from facegraph.services.export.files import export_collection
from facegraph.services.export.sidecars import export_sidecars
from facegraph.services.export.snapshots import collection_snapshot
