"""Backups: of a store or one collection, to a folder or a bucket, and restoring one less what was erased since."""

from facegraph.services.backup.archive import Backup, opened
from facegraph.services.backup.before_upgrade import back_up_before_upgrade, drop_upgrade_backup
from facegraph.services.backup.inspecting import find_ledger, inspect_backup
from facegraph.services.backup.one_collection import (
    chosen_collection,
    clear_abandoned_restores,
    put_away,
    restore_collection,
)
from facegraph.services.backup.restoring import restore_backup
from facegraph.services.backup.schedule import (
    back_up_if_due,
    back_up_soon,
    backup_error,
    get_schedule,
    list_backups,
    missed_since,
    remove_schedule,
    retime_schedule,
    set_schedule,
)
from facegraph.services.backup.taking import take_backup
