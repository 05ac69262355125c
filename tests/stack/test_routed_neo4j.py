"""With a cluster's kind of address. Community has no followers, so this reads what the driver tells the server."""

import logging
from contextlib import closing

from facegraph.store.graph import Graph
from facegraph.store.startup import stamp_of, update_store
from facegraph.store.user_cypher.running import read_only


def test_no_read_can_miss_an_earlier_write(deps, neo4j_server, caplog):
    uri = neo4j_server.uri.replace("bolt:", "neo4j:")
    with closing(Graph(uri, "neo4j", neo4j_server.password, "neo4j")) as graph:
        with graph.write() as tx:
            update_store(tx, {})
        with caplog.at_level(logging.DEBUG, "neo4j"):
            with graph.read() as tx:
                assert stamp_of(tx)
            assert read_only(graph, "RETURN 1", {}, seconds=60, rows=1).rows == [[1]]
    own, users = (next(line for line in caplog.messages if word in line) for word in ("C: RUN", "C: BEGIN"))
    assert "'mode': 'r'" not in own, "it goes to the leader"
    assert "'mode': 'r'" in users and "'bookmarks': ['" in users
