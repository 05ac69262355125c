"""Runs: asking for one, and carrying it out: neighbours, cluster, apply decisions, match ids, score, publish.

Until it publishes, a run changes nothing. From then on it only rolls forward.
"""

from facegraph.services.runs.choices import coming_options
from facegraph.services.runs.requests import (
    approve_run,
    describe_run,
    faces_await_a_run,
    find_run,
    get_run,
    list_runs,
    published_at,
    queue_run,
    request_run,
)
