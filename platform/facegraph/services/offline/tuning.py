"""Searches a method's options for those that score best against labels, on neighbour lists that are found once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facegraph.clustering.calibration import Calibration
from facegraph.clustering.options import Options, as_flags, check_options, neighbour_count, typed_settings
from facegraph.clustering.registry import Hints, get_method
from facegraph.errors import InvalidInput
from facegraph.metrics.scores import Unlabelled, evaluate, overall
from facegraph.progress import Progress, silent
from facegraph.services.offline.study import Study
from facegraph.vectors import Labels

_PASSES = 3
_HALVINGS = 3
_LEAST_GAIN = 1e-4  # so that an option keeps its default unless the labels speak for another value


@dataclass(frozen=True)
class Trial:
    options: Options
    scores: dict[str, float]
    score: float


def with_stand_ins(options: Options, clusters: int = 1) -> Options:
    """The options, with a number of clusters if the method needs one and has none."""
    knob = get_method(options.method).knobs.get("clusters")
    if knob is None or "clusters" in options.settings:
        return options
    return replace(options, settings={**options.settings, "clusters": int(min(clusters, knob.high or clusters))})


def neighbours_to_tune(options: Options) -> int:
    check_options(with_stand_ins(options))
    return max(neighbour_count(options), 0 if options.k else max(get_method(options.method).k_choices))


def check_labels(truth: Labels) -> None:
    sizes = np.bincount(truth[truth >= 0])
    if len(sizes) < 2 or sizes.max() < 2:
        raise InvalidInput("Tuning needs labels for at least two people, and for two faces of one. Label more faces.")


def threshold_choices(calibration: Calibration) -> list[float]:
    gaps = (1 - calibration.threshold) * np.array([1.7, 1.45, 1.3, 1.2, 1.1, 1, 0.9, 0.8, 0.7, 0.6, 0.45, 0.25])
    return sorted(set(np.clip(1 - gaps, -1, 1).round(4).tolist()))


def tune(
    study: Study,
    fixed: Options,
    truth: Labels,
    *,
    score: str = "mean",
    unlabelled: Unlabelled = "ignore",
    progress: Progress = silent,
) -> list[Trial]:
    """Every trial made: first the defaults, and last the best. What `fixed` sets is left alone.

    It changes one option at a time, on a grid whose step it then halves. k is tried against the whole first grid, since
    the best value of one moves with the other.
    """
    check_labels(truth)
    method, calibration = get_method(fixed.method), study.calibration
    hints = Hints(float(np.sqrt(max(2 - 2 * calibration.match, 0))), len(np.unique(truth[truth >= 0])))
    given = {name: value for name, value in typed_settings(fixed).items() if value is not None}
    start = with_stand_ins(replace(fixed, settings=given), hints.people)

    axes: dict[str, Sequence[float | None]] = {}
    for knob in method.knobs.values():
        choices = knob.choices(hints) if callable(knob.choices) else knob.choices
        if choices and knob.name not in given:
            most = study.graph.n if knob.name == "clusters" else np.inf
            axes[knob.name] = [knob.kind(min(choice, most)) for choice in choices]
    if fixed.threshold is None and method.needs_threshold:
        start = replace(start, threshold=round(calibration.threshold, 4))
        axes = {"threshold": threshold_choices(calibration), **axes}
    elif fixed.threshold is None:
        axes["threshold"] = [None, *threshold_choices(calibration)]
    ks = method.k_choices if fixed.k is None and len(method.k_choices) > 1 else ()

    trials: dict[str, Trial] = {}
    expected = 2 * sum(len(values) + _HALVINGS for values in axes.values()) + 6 * len(ks) + 1

    def better(best: Trial | None, options: Options) -> Trial:
        key = as_flags(replace(options, settings=dict(sorted(options.settings.items()))))
        if key not in trials:
            progress(f"tune {method.name}", len(trials), max(expected, len(trials) + 2))
            scores = evaluate(study.cluster(options).labels, truth, unlabelled=unlabelled)
            trials[key] = Trial(options, scores, overall(scores) if score == "mean" else scores[score])
        return trials[key] if best is None or trials[key].score > best.score + _LEAST_GAIN else best

    best = better(None, start)
    for k in ks:
        for options in [_with(start, name, value) for name in list(axes)[:1] for value in axes[name]] or [start]:
            best = better(best, replace(options, k=k))
    for _ in range(_PASSES):
        before = best
        for name, values in (axes | ({"k": ks} if ks else {})).items():
            for value in values:
                best = better(best, _with(best.options, name, value))
            grid = {value for value in values if isinstance(value, float)}
            for _ in range(_HALVINGS):
                for value in _halfway(_value(best.options, name), grid):
                    grid.add(value)
                    best = better(best, _with(best.options, name, value))
        if best is before:
            break
    return [*trials.values(), best]


def _with(options: Options, name: str, value: float | None) -> Options:
    if name == "threshold":
        return replace(options, threshold=value)
    if name == "k":
        return replace(options, k=None if value is None else int(value))
    return replace(options, settings={**options.settings, name: value})


def _value(options: Options, name: str) -> object:
    if name in ("threshold", "k"):
        return getattr(options, name)
    return options.settings.get(name, get_method(options.method).knobs[name].default)


def _halfway(value: object, grid: set[float]) -> list[float]:
    """The points midway from a value to the grid's next on either side."""
    if not isinstance(value, float):
        return []
    sides = max((x for x in grid if x < value), default=None), min((x for x in grid if x > value), default=None)
    grid.add(value)
    return [round((value + side) / 2, 4) for side in sides if side is not None]
