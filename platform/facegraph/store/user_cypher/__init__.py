"""Runs an analyst's Cypher, if it only reads the graph and keeps within the limits."""

from facegraph.store.user_cypher.running import Table, read_only
