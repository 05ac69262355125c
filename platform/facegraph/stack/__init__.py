"""Starts and stops the local Neo4j, workers and web server."""
