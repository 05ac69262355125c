"""A collection's first run, worked out before any store has the collection, for the bulk importer to write."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from facegraph.clustering.calibration import Calibration
from facegraph.clustering.options import neighbour_count
from facegraph.identities.plan import reconcile
from facegraph.identities.state import State, as_labels
from facegraph.progress import Progress
from facegraph.services.core import OPTIONS, Deps, locked, options_after
from facegraph.services.jobs import Reporter, claimed, end_job, seize
from facegraph.services.runs.attempt import take_snapshot
from facegraph.services.runs.lists import neighbour_lists
from facegraph.services.runs.outcome import estimate_of, facts_of, run_outcome
from facegraph.services.runs.publishing import commit_run, declare_published
from facegraph.services.runs.requests import queue_run
from facegraph.services.runs.travel import with_travel
from facegraph.services.runs.workshop import RunWorkshop
from facegraph.services.scores import Brief, Scored, score_in_parts
from facegraph.store import Collection
from facegraph.store.jobs import JobStatus, Run, RunParams, Shard, Snapshot
from facegraph.store.vault import RUN_BUNDLES, Arrays
from facegraph.values import Document

_DRAFT = "draft"


@dataclass(frozen=True)
class FirstRun:
    """Every face is in the collection's row of its place."""

    options: Document  # as they were asked for
    labels: NDArray[np.int64]  # each face's place in `ids`, or -1
    ids: list[str]
    scored: Scored
    facts: Document
    calibration: Calibration
    timings: "Stopwatch"


class Stopwatch:
    """A run's `Reporter`, for a run that has no job yet."""

    def __init__(self, progress: Progress) -> None:
        self.progress, self.stage, self.since = progress, "prepare", time.monotonic()
        self.seconds: dict[str, float] = defaultdict(float)

    def __call__(self, stage: str, done: int = 0, total: int = 1) -> None:
        now = time.monotonic()
        self.seconds[self.stage] += now - self.since
        self.stage, self.since = stage, now
        self.progress(stage, done, total)


def first_run(deps: Deps, draft: Collection, faces: Arrays, changes: Document, progress: Progress) -> FirstRun:
    """`faces` is as `faces_of` gives it. The bundles are left in the draft's folder."""
    options, report = options_after(draft, changes), Stopwatch(progress)
    params = RunParams({name: getattr(options, name) for name in OPTIONS}, bool(changes), False, None)
    snapshot = Snapshot(_DRAFT, draft.rows, 0, 0, 0, [], deps.settings.shard_faces)
    # The workshop of a part hands nothing on to workers, and does all in this process.
    shop = RunWorkshop(deps, Shard.model_construct(), draft, snapshot, cast(Reporter, report))
    claim = Run.model_construct(params=params)
    shop.keep("faces", faces)
    graph = neighbour_lists(shop, claim, max(neighbour_count(options), draft.stored_k))
    outcome, _ = run_outcome(shop, claim, graph, options)

    report("score")
    nothing, rows = [None] * draft.rows, faces["rows"]
    plan = reconcile(State(rows, nothing, nothing, nothing, nothing), outcome.labels, graph.vectors, reclustered=True)
    labels, ids = as_labels(plan.identity), [id_ for id_ in dict.fromkeys(plan.identity) if id_]
    brief = Brief(graph, labels, outcome.used, outcome.calibration, rows, draft.stored_k, photo=faces.get("photo"))
    scored = score_in_parts(shop, "scores", lambda: brief)
    facts = facts_of(shop, params, plan.counts, estimate_of(graph, labels), outcome, incremental=False)
    report("bulk load")
    return FirstRun(changes, labels, ids, scored, facts, outcome.calibration, report)


def record_first_run(deps: Deps, name: str, run: FirstRun, announce: Callable[[str], None], *, actor: str) -> str:
    """Make it the published run of a collection that has its graph already. `announce` is given the run's id."""
    with locked(deps, name) as (tx, collection):
        claim = seize(deps, tx, queue_run(deps, tx, collection, run.options, actor=actor).id)
    assert isinstance(claim, Run)
    snapshot, collection = take_snapshot(deps, claim)
    folder = deps.folder(collection)
    for bundle in folder.bundles():
        if (what := bundle.removeprefix(f"{_DRAFT}.")) in RUN_BUNDLES:
            folder.bundle_path(bundle).rename(folder.bundle_path(snapshot.bundle(what)))
        else:
            folder.remove(bundle)
    shop = RunWorkshop(deps, claim, collection, snapshot, Reporter(deps, claim))
    shop.keep("review", with_travel(shop, run.scored.questions(run.labels), run.labels))
    with claimed(deps, claim) as (tx, collection):
        commit_run(shop, tx, collection, run.facts, run.calibration, "review", collection.stored_k)
    announce(claim.id)
    run.timings("switch stores")
    with claimed(deps, claim) as (tx, collection):
        declare_published(shop, tx, collection)
        timings = {stage: round(seconds, 3) for stage, seconds in run.timings.seconds.items()}
        end_job(deps, tx, claim, JobStatus.SUCCEEDED, timings=timings, edges_rewritten_for=len(run.labels))
    return claim.id
