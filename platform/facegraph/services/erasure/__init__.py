"""Erasure: removes faces and all that was said of them, and keeps them out afterwards.

The ledger is written first, so that a crash or a restore can only repeat an erasure.
"""

from facegraph.services.erasure.deleting import NOTHING
from facegraph.services.erasure.ledger_keys import Erased
from facegraph.services.erasure.replay import replay_erasures
from facegraph.services.erasure.requests import (
    Subject,
    begin_erasing,
    erase_collection,
    erase_face,
    erase_files,
    erase_identity,
    erase_media,
    erase_rows,
    finish_erasing,
    lift,
    require_erasable,
    rows_of,
)
from facegraph.services.erasure.retention import erase_expired
