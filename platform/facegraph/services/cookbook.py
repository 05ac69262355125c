"""The analysts' ready-made queries. Each file in cypher/cookbook opens with a comment that declares its parameters."""
