"""Jobs: queued work, the workers that claim it, and the files that it leaves behind.

A job lives in Neo4j, and a message only carries its id. Only a job's latest attempt can write.
"""

from facegraph.services.jobs.claims import (
    Cancelled,
    Postponed,
    Reporter,
    Superseded,
    advance,
    claim_job,
    claimed,
    renew,
    seize,
)
from facegraph.services.jobs.execution import cause_of, execute, execute_and_log
from facegraph.services.jobs.pruning import prune_files, prune_history, remove_unreferenced
from facegraph.services.jobs.queueing import (
    announce_job,
    await_job,
    cancel_job,
    create_job,
    describe_job,
    end_job,
    find_job,
    free_collection,
    get_job,
    list_jobs,
    new_job_id,
    refuse_to_wait_for,
    send_after_commit,
    unfinished,
)
from facegraph.services.jobs.standstill import Hold, held
from facegraph.services.jobs.workers import (
    BEAT_SECONDS,
    SWEEPER,
    beat,
    extend_lease,
    hung_workers,
    leave,
    living_workers,
    photo_workers,
    queue_for_photos,
)
