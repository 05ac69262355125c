"""Puts methods side by side on the same neighbour lists."""

from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from facegraph.clustering.base import MAX_SEED
from facegraph.clustering.options import (
    Options,
    all_settings,
    as_flags,
    check_options,
    check_size,
    neighbour_count,
    parse_settings,
)
from facegraph.clustering.pipeline import needs_calibration
from facegraph.clustering.registry import PlugInFailed, get_method, usable_methods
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
    return [method.name for method in usable_methods() if method.for_runs or faces <= SLOW_METHODS_UP_TO]


def compare(
    source: Source,
    entries: Sequence[Options],
    truth: Labels | None = None,
    *,
    tuned: bool = False,
    unlabelled: Unlabelled = "count",
    model: str | None = None,
    repeats: int = 1,
    progress: Progress = silent,
) -> list[dict[str, Any]]:
    """A row for each entry, after one for a collection's stored identities. `agreement` is BCubed F with the first row.

    A method that needs a number of clusters and has none gets the true one, or else the first row's. With `repeats`,
    one that has a seed runs with so many, and `spread` has its scores over them. A plug-in that fails has an `error`.
    """
    for options in entries:
        check_size(options, len(source.faces.ids))
    if truth is not None and tuned:
        tuning.check_labels(truth)
    k = max(map(tuning.neighbours_to_tune if tuned else neighbour_count, entries))
    study = Study(source.faces, k, model, progress)
    rows: list[dict[str, Any]] = []
    first: Labels | None = None

    def scores(labels: Labels) -> dict[str, float]:
        agreement = {"agreement": evaluate(labels, labels if first is None else first)["bcubed_f"]}
        return agreement | ({} if truth is None else evaluate(labels, truth, unlabelled=unlabelled))

    def add(labels: Labels, **about: Json) -> None:
        nonlocal first
        first = labels if first is None else first
        sizes = np.bincount(labels)
        about |= {"identities": len(sizes), "alone": int((sizes == 1).sum()), "largest": int(sizes.max())}
        rows.append(about | scores(labels))

    if source.identity_ids is not None and any(source.identity_ids):
        add(apart(coded(source.identity_ids)), method="(stored)", options="", seconds=None, warnings=[])
    started = perf_counter()
    if any(map(needs_calibration, entries)):
        _ = study.calibration
    calibrating = perf_counter() - started

    def try_out(options: Options) -> None:
        if truth is not None and tuned:
            options = tuning.tune(study, options, truth, unlabelled=unlabelled, progress=progress)[-1].options
        elif tuning.with_stand_ins(options) is not options:
            options = tuning.with_stand_ins(options, _people(study, truth, first))
        started = perf_counter()
        found = study.cluster(options)
        seconds = perf_counter() - started + calibrating * needs_calibration(options)
        estimated = options.threshold is None and found.threshold is not None
        flags = as_flags(replace(options, threshold=round(found.threshold or 0, 4)) if estimated else options)
        others = [study.cluster(reseeded).labels for reseeded in _reseeded(options, repeats)]
        add(found.labels, method=options.method, options=flags, seconds=seconds, warnings=found.warnings)
        if repeats > 1:
            rows[-1] |= {
                "repeats": 1 + len(others),
                "spread": _spread([scores(one) for one in (found.labels, *others)]),
            }

    for done, options in enumerate(entries):
        progress("compare", done, len(entries))
        try:
            try_out(options)
        except PlugInFailed as error:
            rows.append({"method": options.method, "error": str(error), "warnings": []})
    return rows


def _reseeded(options: Options, repeats: int) -> list[Options]:
    """With each of the next seeds. A method that has none always gives one answer."""
    if "seed" not in get_method(options.method).knobs:
        return []
    seed = int(all_settings(options)["seed"] or 0)
    seeds = ((seed + step) % (MAX_SEED + 1) for step in range(1, repeats))
    return [replace(options, settings={**options.settings, "seed": other}) for other in seeds]


def _spread(scores: Sequence[dict[str, float]]) -> dict[str, dict[str, float]]:
    columns = {key: np.array([one[key] for one in scores], float) for key in scores[0]}
    return {
        key: {"min": values.min(), "max": values.max(), "mean": values.mean(), "sd": values.std(ddof=len(values) > 1)}
        for key, values in columns.items()
    }


def _people(study: Study, truth: Labels | None, first: Labels | None) -> int:
    if truth is not None and (truth >= 0).all():
        return len(np.unique(truth))
    return int((study.cluster(Options()).labels if first is None else first).max()) + 1
