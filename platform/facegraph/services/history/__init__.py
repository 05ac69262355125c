"""History: where a face has been, what changed between two runs, and the change feed."""

from facegraph.services.history.diffs import diff_faces, diff_identities
from facegraph.services.history.feed import NOW, read_changes
from facegraph.services.history.judging import run_changes
from facegraph.services.history.moves import face_history, faces_as_of, faces_of_event, identity_history
from facegraph.services.history.wide_feed import (
    LOOK_SECONDS,
    News,
    Place,
    await_changes,
    behind,
    feed_heads,
    news_of,
    read_all_changes,
    read_place,
    write_place,
)
