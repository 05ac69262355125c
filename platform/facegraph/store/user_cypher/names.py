"""The names of the documented graph model, which are no misspelling even where nothing has them yet."""

from facegraph.metrics import MEASURES

_LABELS = "Collection Face Identity Media Decision Run Schedule"
_TYPES = "MEMBER_OF SIMILAR_TO APPEARS_IN APPEARS_WITH BINDS APART_FROM MERGED_INTO SPLIT_FROM SAME_PERSON"
_PROPERTIES = """
    collection id name dimension model detector method settings calibration metadata network identity_id confidence
    identity_quality face_quality notes status version size community bridging uris kind sha256 taken_at utc_offset
    place location missing_since by at note moved undone record started_at published_at finished_at faces identities
    cron timezone after_faces full enabled due_at last_at last_run last_reason similarity rank used box time side
    released_by run link count weight first last seq _json
"""

KNOWN = frozenset(f"{_LABELS} {_TYPES} {_PROPERTIES}".split()) | frozenset(MEASURES)
