"""The only code that touches Neo4j or the vault.

Each package of `services` has a module of its name here, which declares the queries in its folder of cypher/queries.
"""

from facegraph.store import (
    access,
    backup,
    browse,
    bulk,
    checking,
    cookbook,
    core,
    corrections,
    erasure,
    export,
    faces,
    history,
    jobs,
    links,
    live,
    media,
    membership,
    names,
    network,
    review,
    runs,
    saved_queries,
    schedules,
    scores,
    search,
    spot_checks,
    startup,
    switching,
    sync,
    webhooks,
)
from facegraph.store.collection import Collection, Phase
from facegraph.store.graph import Interrupted, Tx
from facegraph.store.nodes import Face, Identity, Media
