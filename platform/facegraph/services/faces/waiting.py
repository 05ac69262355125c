"""Waits for posted faces to get their identities."""

import time
from collections.abc import Sequence
from typing import Any

from facegraph.errors import Unavailable
from facegraph.services.consistency import stable_read
from facegraph.services.deps import Deps

_FIRST_POLL_SECONDS = 0.01
_LONGEST_POLL_SECONDS = 0.5


def await_identities(deps: Deps, name: str, ids: Sequence[str], seconds: float) -> list[dict[str, Any]]:
    """Each face's state, once none is waiting or the time is up."""
    started = time.monotonic()
    found: dict[str, Any] = {}
    while True:
        try:
            states = stable_read(deps, name, lambda tx, _: tx.value("live_states", collection=name, ids=list(ids)), 0)
            found = {id_: state for id_, *state in states}
            if not any(waiting for _, _, waiting in found.values()):
                break
        except Unavailable:
            # The faces are stored, so a run that is publishing only means that they wait.
            found = {id_: [None, None, True] for id_ in ids}
        if (waited := time.monotonic() - started) >= seconds:
            break
        time.sleep(min(_FIRST_POLL_SECONDS + waited / 10, _LONGEST_POLL_SECONDS))
    keys = ("identity_id", "confidence", "waiting")
    return [{"id": id_, **dict(zip(keys, found.get(id_, (None, None, False)), strict=True))} for id_ in ids]
