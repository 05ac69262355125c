"""Membership: who is in which identity.

Runs, decisions and live faces all change it through `apply_steps`, which also keeps each face's history.
"""

from facegraph.services.membership.reading import Present, read_part, read_whole
from facegraph.services.membership.rearranging import rearrange
from facegraph.services.membership.writing import Scores, apply_steps, mark_stale, settle_losses, steps_for
