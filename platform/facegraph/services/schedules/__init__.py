"""Schedules: re-clustering by the clock, or after new faces. However many sweepers fire one, it asks for one run."""

from facegraph.services.schedules.editing import (
    change_schedule,
    create_schedule,
    get_schedule,
    list_schedules,
    remove_schedule,
)
from facegraph.services.schedules.firing import fire_due, overdue, run_after_sync
