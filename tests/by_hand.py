"""Does the workers' part in the test's own process, for a test that must decide when it happens."""

import numpy as np

from facegraph.services.checking import check_store
from facegraph.services.claims import claim_job
from facegraph.services.execution import execute
from facegraph.services.runs import request_run
from facegraph.services.settling import settle
from platform_data import ACTOR
from shared_data import people

COMPONENTS = {"method": "components", "threshold": 0.6}
# Six pairs of people who look alike. Between the two thresholds, half of the faces change identity.
PAIRS = people([8] * 12, 64, seed=1)[0] + 1.5 * np.repeat(people([1] * 6, 64, 0, seed=2)[0], 16, axis=0)
APART, TOGETHER = 0.85, 0.55


def work(deps):
    """Every job that is there for the taking, then all waiting faces and stale identities."""
    with deps.graph.read() as tx:
        for job in tx.all("due_jobs", queues=["work", "quick"], seconds=-1):
            if claim := claim_job(deps, job["id"]):
                execute(deps, claim)
        while names := tx.column("unsettled_collections"):
            settle(deps, names[0])


def cluster(deps, name):
    run = request_run(deps, name, COMPONENTS, actor=ACTOR)
    work(deps)
    return run["id"]


def problems(deps, name=None, repair=False):
    return check_store(deps, name, repair=repair, actor=ACTOR)
