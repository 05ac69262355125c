"""A run's labels, and the bundle "lists" that it leaves for the next run."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from facegraph.accuracy.estimate import estimate
from facegraph.accuracy.learning import learn
from facegraph.accuracy.nonsense import nonsense
from facegraph.clustering.base import numbered_as_before
from facegraph.clustering.calibration import Calibration, calibrate_in_parts
from facegraph.clustering.evidence import with_evidence
from facegraph.clustering.options import Options, method_k
from facegraph.clustering.pipeline import Outcome, cluster_in_parts
from facegraph.clustering.records import describe_input, differences, digest, make_record
from facegraph.clustering.registry import get_method
from facegraph.clustering.updating import FEWEST_FACES, line_up, why_in_full
from facegraph.identities.decisions import Decision
from facegraph.neighbours import FaceGraph, graph_of, workshop_for
from facegraph.parts import Bundle, Made
from facegraph.services.runs.lists import last_lists, lists_after, places_by_row
from facegraph.services.runs.outside import given_labels
from facegraph.services.runs.requests import OWN_LABELS
from facegraph.services.runs.workshop import RunWorkshop
from facegraph.store.jobs import Run, RunParams
from facegraph.store.membership import Binding
from facegraph.values import Document

_LISTS = "rows", "neighbours", "similarities"

Decisions = Callable[[], Sequence[Binding]]
"""Reads those that stand."""


def run_outcome(
    shop: RunWorkshop, claim: Run, graph: FaceGraph, options: Options, decisions: Decisions = tuple
) -> tuple[Outcome, bool]:
    """The method's answer, and whether only what changes could reach was clustered again.

    It is kept as the bundle "labels". The bundle "lists" then has `rows`, and for each of them `neighbours`,
    `similarities`, `labels` and `used`. A rollback, or a run of given labels, leaves the last two out.
    """
    lists = {"rows": shop.rows, **shop["graph"]}
    if claim.params.rollback_to or claim.params.labels:
        calibration = calibrate_in_parts(shop, options.model)
        shop.once("lists", lambda: lists)
        every = np.broadcast_to(True, graph.neighbours.shape)
        if claim.params.labels:
            labels, warnings = given_labels(shop.folder, claim.params.labels, shop.rows)
            return Outcome(labels, every, None, calibration, warnings), False
        return Outcome(np.full(graph.n, -1), every, options.threshold, calibration, []), False

    kept = shop.once("labels", lambda: _cluster(shop, last_lists(shop, claim), graph, options, decisions))
    shop.discard("auto", "method", "strong", "choice")
    rest = kept.documents["outcome"]
    shop.once("lists", lambda: Bundle(lists | kept, outcome=rest))
    calibration = Calibration.from_dict(rest["calibration"])
    outcome = Outcome(np.array(kept["labels"]), kept["used"], rest["threshold"], calibration, rest["warnings"])
    return outcome, rest.get("incremental", False)


def estimate_of(graph: FaceGraph, identities: NDArray[np.integer]) -> Document:
    """For each face's identity once the decisions are applied, or -1."""
    found = estimate(graph, identities)
    return asdict(found) | {"summary": found.describe()}


def facts_of(
    shop: RunWorkshop,
    params: RunParams,
    counts: Document,
    estimated: Document,
    outcome: Outcome,
    incremental: bool,
    decisions: Sequence[Binding] = (),
) -> Document:
    """What the Run node says of them."""
    options = Options(**params.options, model=shop.collection.model)
    record = None if params.rollback_to else _record(shop, params, options, outcome, decisions)
    unlike = differences(params.repeats, record) if params.repeats and record else []
    return {
        **counts,
        "threshold": outcome.threshold,
        "k": method_k(options),
        "recall": float(graph_of(shop).recall),
        "calibration": outcome.calibration.describe(),
        "estimate": estimated,
        "warnings": outcome.warnings + unlike,
        "incremental": incremental,
        "record": record and record | {"incremental": incremental},
    }


def _record(
    shop: RunWorkshop, params: RunParams, options: Options, outcome: Outcome, decisions: Sequence[Binding]
) -> Document:
    faces = shop["faces"]
    described = shop.once(
        "input", lambda: Bundle(found=describe_input(shop.vectors, faces.get("weak"), faces.get("photo")))
    )
    standing = sha256(" ".join(sorted(one.id for one in decisions)).encode()).hexdigest() if decisions else None
    given = described.documents["found"] | {"decisions": standing}
    record = make_record(options, outcome.threshold, shop.part_faces, given)
    if params.labels:
        given["labels"] = digest(outcome.labels[:, None], "<i8")
        record |= {"method": OWN_LABELS, "threshold": None, "settings": {}}
    return record


