"""Does the workers' part in the test's own process, for a test that must decide when it happens."""

import numpy as np

from facegraph import store
from facegraph.services.checking import check_store
from facegraph.services.jobs import claim_job, execute
from facegraph.services.live import settle
from facegraph.services.runs import request_run
from platform_data import ACTOR
from shared_data import people

COMPONENTS = {"method": "components", "threshold": 0.6}
# Six pairs of people who look alike. Between the two thresholds, half of the faces change identity.
PAIRS = people([8] * 12, 64, seed=1)[0] + 1.5 * np.repeat(people([1] * 6, 64, 0, seed=2)[0], 16, axis=0)
APART, TOGETHER, ALL_ONE = 0.85, 0.55, -0.9


def work(deps):
    """Every job that is there for the taking, then all waiting faces and stale identities."""
    with deps.graph.read() as tx:
        for job_id, _ in store.jobs.due(tx, ["work", "quick"], -1):
            if claim := claim_job(deps, job_id):
                execute(deps, claim)
        while names := store.live.unsettled_collections(tx):
            settle(deps, names[0])


def cluster(deps, name):
    run = request_run(deps, name, COMPONENTS, actor=ACTOR)
    work(deps)
    return run["id"]


def problems(deps, name=None, repair=False):
    return check_store(deps, name, repair=repair, actor=ACTOR)
