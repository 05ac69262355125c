"""Membership: who is in which identity.

Runs, decisions and live faces all change it through `apply_steps`, which also keeps each face's history.
"""

from facegraph.services.membership.reading import Present, as_known, read_part, standing_decisions
from facegraph.services.membership.rearranging import rearrange
from facegraph.services.membership.writing import apply_steps, mark_stale, settle_losses, steps_for
