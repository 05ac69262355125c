"""Fits the label-free estimate's weights, and prints its errors with each set, and each model, left out of the fit.

Usage: python benchmarks/accuracy_fit.py [--write]      --write replaces platform/facegraph/accuracy/weights.json

It prints precision and recall under `auto` on the labelled files in ../shared/faces, and then the mean errors over the
files and 100 seeded parts of them, each clustered in five ways. `strict` and `loose` are `chinese-whispers` with edges
of 0.8 and 1.25 times the calibrated length, and `chains` is `components`.

The shipped weights were fitted on the clusterings of a smaller `auto` network, so they differ a little from those
behind these tables.
"""

import argparse
import json
from dataclasses import asdict, dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

import facegraph
from accuracy_cases import FILES, WAYS, add_arguments, cases
from facegraph.accuracy import weights
from facegraph.accuracy.estimate import survey_of
from facegraph.accuracy.survey import Survey
from tables import markdown

_ROWS_A_TRIAL = 120
_LIKELIHOOD, _SHRINKAGE = 0.05, 2e-5  # their weights in the loss


@dataclass
class Trial:
    """One clustering, with its true figures."""

    file: str
    part: int
    way: str
    survey: Survey
    truth: np.ndarray
    counts: csr_array  # of the survey's clusters by people
    precision: float
    recall: float

    @property
    def importance(self):
        return (3 if self.part == 0 else 1) * {"auto": 2, "chains": 0.5}.get(self.way, 1)


def trials(arguments):
    for case in cases(arguments):
        for way, labels in case.labels.items():
            if 1 < labels.max() + 1 < len(labels):
                survey, scores = survey_of(case.graph, labels), facegraph.evaluate(labels, case.truth)
                counts = csr_array((np.ones(len(labels)), (labels, case.truth)))[survey.clusters]
                figures = scores["pairwise_precision"], scores["pairwise_recall"]
                yield Trial(case.file, case.part, way, survey, case.truth, counts, *figures)


def columns(features, count):
    return {name: np.broadcast_to(values, count) for name, values in features.items()}


def purity_examples(trial):
    """Features, targets, and what each row adds to the precision."""
    survey, sizes = trial.survey, trial.survey.sizes[trial.survey.several]
    right = ((trial.counts * trial.counts).sum(axis=1)[survey.several] - sizes) / (sizes * (sizes - 1))
    return columns(survey.purity_features, len(sizes)), right, survey.pairs / survey.pairs.sum()


def straying_examples(trial, curve):
    """The same, with what each row adds to the missed pairs for each pair that is right."""
    survey, purity = trial.survey, trial.survey.purity(curve)
    features, targets, most = [], [], []
    for probes in survey.probes(purity):
        features.append(columns(probes.features, len(probes.rows)))
        most.append(survey.missed(probes))
        partners = (trial.counts[:, trial.truth[probes.rows]].toarray().T * probes.greater) @ survey.stands_for
        targets.append(np.minimum(partners * probes.weights / most[-1], 1))
    features = {name: np.concatenate([one[name] for one in features]) for name in features[0]}
    return features, np.concatenate(targets), np.concatenate(most) / (survey.pairs @ purity)


def thinned(examples, rng):
    features, targets, shares = examples
    chances = np.minimum(shares / shares.sum() * _ROWS_A_TRIAL, 1)
    kept = rng.random(len(shares)) < chances
    weights_ = shares[kept] / chances[kept]
    rows = np.column_stack(list(features.values()))[kept]
    return rows, targets[kept], weights_ * shares.sum() / weights_.sum()


