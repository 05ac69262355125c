"""The peer for graph writes: a plain driver loop that creates a collection's nodes and edges under new labels."""

from time import perf_counter

_BATCH = 10_000
_FACES = "MATCH (f:Face {collection: $name}) WHERE f.id IS NOT NULL"
_READS = {
    "faces": f"{_FACES} RETURN f {{.id, .identity_id, .confidence, .identity_quality}}",
    "identities": "MATCH (i:Identity {collection: $name}) WHERE i.id IS NOT NULL RETURN i {.*, collection: null}",
    "members": f"{_FACES} RETURN [f.id, f.identity_id]",
    "edges": f"{_FACES} MATCH (f)-[e:SIMILAR_TO]->(g) RETURN [f.id, g.id, e.similarity, e.rank, e.used]",
}
_WRITES = {
    "faces": "CREATE (f:BareFace) SET f = row, f.collection = $name",
    "identities": "CREATE (i:BareIdentity) SET i = row, i.collection = $name",
    "members": """MATCH (f:BareFace {collection: $name, id: row[0]}), (i:BareIdentity {collection: $name, id: row[1]})
        CREATE (f)-[:BARE_MEMBER_OF]->(i)""",
    "edges": """MATCH (f:BareFace {collection: $name, id: row[0]}), (g:BareFace {collection: $name, id: row[1]})
        CREATE (f)-[:BARE_SIMILAR_TO {similarity: row[2], rank: row[3], used: row[4]}]->(g)""",
}


def bare_loop(stack, name):
    """The seconds of the writes alone. It has only the two indexes that its matches need."""
    for label in ("BareFace", "BareIdentity"):
        stack.cypher(f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:{label}) REQUIRE (n.collection, n.id) IS UNIQUE")
    tables = {what: [row for [row] in stack.cypher(query, name=name)] for what, query in _READS.items()}
    started = perf_counter()
    with stack.driver.session() as session:
        for what, rows in tables.items():
            for start in range(0, len(rows), _BATCH):
                query = f"UNWIND $rows AS row {_WRITES[what]}"
                session.run(query, rows=rows[start : start + _BATCH], name=name).consume()
    return perf_counter() - started
