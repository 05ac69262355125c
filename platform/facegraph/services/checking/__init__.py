"""Checking: verifies the graph against itself, the vault and the ledger, and mends what can be mended."""

from facegraph.services.checking.passes import check_store
