"""The backup that an upgrade takes first. It has the old format, so the old release can restore it."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from facegraph import store
from facegraph.errors import FacegraphError, Unavailable
from facegraph.services.backup.taking import check_place, dated_name, write_backup
from facegraph.services.core import Deps
from facegraph.store.durable import make_folder
from facegraph.store.places import Directory, Place, file_at, place_at
from facegraph.store.startup import Stamp, stamp_of

KEPT = timedelta(days=14)
_OFF = "off"


def back_up_before_upgrade(deps: Deps, stamp: Stamp) -> str | None:
    """Says where it is, and until when."""
    if deps.settings.upgrade_backups == _OFF:
        return None
    now, recipients = datetime.now(UTC), stamp.backup_rule.get("recipients", []) if stamp.backup_rule else []
    name = dated_name(f"before-upgrade-{stamp.id}", now, recipients)
    try:
        path = write_backup(deps, _place(deps, stamp), name, recipients, actor="upgrade")["path"]
    except (FacegraphError, OSError) as error:
        raise Unavailable(
            f"The store was not upgraded, as its backup failed: {error} FACEGRAPH_UPGRADE_BACKUPS names another "
            f"place for it, or is `{_OFF}` if you have a backup."
        ) from error
    with deps.graph.write() as tx:
        store.startup.update_store(tx, {"upgrade_backup": path, "upgrade_backup_until": now + KEPT})
    return f"Before the upgrade, the store was backed up to {path}. That file is deleted in {KEPT.days} days."


def drop_upgrade_backup(deps: Deps, now: datetime | None = None) -> None:
    """Nobody asked for it, and no erasure reaches it, so it does not stay."""
    with deps.graph.read() as tx:
        stamp = stamp_of(tx)
    until = stamp.upgrade_backup_until
    if stamp.upgrade_backup and until and until < (now or datetime.now(UTC)):
        place, name = file_at(stamp.upgrade_backup)
        place.remove(name)
        with deps.graph.write() as tx:
            store.startup.update_store(tx, {"upgrade_backup": None, "upgrade_backup_until": None})


def _place(deps: Deps, stamp: Stamp) -> Place:
    if chosen := deps.settings.upgrade_backups:
        return place_at(str(place_at(chosen)))
    if stamp.backup_rule:
        with suppress(FacegraphError, OSError):  # the home may have moved to a machine that lacks it
            check_place(deps, scheduled := place_at(stamp.backup_rule["folder"]))
            return scheduled
    # A service or a container can often write nowhere else but in its cache.
    home = deps.home.path
    beside = os.access(home.parent, os.W_OK) and not home.is_mount()
    folder = home.with_name(f"{home.name}.backups") if beside else deps.settings.cache.expanduser() / "backups"
    make_folder(folder := folder.absolute())
    return Directory(folder)
