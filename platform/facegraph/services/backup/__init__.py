"""Backups: taking them while the service runs, on a schedule too, and restoring one less what was erased since."""

from facegraph.services.backup.inspecting import inspect_backup
from facegraph.services.backup.restoring import restore_backup
from facegraph.services.backup.schedule import (
    back_up_if_due,
    backup_error,
    backups_of_other_stores,
    copy_ledger,
    get_schedule,
    remove_schedule,
    set_schedule,
)
from facegraph.services.backup.taking import take_backup