def fit(examples, trials_, figure):
    """Weighs the error of each trial's figure against the likelihood of its rows, which keeps the curve in shape."""
    rng = np.random.default_rng(0)
    rows, targets, shares = zip(*(thinned(one, rng) for one in examples), strict=True)
    owner = np.repeat(np.arange(len(rows)), [len(one) for one in rows])
    rows, targets, shares = np.vstack(rows).astype(float), np.concatenate(targets), np.concatenate(shares)
    true, importance = (np.array([getattr(one, name) for one in trials_], float) for name in (figure, "importance"))
    importance /= importance.sum()
    mean, deviation = rows.mean(axis=0), rows.std(axis=0)
    scaled = np.column_stack([(rows - mean) / deviation, np.ones(len(rows))])
    trust = _LIKELIHOOD * shares * (importance * (true if figure == "recall" else 1))[owner]

    def loss(terms):
        odds = scaled @ terms
        chance = expit(odds)
        total = np.bincount(owner, chance * shares)
        found, slope = (1 / (1 + total), -1 / (1 + total) ** 2) if figure == "recall" else (total, 1)
        error = np.hypot(found - true, 0.03)
        pull = (importance * (found - true) / error * slope)[owner] * shares * chance * (1 - chance)
        value = importance @ error + trust @ (np.logaddexp(0, odds) - targets * odds) + _SHRINKAGE * terms @ terms
        return value, scaled.T @ (pull + trust * (chance - targets)) + 2 * _SHRINKAGE * terms

    terms = minimize(loss, np.zeros(scaled.shape[1]), jac=True, method="L-BFGS-B").x
    table = np.column_stack([terms[:-1] / deviation, rows.min(axis=0), rows.max(axis=0)]).round(4)
    bias = round(float(terms[-1] - table[:, 0] @ mean), 4)
    return weights.Curve(bias, dict(zip(examples[0][0], table.tolist(), strict=True)))


def fit_and_try(every, taught):
    """Both curves, from the trials that are `taught`, and the precision and recall that they give every trial."""

    def some(items):
        return [item for item, kept in zip(items, taught, strict=True) if kept]

    pure = [purity_examples(trial) for trial in every]
    purity = fit(some(pure), some(every), "precision")
    strays = [straying_examples(trial, purity) for trial in every]
    straying = fit(some(strays), some(every), "recall")
    precision = [purity(features) @ shares for features, _, shares in pure]
    recall = [1 / (1 + straying(features) @ shares) for features, _, shares in strays]
    return purity, straying, np.column_stack([precision, recall])


def left_out(every, side):
    """`side` is 0 for sets, and 1 for models."""
    groups, found = np.array([trial.file.split("-")[side] for trial in every]), np.empty((len(every), 2))
    for group in np.unique(groups):
        found[groups == group] = fit_and_try(every, groups != group)[2][groups == group]
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    every = list(trials(arguments))
    true = np.array([(trial.precision, trial.recall) for trial in every])
    purity, straying, fitted = fit_and_try(every, [True] * len(every))
    found = {"Fitted": fitted, "Model left out": left_out(every, 1), "Set left out": left_out(every, 0)}

    def both(figures):
        return "{:.2f}, {:.2f}".format(*figures)

    whole = {trial.file: at for at, trial in enumerate(every) if trial.part == 0 and trial.way == "auto"}
    rows = ([file, *(both(one[whole[file]]) for one in (true, *found.values()))] for file in FILES)
    print(markdown(["File", "True", *found], *rows))
    ways = np.array([trial.way for trial in every])
    chosen = {f"`{way}`": ways == way for way in WAYS} | {f"All {len(every)}": ways != ""}
    errors = [abs(one - true) for one in (*found.values(), np.median(true, axis=0))]
    rows = ([name, *(both(error[some].mean(axis=0)) for error in errors)] for name, some in chosen.items())
    print(markdown(["Mean error", *found, "The best constant"], *rows))

    if arguments.write:
        traits = {name: [trial.survey.traits[name] for trial in every] for name in every[0].survey.traits}
        stored = {
            "made_by": "python benchmarks/accuracy_fit.py --write",
            "files": FILES,
            "purity": asdict(purity),
            "straying": asdict(straying),
            "errors": dict(zip(("precision", "recall"), errors[2].mean(axis=0).round(3).tolist(), strict=True)),
            "checked": {name: [round(min(seen), 3), round(max(seen), 3)] for name, seen in traits.items()},
        }
        lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(value)}" for name, value in stored.items())
        weights.FILE.write_text(f"{{\n{lines}\n}}\n", "utf-8")


if __name__ == "__main__":
    main()