def _cluster(
    shop: RunWorkshop, last: Bundle | None, graph: FaceGraph, options: Options, decisions: Decisions
) -> Bundle:
    faces, strong, arrays = shop["faces"], shop, {"bereft": np.zeros(graph.n, bool)}
    weak = faces.get("weak", np.zeros(graph.n, bool))
    if weak.any():
        strong = shop.among("strong", np.flatnonzero(~weak))
        lists_after(strong, last and _seen_by_the_method(last), graph.k, options.faiss_index)
        arrays |= {f"strong_{name}": {"rows": strong.rows, **strong["graph"]}[name] for name in _LISTS}

    choice = shop.once("choice", lambda: Bundle(choice=_choose(strong, last, options))).documents["choice"]
    own = _go_on(strong, last, options) if last and choice["goes_on"] else cluster_in_parts(strong, options)
    # A threshold that someone chose is not to be second-guessed.
    tuned = own if options.threshold is not None else _learnt(strong, own, decisions())
    outcome = with_evidence(shop, graph_of(strong), tuned, weak, faces.get("photo"))
    if outcome is not own:
        arrays["own_labels"] = np.full(graph.n, -1)
        arrays["own_labels"][~weak] = own.labels
    if last and choice["goes_on"]:
        before, places = np.full(graph.n, -1), places_by_row(shop)[last["rows"]]
        before[places[places >= 0]] = last["labels"][places >= 0]
        outcome = replace(outcome, labels=numbered_as_before(outcome.labels, before))

    searched = shop.find("faiss")
    senseless = nonsense(graph, outcome.labels, options, outcome.threshold, doubted=bool(outcome.warnings))
    said = [] if searched is None else searched.documents["warnings"]
    rest = {
        "threshold": outcome.threshold,
        "calibration": outcome.calibration.to_dict(),
        "warnings": outcome.warnings + senseless + choice["notes"] + said,
        "incremental": choice["goes_on"] and get_method(options.method).goes_on,
        "options": asdict(options),
        "settled": choice["settled"],
        "changes": choice["changes"],
    }
    return Bundle({"labels": outcome.labels, "used": outcome.used, **arrays}, outcome=rest)


def _learnt(shop: RunWorkshop, outcome: Outcome, standing: Sequence[Binding]) -> Outcome:
    def places(rows: list[int]) -> list[int]:
        found = np.searchsorted(shop.rows, rows).clip(max=len(shop.rows) - 1)
        return list(found[shop.rows[found] == rows].tolist())

    if not len(shop.rows):  # every face is weak
        return outcome
    decisions = [Decision(one.id, one.kind, (places(one.first), places(one.second))) for one in standing]
    return learn(graph_of(shop), outcome, decisions, shop.part_faces)


def _choose(shop: RunWorkshop, last: Bundle | None, options: Options) -> Document:
    """Whether the run goes on from the last, with its calibration, and how far it then is from a full run."""
    faces = len(shop.rows)
    in_full = {"goes_on": False, "settled": faces, "changes": 0, "notes": []}
    then = last.documents.get("outcome", {}) if last else {}
    if not last or then.get("options") != asdict(options) or faces <= min(FEWEST_FACES, shop.part_faces):
        return in_full
    rows = _seen_by_the_method(last)["rows"]
    changes = then["changes"] + faces + len(rows) - 2 * int(np.count_nonzero(places_by_row(shop)[rows] >= 0))
    if reason := why_in_full(graph_of(shop), Calibration.from_dict(then["calibration"]), then["settled"], changes):
        return in_full | {"notes": [f"All faces were calibrated and clustered again: {reason}."]}
    return {"goes_on": True, "settled": then["settled"], "changes": changes, "notes": []}


def _go_on(shop: RunWorkshop, last: Bundle, options: Options) -> Outcome:
    calibration, graph = Calibration.from_dict(last.documents["outcome"]["calibration"]), graph_of(shop)
    calibration = replace(calibration, answers=0, leave_under=None, join_over=None)  # the decisions may have changed
    if not get_method(options.method).goes_on:
        return cluster_in_parts(shop, options, calibration)
    seen = _seen_by_the_method(last)
    earlier = line_up(graph.n, places_by_row(shop)[seen["rows"]], seen["labels"], seen["bereft"], seen["neighbours"])
    # Its stages are too short to be worth a job each.
    here = workshop_for(graph, shop.part_faces, shop.progress, shop.folder.path)
    return cluster_in_parts(here, options, calibration, earlier)


def _seen_by_the_method(last: Made) -> Made:
    """The last run's lists of the faces that are not weak, and their labels before what decisions and photos add."""
    lists = {name: last.get(f"strong_{name}", last[name]) for name in _LISTS}
    if "labels" not in last:
        return lists
    places = np.searchsorted(last["rows"], lists["rows"]) if "strong_rows" in last else slice(None)
    return lists | {"labels": last.get("own_labels", last["labels"])[places], "bereft": last["bereft"][places]}
