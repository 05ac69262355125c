"""Gathers what the report shows, and writes the page."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from facegraph.clustering.options import Options, as_flags, check_options, check_size, neighbour_count
from facegraph.clustering.pipeline import apply_method
from facegraph.clustering.registry import get_method
from facegraph.errors import InvalidInput
from facegraph.ingest.atomic import replacing
from facegraph.ingest.labels import read_clustering
from facegraph.metrics.quality import identity_quality
from facegraph.metrics.scores import Unlabelled, coded, evaluate
from facegraph.progress import Progress, silent
from facegraph.report.findings import Findings, Judged
from facegraph.report.page import render
from facegraph.services.offline.source import Source
from facegraph.services.offline.study import Study
from facegraph.services.offline.tuning import threshold_choices
from facegraph.vectors import Labels

_CURVE_METHOD = "average-linkage"  # for a method that no threshold steers


def with_identities(source: Source, path: Path) -> Source:
    """The same faces, with the identities that a clustering's output gives them."""
    ids, identities, _ = read_clustering(path)
    known = dict(zip(ids, identities, strict=True))
    missing = [face for face in source.faces.ids if face not in known]
    if missing:
        raise InvalidInput(
            f"{path} lacks {len(missing):,} of the faces, such as {missing[0]!r}. Give the output for this input."
        )
    return replace(source, identity_ids=[known[face] or None for face in source.faces.ids])


def write_report(
    path: Path,
    source: Source,
    options: Options | None,
    truth: Labels | None = None,
    *,
    unlabelled: Unlabelled = "count",
    model: str | None = None,
    progress: Progress = silent,
) -> None:
    """With no `options`, it reports on the identities that the source already has."""
    chosen = options or Options()
    check_options(chosen)
    check_size(chosen, len(source.faces.ids))
    if len(source.faces.ids) < 2:
        raise InvalidInput("A report needs at least two faces. Give it more.")
    study = Study(source.faces, neighbour_count(chosen), model, progress, chosen.faiss_index)
    if options is None:
        given = source.identity_ids or []
        labels, threshold, warnings = coded(given), None, []
        if labels.max(initial=-1) < 0:
            raise InvalidInput("No face has an identity, so there is nothing to report. Give --method to cluster them.")
        numbers, first = np.unique(labels, return_index=True)
        names, how = [str(given[row]) for row in first[numbers >= 0]], ""
    else:
        found = study.cluster(options, progress)
        labels, threshold, warnings = found.labels, found.threshold, found.warnings
        names, how = [str(label) for label in range(labels.max() + 1)], as_flags(options)

    calibration = study.calibration
    judged = None
    if truth is not None:
        scores = evaluate(labels, truth, unlabelled=unlabelled)
        swept = chosen if get_method(chosen.method).needs_threshold else Options(_CURVE_METHOD)
        thresholds, curve = threshold_choices(calibration), {}
        for done, step in enumerate(thresholds):
            progress("thresholds", done, len(thresholds))
            others = apply_method(study.graph, replace(swept, threshold=step), calibration).labels
            curve[step] = evaluate(others, truth, unlabelled=unlabelled)
        judged = Judged(truth, scores, swept.method, curve)

    progress("draw", 0, 1)
    findings = Findings(
        title=source.name,
        how=how,
        face_ids=source.faces.ids,
        graph=study.graph,
        labels=labels,
        names=names,
        measures=identity_quality(study.graph, labels, calibration.strangers),
        threshold=threshold,
        calibration=calibration,
        warnings=warnings,
        judged=judged,
    )
    with replacing(path) as draft:
        draft.write_text(render(findings), encoding="utf-8", errors="backslashreplace")
