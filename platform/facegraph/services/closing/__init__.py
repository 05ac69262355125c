"""Closing a collection, which makes it read-only, and legal hold, which stops erasure. `core` enforces both."""

from facegraph.services.closing.holds import place_hold, release_hold, replay_holds
from facegraph.services.closing.read_only import close_collection, reopen_collection
