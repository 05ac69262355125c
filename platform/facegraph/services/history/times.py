"""Finds the place in a collection's order of writes that a date or a time stands for."""

from datetime import UTC, datetime, timedelta

from facegraph import store
from facegraph.services.core import Deps
from facegraph.store import Tx


def names_a_time(text: str) -> bool:
    """And not a run."""
    return not text.startswith("run") and any(map(str.isdigit, text))


def seq_at(deps: Deps, tx: Tx, name: str, floor: int, time: datetime) -> int | None:
    """That of the last change before the time, or None if the feed, which starts after `floor`, no longer tells."""
    if (seq := store.runs.seq_before(tx, name, time.isoformat())) is not None:
        return seq
    kept = datetime.now(UTC) - time <= timedelta(days=deps.settings.keep_feed_days)
    return floor if kept or not floor else None
