"""The only code that touches Neo4j or the vault."""
