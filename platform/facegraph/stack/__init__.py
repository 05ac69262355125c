"""Starts and stops the local Neo4j, workers, sweeper and web server."""
