"""Read-only Cypher for analysts."""

import json
import re
import threading

from facegraph.errors import InvalidInput, TooManyRequests
from facegraph.limits import MAX_CYPHER_LENGTH
from facegraph.services.core import Deps, audit_read
from facegraph.store.user_cypher.running import Table, read_only
from facegraph.values import Document

_AT_ONCE = 8
_PLACES = threading.BoundedSemaphore(_AT_ONCE)
_NUMBERS = re.compile(r"(?<![\w.])(?:[-+]?+[\d.]++(?:[eE][-+]?\d++)?+\s*+,\s*+){7,}+[-+\d.eE]*+")


def run_query(deps: Deps, query: str, parameters: Document | None = None, *, actor: str, **about: str) -> Table:
    """The attempt is audited before it is judged, so a refused query leaves a trace too."""
    given = json.dumps(parameters or {}, ensure_ascii=False, default=str)
    if not query.strip() or len(query) > MAX_CYPHER_LENGTH or len(given) > 10 * MAX_CYPHER_LENGTH:
        raise InvalidInput(
            f"A query has 1 to {MAX_CYPHER_LENGTH:,} characters, and its parameters up to {10 * MAX_CYPHER_LENGTH:,}."
        )
    audit_read(deps, actor, "cypher.query", query=without_vectors(query), parameters=without_vectors(given), **about)
    return run_guarded(deps, query, parameters or {})


def run_guarded(deps: Deps, query: str, parameters: Document, *, judge_only: bool = False) -> Table:
    """Within the limits, and with no audit event, which is the caller's to write."""
    # Slow queries must not take every thread of the web server.
    if not _PLACES.acquire(blocking=False):
        raise TooManyRequests(f"{_AT_ONCE} Cypher queries are already running. Try again shortly.", retry_after=2)
    try:
        rows = 0 if judge_only else deps.settings.cypher_rows
        return read_only(deps.graph, query, parameters, seconds=deps.settings.cypher_seconds, rows=rows)
    finally:
        _PLACES.release()


def without_vectors(text: str) -> str:
    return _NUMBERS.sub("(numbers left out)", text)[:MAX_CYPHER_LENGTH]
