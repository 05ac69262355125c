"""Start-up: nothing is served until the store has this release's format and the ledger has been replayed."""

from facegraph.services.startup.starting import await_store, prepare_store, replay_ledger
from facegraph.services.startup.upgrade import upgrade_collection
