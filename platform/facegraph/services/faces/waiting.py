"""Waits for posted faces to get their identities."""

import time
from collections.abc import Sequence

from facegraph import store
from facegraph.services.core import Deps, stable_read
from facegraph.values import Document

_FIRST_POLL_SECONDS = 0.01
_LONGEST_POLL_SECONDS = 0.5


def await_identities(deps: Deps, name: str, ids: Sequence[str], seconds: float) -> list[Document]:
    """Each face's state, once none is waiting or the time is up."""
    started = time.monotonic()
    while True:
        states = stable_read(deps, name, lambda tx, _: store.faces.live_states(tx, name, ids))
        if not any(state[-1] for state in states) or (waited := time.monotonic() - started) >= seconds:
            found, keys = {state[0]: state for state in states}, ("id", "identity_id", "confidence", "waiting")
            return [dict(zip(keys, found.get(id_, (id_, None, None, False)), strict=True)) for id_ in ids]
        time.sleep(min(_FIRST_POLL_SECONDS + waited / 10, _LONGEST_POLL_SECONDS))
