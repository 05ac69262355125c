"""A run's labels, and the bundle "lists" that it leaves for the next run."""

import numpy as np

from facegraph.clustering.calibration import Calibration, calibrate
from facegraph.clustering.evidence import cluster_with_evidence
from facegraph.clustering.options import Options
from facegraph.clustering.pipeline import Outcome
from facegraph.neighbours import FaceGraph
from facegraph.parts import Bundle
from facegraph.services.runs.workshop import RunWorkshop
from facegraph.store.jobs import Run


def run_outcome(shop: RunWorkshop, claim: Run, graph: FaceGraph, options: Options) -> tuple[Outcome, bool]:
    """The method's answer, and whether only what changes could reach was clustered again.

    It is kept as the bundle "labels". The bundle "lists" then has `rows`, and for each of them `neighbours`,
    `similarities`, `labels` and `used`. A rollback has no labels, and leaves the last two out of "lists".
    """
    lists = {"rows": shop.rows, **shop["graph"]}
    if claim.params.rollback_to:
        shop.once("lists", lambda: lists)
        nothing, every = np.full(graph.n, -1), np.broadcast_to(True, graph.neighbours.shape)
        return Outcome(nothing, every, options.threshold, calibrate(graph, options.model), []), False

    def cluster() -> Bundle:
        faces = shop["faces"]
        new = cluster_with_evidence(
            graph, options, weak=faces.get("weak"), photo=faces.get("photo"), progress=shop.report
        )
        rest = {"threshold": new.threshold, "calibration": new.calibration.to_dict(), "warnings": new.warnings}
        return Bundle({"labels": new.labels, "used": new.used}, outcome=rest)

    kept = shop.once("labels", cluster)
    shop.once("lists", lambda: lists | kept)
    rest = kept.documents["outcome"]
    calibration = Calibration.from_dict(rest["calibration"])
    outcome = Outcome(np.array(kept["labels"]), kept["used"], rest["threshold"], calibration, rest["warnings"])
    return outcome, rest.get("incremental", False)
