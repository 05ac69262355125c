"""Keeps a current copy of the ledger beside the backups. With only a nightly one, a restore would undo a day's work."""

import threading
import time
from contextlib import suppress

from filelock import FileLock

from facegraph import store
from facegraph.errors import Conflict, FacegraphError, NotFound
from facegraph.services.core import Deps, audit
from facegraph.store.ledger import whole_lines
from facegraph.store.places import Address, Place, place_at
from facegraph.store.startup import Stamp, stamp_of

_RECHECK_SECONDS = 300
_REPLY_SECONDS = 5


def copy_name(stamp: Stamp) -> str:
    return f"scheduled-{stamp.id}.ledger"


def ledger_places(stamp: Stamp) -> list[str]:
    scheduled = [stamp.backup_rule["folder"]] if stamp.backup_rule else []
    return [] if stamp.restoring else sorted({*scheduled, *stamp.ledger_places})


def list_copies(deps: Deps) -> list[str]:
    with deps.graph.read() as tx:
        return ledger_places(stamp_of(tx))


def keep_copy_in(deps: Deps, place: Place) -> None:
    """Copy it there now, and from now on."""
    with deps.graph.write() as tx:
        stamp = store.startup.lock_store(tx)
        store.startup.update_store(tx, {"ledger_places": sorted({*stamp.ledger_places, str(place)})})
    _bring_up_to_date(deps, place, copy_name(stamp))


def stop_copying(deps: Deps, address: Address, *, actor: str) -> None:
    place = str(place_at(address))
    with deps.graph.write() as tx:
        stamp = store.startup.lock_store(tx)
        if place not in stamp.ledger_places:
            raise NotFound(f"No backup by hand has left a copy in {place}. `facegraph ledger-copies` lists the places.")
        store.startup.update_store(tx, {"ledger_places": [one for one in stamp.ledger_places if one != place]})
        audit(deps, tx, actor, "ledger.uncopy", place=place)


def copy_ledger(deps: Deps, copied: dict[str, object] | None = None) -> None:
    """`copied` is for a caller that comes again. A place is then passed over for some minutes, if nothing is new."""
    stamp, errors = _copy_everywhere(deps, {} if copied is None else copied)
    if (error := " ".join(errors) or None) != stamp.backup_ledger_error:
        with deps.graph.write() as tx:
            store.startup.update_store(tx, {"backup_ledger_error": error})


def copy_before_replying(deps: Deps) -> None:
    """So that a home that is lost the next moment has left word. A failure is for the sweeper to mend and report."""

    def attempt() -> None:
        with suppress(FacegraphError):
            _copy_everywhere(deps, {})

    (thread := threading.Thread(target=attempt, daemon=True)).start()
    thread.join(_REPLY_SECONDS)


def _copy_everywhere(deps: Deps, copied: dict[str, object]) -> tuple[Stamp, list[str]]:
    with deps.graph.read() as tx:
        stamp = stamp_of(tx)
    errors = []
    for address in ledger_places(stamp):
        state = deps.ledger.path.stat().st_size, stamp.id, time.monotonic() // _RECHECK_SECONDS
        try:
            if copied.get(address) != state:
                _bring_up_to_date(deps, place_at(address), copy_name(stamp))
                copied[address] = state
        except (FacegraphError, OSError) as error:
            by_hand = f" If that place is given up: `facegraph ledger-copies --stop {address}`."
            errors.append(f"The ledger was not copied. {error}{by_hand if address in stamp.ledger_places else ''}")
    return stamp, errors


def _bring_up_to_date(deps: Deps, place: Place, name: str) -> None:
    with FileLock(f"{deps.ledger.path}.copy.lock", mode=0o600):  # or an older state could land last
        there = place.find(name)
        if there and there.size == deps.ledger.path.stat().st_size:
            return
        lines = b"".join(whole_lines(deps.ledger.path))
        if there and not lines.startswith(place.read(name)):
            raise Conflict(
                f"{deps.ledger.path} lacks entries that its copy {place.address(name)} has. Put the copy in its place."
            )
        place.replace(name, lines)
