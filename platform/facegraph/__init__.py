"""Face clustering on Neo4j, with identities and corrections that last."""
