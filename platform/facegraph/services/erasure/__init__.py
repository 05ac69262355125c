"""Erasure: removes faces and all that was said of them, and keeps them out afterwards.

The ledger is written first, so that a crash or a restore can only repeat an erasure.
"""

from facegraph.services.erasure.copies import (
    copy_before_replying,
    copy_ledger,
    copy_name,
    keep_copy_in,
    ledger_places,
    list_copies,
    stop_copying,
)
from facegraph.services.erasure.deleting import NOTHING
from facegraph.services.erasure.inheriting import inherit_erasures
from facegraph.services.erasure.ledger_keys import Erased
from facegraph.services.erasure.replay import replay_erasures, replay_in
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
    remove_collection,
    require_erasable,
    rows_of,
)
from facegraph.services.erasure.retention import erase_expired
