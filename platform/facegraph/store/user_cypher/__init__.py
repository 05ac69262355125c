"""Runs an analyst's Cypher, if it only reads the graph and keeps within the limits."""

from facegraph.store.user_cypher.running import Table, read_only
from facegraph.store.user_cypher.text import parameter_names
from facegraph.store.user_cypher.values import Spelt
