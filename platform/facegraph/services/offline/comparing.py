"""Puts methods side by side on the same neighbour lists."""

from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from facegraph.clustering.options import Options, as_flags, check_options, check_size, neighbour_count, parse_settings
from facegraph.clustering.pipeline import needs_calibration
from facegraph.clustering.registry import METHODS
from facegraph.errors import InvalidInput
from facegraph.metrics.scores import Unlabelled, apart, coded, evaluate
from facegraph.progress import Progress, silent
from facegraph.services.offline import tuning
from facegraph.services.offline.source import Source
from facegraph.services.offline.study import Study
from facegraph.values import Json
from facegraph.vectors import Labels

SLOW_METHODS_UP_TO = 5000


def parse_entry(text: str, threshold: float | None = None, k: int | None = None) -> Options:
    """Read `rank-order:k=10,distance=0.6`. The entry's own threshold and k come before those given for all."""
    name, _, rest = text.partition(":")
    settings = parse_settings(rest.split(",") if rest else [])
    try:
        threshold = float(settings.pop("threshold")) if "threshold" in settings else threshold
        k = int(settings.pop("k")) if "k" in settings else k
    except ValueError as error:
        raise InvalidInput(f"In {text!r}, the threshold must be a number and k a whole number.") from error
    options = Options(name.strip(), threshold, k, settings)
    check_options(tuning.with_stand_ins(options))
    return options


def usual_methods(faces: int) -> list[str]:
    return [name for name, method in METHODS.items() if method.for_runs or faces <= SLOW_METHODS_UP_TO]


def compare(
    source: Source,
    entries: Sequence[Options],
    truth: Labels | None = None,
    *,
    tuned: bool = False,
    unlabelled: Unlabelled = "count",
    model: str | None = None,
    progress: Progress = silent,
) -> list[dict[str, Any]]:
    """A row for each entry, after one for a collection's stored identities. `agreement` is BCubed F with the first row.

    A method that needs a number of clusters and has none gets the true one, or else the first row's.
    """
    for options in entries:
        check_size(options, len(source.faces.ids))
    if truth is not None and tuned:
        tuning.check_labels(truth)
    k = max(map(tuning.neighbours_to_tune if tuned else neighbour_count, entries))
    study = Study(source.faces, k, model, progress)
    rows: list[dict[str, Any]] = []
    first: Labels | None = None

    def add(labels: Labels, **about: Json) -> None:
        nonlocal first
        first = labels if first is None else first
        sizes = np.bincount(labels)
        about |= {"identities": len(sizes), "alone": int((sizes == 1).sum()), "largest": int(sizes.max())}
        about["agreement"] = evaluate(labels, first)["bcubed_f"]
        rows.append(about | ({} if truth is None else evaluate(labels, truth, unlabelled=unlabelled)))

    if source.identity_ids is not None and any(source.identity_ids):
        add(apart(coded(source.identity_ids)), method="(stored)", options="", seconds=None, warnings=[])
    started = perf_counter()
    if any(map(needs_calibration, entries)):
        _ = study.calibration
    calibrating = perf_counter() - started

    for done, options in enumerate(entries):
        if truth is not None and tuned:
            options = tuning.tune(study, options, truth, unlabelled=unlabelled, progress=progress)[-1].options
        elif tuning.with_stand_ins(options) is not options:
            options = tuning.with_stand_ins(options, _people(study, truth, first))
        progress("compare", done, len(entries))
        started = perf_counter()
        found = study.cluster(options)
        seconds = perf_counter() - started + calibrating * needs_calibration(options)
        estimated = options.threshold is None and found.threshold is not None
        flags = as_flags(replace(options, threshold=round(found.threshold or 0, 4)) if estimated else options)
        add(found.labels, method=options.method, options=flags, seconds=seconds, warnings=found.warnings)
    return rows


def _people(study: Study, truth: Labels | None, first: Labels | None) -> int:
    if truth is not None and (truth >= 0).all():
        return len(np.unique(truth))
    return int((study.cluster(Options()).labels if first is None else first).max()) + 1
