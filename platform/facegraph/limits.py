"""Limits on what users bring. The docstrings are the manual's, and a number in brackets is the HTTP status past it."""

MIN_DIMENSION = 2
"""The fewest values in an embedding (422)."""
MAX_DIMENSION = 4096
"""The most values in an embedding. All of a collection's have the same number (422)."""
MAX_K = 1024
"""Neighbours per face in a run, `k` (422)."""
MAX_ID_LENGTH = 512
"""Characters in a face's or media item's id. A face's has no NUL, and is not all dots or spaces (422)."""
MAX_NAME_LENGTH = 256
"""Characters in an identity's name, a metadata key, `X-On-Behalf-Of` or `Idempotency-Key` (422)."""
MAX_NOTE_LENGTH = 10_000
"""Characters in the notes on an identity or a decision (422)."""
MAX_METADATA_BYTES = 32 * 1024
"""The metadata of a face, an identity or a collection, as JSON (422)."""
MAX_METADATA_KEYS = 256
"""Keys in that metadata (422)."""
MAX_NESTING = 16
"""Levels in that metadata (422)."""
MAX_BATCH = 10_000
"""Faces or ids in a request (422)."""
MAX_PAGE = 1000
"""Items in a page (422)."""
MAX_JSON_VALUES = 50_000
"""JSON values in one face, or in any other body but Cypher's and a batch of probes (422)."""
MAX_UNCHECKED_BYTES = 64 * 1024
"""A body that is received before its token, role and length are checked. A larger one waits for that."""
MAX_SMALL_BODY_BYTES = 1024**2
"""A JSON body or a form that has no limit of its own (413)."""
MAX_LIST_BODY_BYTES = 8 * 1024**2
"""A list of ids (resolve, decisions, lift), a bulk call, a batch of probes, a Cypher body, or one face (413)."""
MAX_BODY_BYTES = 128 * 1024**2
"""A batch of faces, which holds 10,000 of 512 values at full precision, or a photo to search with (413)."""
MAX_UPLOAD_BYTES = 2 * 1024**3
"""An upload (413)."""
MAX_WAIT_SECONDS = 60
"""Seconds of `wait` (422)."""
MAX_WAITING = 400
"""Requests that wait for changes, in a server process (429)."""
MAX_SCHEDULES = 100
"""Schedules in a collection (422)."""
MAX_WEBHOOKS = 100
"""Webhooks (409)."""
MAX_RECIPIENTS = 20
"""Recipients of a backup."""
MAX_URL_LENGTH = 2000
"""Characters in a webhook's url (422)."""
MAX_PROBES = 100
"""Probes in a batch (422)."""
MAX_REASON_LENGTH = 500
"""Characters in the reason for a search or a legal hold (422)."""
MAX_BULK = 1000
"""Items in a bulk call (422)."""
MAX_COMPARED = 200_000
"""Identities of a collection that are compared for links. Of more, the largest are."""
MAX_SUGGESTIONS = 20_000
"""Suggested links between two collections. Of more, the likeliest are kept."""
MAX_SPOT_CHECKS = 100
"""Spot checks in a collection (409)."""
MAX_SPOT_CHECK_PAIRS = 2000
"""Pairs in a spot check (422)."""
MAX_SPOT_CHECK_VALUES = 20
"""Values of a key that a spot check goes by, with at least 10 pairs for each (422)."""
MAX_CYPHER_LENGTH = 100_000
"""Characters in a Cypher query. Its parameters may have ten times as many (422)."""
MAX_CYPHER_BYTES = 16 * 1024**2
"""A Cypher result, as Neo4j sends it. A larger one is cut, and says so."""
MAX_CYPHER_VALUE_BYTES = 256 * 1024**2
"""One value that a Cypher expression builds, as estimated from the text: about 4 million items (422)."""
