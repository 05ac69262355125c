"""Labelled collections for training and scoring `auto`: the files themselves, and many others drawn from them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from facegraph.clustering.auto.scale import Scale, measure_scale
from facegraph.vectors import unit_rows

FACES = Path(__file__).resolve().parents[2] / "shared" / "faces"
SETS = ("lfw", "cfp", "pubfig", "yale", "orl")
MODELS = ("dlib", "arc")
MODEL_NAMES = {"dlib": "dlib", "arc": "arcface"}


@dataclass
class Collection:
    vectors: np.ndarray
    truth: np.ndarray
    known_scale: Scale | None = None  # what naming the model would supply
    sources: frozenset[str] = frozenset()  # the sets and models that it was made from


@cache
def labelled(name, model):
    truth = np.loadtxt(FACES / f"{name}-{model}.labels.txt", dtype=np.int64)
    return unit_rows(np.load(FACES / f"{name}-{model}.npy")), truth


def draw_people(truth, sizes, rng):
    """The rows of one random person for each size, or of the largest people left where nobody has that many."""
    left = np.bincount(truth)
    rows = []
    for size in sorted(sizes, reverse=True)[: np.count_nonzero(left)]:
        size = min(size, left.max())
        person = rng.choice(np.flatnonzero(left >= size))
        left[person] = 0
        rows.append(rng.choice(np.flatnonzero(truth == person), size, replace=False))
    return rng.permutation(np.concatenate(rows))


def with_bursts(vectors, truth, bursts, length, gap, rng):
    """Add `length` near-copies of each of `bursts` faces, whose cosine to each other is about 1 - gap."""
    sources = np.repeat(rng.choice(len(truth), min(bursts, len(truth)), replace=False), length)
    noise = rng.standard_normal((len(sources), vectors.shape[1])) * np.sqrt(gap / vectors.shape[1])
    order = rng.permutation(len(truth) + len(sources))
    return unit_rows(np.vstack([vectors, vectors[sources] + noise]))[order], np.append(truth, truth[sources])[order]


def training_collection(sets, models, rng):
    """A collection of random shape: made up, or real faces as a random imitation of some other model would see them."""
    crowded = rng.random() < 0.05
    collection = _made_up(crowded, rng) if rng.random() < 0.3 else _drawn(sets, models, crowded, rng)
    return _finished(collection, rng)


def album_collection(sets, models, rng):
    """A few people with many faces each, who often look alike as relatives do, and sometimes passers-by."""
    odds = np.array([{"lfw": 3, "cfp": 1, "pubfig": 5, "yale": 0.7, "orl": 0.3}[name] for name in sets])
    name, (embed, models_used) = rng.choice(sets, p=odds / odds.sum()), _imitation(models, rng)
    truth, centres = labelled(name, min(models_used))[1], _centres(name, min(models_used))
    counts, people, largest = np.bincount(truth), _between(1, 12, rng), _between(15, 200, rng)
    large = np.flatnonzero(counts >= min(20, counts.max()))
    alike = large[np.argsort(-unit_rows(centres[large]) @ centres[rng.choice(large)])]
    family = rng.choice(alike[: _between(people, len(alike), rng)], people, replace=False)
    smallest = largest * rng.choice([0.1, 0.5, 1])
    rows = [rng.permutation(np.flatnonzero(truth == one))[: _between(smallest, largest, rng)] for one in family]
    others = np.flatnonzero(~np.isin(truth, family))
    rows = np.concatenate([*rows, rng.choice(others, (rng.random() < 0.4) * _between(1, 40, rng), replace=False)])
    scale, sources = measure_scale(embed(name, np.arange(400))), frozenset(map(str, {name, *models_used}))
    return _finished(Collection(embed(name, rows), np.unique(truth[rows], return_inverse=True)[1], scale, sources), rng)


def _finished(collection, rng):
    """Sometimes add bursts, and mostly forget the model's scale."""
    vectors, truth, scale = collection.vectors, collection.truth, collection.known_scale
    if rng.random() < 0.12:
        gap = scale.unit * rng.uniform(0.07, 0.2)  # Closer copies never reach the network.
        vectors, truth = with_bursts(vectors, truth, rng.integers(1, 8), _between(10, 130, rng), gap, rng)
    # One person alone looks like strangers from another model, so that case is only taught with the model named.
    known = np.bincount(truth).max() > 0.85 * len(truth) or len(truth) < 5 or rng.random() < 0.15
    return Collection(vectors, truth, scale if known else None, collection.sources)


def _drawn(sets, models, crowded, rng):
    odds = np.array([{"lfw": 4, "cfp": 1.8, "pubfig": 2.6, "yale": 1.1, "orl": 0.3}[name] for name in sets])
    names = rng.choice(sets, 1 + (rng.random() < 0.15), replace=False, p=odds / odds.sum())
    embed, models_used = _imitation(models, rng)
    if crowded:
        names = ["lfw"]
    parts = [(name, np.arange(13_233) if crowded else _shape(labelled(name, models[0])[1], rng)) for name in names]
    if set(names) in ({"lfw", "pubfig"}, {"lfw", "cfp"}, {"cfp", "pubfig"}):
        parts = parts[:1]  # These sets share celebrities, under different labels.
    vectors = np.vstack([embed(name, rows) for name, rows in parts])
    truth = np.concatenate([labelled(name, models[0])[1][rows] + 10_000 * i for i, (name, rows) in enumerate(parts)])
    truth = np.unique(truth, return_inverse=True)[1]

    scale = measure_scale(embed(names[0], np.arange(400)))
    if crowded:
        vectors, truth = _enlarged(vectors, truth, rng)
    return Collection(vectors, truth, scale, frozenset(map(str, {*dict(parts), *models_used})))


def _enlarged(vectors, truth, rng):
    """Make some of the people seen once very large, by lending them the ways in which others' faces vary."""
    counts = np.bincount(truth)
    centres = np.zeros((len(counts), vectors.shape[1]), np.float32)
    np.add.at(centres, truth, vectors / counts[truth, None].astype(np.float32))
    variations = (vectors - centres[truth])[counts[truth] > 4]
    sizes = np.array([_between(25, 500, rng) for _ in range(200)])
    sizes = sizes[np.cumsum(sizes) < rng.integers(4000, 13_000)]
    people = rng.choice(np.flatnonzero(counts == 1), len(sizes), replace=False)
    # A single face is its person's centre plus one variation, which shrinking takes out again.
    middle = centres.mean(axis=0)
    shrink = np.sqrt(max(1 - np.square(variations).sum(1).mean() / np.square(vectors - middle).sum(1).mean(), 0.3))
    owners = np.repeat(people, sizes)
    angle = rng.uniform(0, np.pi / 2, (len(owners), 1)).astype(np.float32)
    first, second = variations[rng.integers(len(variations), size=(2, len(owners)))]
    added = middle + shrink * (centres[owners] - middle) + np.cos(angle) * first + np.sin(angle) * second
    # Real variations come back many times, and would pair up faces as near-copies without some noise.
    added += 0.4 * variations.std(axis=0) * rng.standard_normal(added.shape, np.float32)
    kept = ~np.isin(truth, people) & (rng.random(len(counts)) < rng.uniform(0.15, 0.45))[truth]
    return np.vstack([vectors[kept], unit_rows(added)]), np.append(truth[kept], owners)


def _between(low, high, rng):
    return int(np.exp(rng.uniform(np.log(low), np.log(high + 1))))


def _shape(truth, rng):
    counts = np.bincount(truth)
    kind = rng.choice(["people", "faces", "equal", "few", "tail", "strangers"], p=[0.15, 0.05, 0.19, 0.31, 0.13, 0.17])
    if kind == "people":
        share = min(1, _between(1200, 13_000, rng) / len(truth))
        return np.flatnonzero((rng.random(len(counts)) < share)[truth])
    if kind == "faces":
        return rng.permutation(len(truth))[: _between(200, 5000, rng)]
    if kind == "equal":
        return draw_people(truth, [_between(2, 15, rng)] * _between(2, 100, rng), rng)
    if kind == "few":
        least = rng.choice([4, 4, 50])
        sizes = [_between(least, 300, rng) for _ in range(_between(1, 10, rng))]
        return draw_people(truth, sizes + [1] * (rng.integers(2) * _between(1, 100, rng)), rng)
    if kind == "tail":
        return draw_people(truth, rng.zipf(rng.uniform(1.5, 2.8), _between(4, 600, rng)).clip(max=200), rng)
    return draw_people(truth, [1] * _between(rng.choice([3, 150, 150]), 1500, rng), rng)


def _imitation(models, rng):
    """A function from a set and its rows to vectors: one of the models, or a weaker, stronger or skewed version."""
    model = rng.choice(models)
    if rng.random() < 0.3:
        return lambda name, rows: labelled(name, model)[0][rows], {model}
    blend = {model: 1.0}
    if len(models) > 1 and rng.random() < 0.2:
        blend = dict(zip(models, np.sqrt(rng.dirichlet([2, 2])), strict=True))
    dimension = sum(labelled("orl", one)[0].shape[1] for one in blend)
    width = int(rng.choice([64, 128, 128, 256]))
    projection = np.linalg.qr(rng.standard_normal((max(dimension, width), width)))[0][:dimension].astype(np.float32)
    projection *= _spectrum(width, rng.uniform(0, 1.2) * (rng.random() < 0.6))
    tighten = rng.uniform(0, 0.4) * (rng.random() < 0.5)
    noise = rng.uniform(0.2, 0.8) * (rng.random() < 0.4)
    offset = _offset(width, rng)
    spoil = _spoiler(width, 0.25, rng)

    def embed(name, rows):
        parts = []
        for one, weight in blend.items():
            vectors, truth = labelled(name, one)
            drawn = vectors[rows] + tighten * (_centres(name, one)[truth[rows]] - vectors[rows])
            parts.append(weight * unit_rows(drawn - _origin(one)))
        vectors = unit_rows(np.hstack(parts).astype(np.float32) @ projection)
        vectors = unit_rows(vectors + rng.standard_normal(vectors.shape, np.float32) * noise / np.sqrt(width))
        return unit_rows(spoil(vectors) + offset)

    return embed, set(blend)


@cache
def _origin(model):
    """The middle of a model's space. It uses no labels."""
    return np.mean([labelled(name, model)[0].mean(axis=0) for name in ("lfw", "pubfig")], axis=0)


@cache
def _centres(name, model):
    vectors, truth = labelled(name, model)
    centres = np.zeros((truth.max() + 1, vectors.shape[1]), np.float32)
    np.add.at(centres, truth, vectors / np.bincount(truth)[truth, None].astype(np.float32))
    return centres


def _spectrum(width, decay):
    """Standard deviations whose squares sum to 1. The faster they fall, the more strangers differ in likeness."""
    variances = (np.arange(width) + 3.0) ** -decay
    return np.sqrt(variances / variances.sum()).astype(np.float32)


def _offset(width, rng):
    return rng.standard_normal(width) / np.sqrt(width) * rng.choice([0, 0, 0.3, 1, 2])


def _spoiler(width, odds, rng):
    """With the given odds, a function that pulls some faces towards a few shared looks, as profiles and blur do."""
    if rng.random() > odds:
        return lambda vectors: vectors
    looks = unit_rows(rng.standard_normal((rng.integers(1, 4), width)))
    variation = unit_rows(rng.standard_normal((_between(3, 40, rng), width)))
    share, strongest, blur = rng.uniform(0.05, 0.45), rng.uniform(0.55, 0.97), rng.uniform(0.3, 1)
    weakest = rng.uniform(0.2, 0.9) * strongest

    def spoil(vectors):
        n = len(vectors)
        pull = (rng.uniform(weakest, strongest, n) * (rng.random(n) < share))[:, None]
        varied = rng.standard_normal((n, len(variation))) @ variation * blur / np.sqrt(len(variation))
        look = unit_rows(looks[rng.integers(len(looks), size=n)] + varied)
        return unit_rows(np.sqrt(1 - pull**2) * vectors + pull * look)

    return spoil


def _made_up_sizes(crowded, rng):
    if crowded:
        sizes = rng.zipf(rng.uniform(1.7, 2.1), 6000).clip(max=rng.integers(100, 700, 6000))
        return sizes[np.cumsum(sizes) <= 16_000]
    kind = rng.choice(["tail", "archive", "equal", "few"], p=[0.35, 0.1, 0.28, 0.27])
    if kind in ("tail", "archive"):
        people = _between(10, 1500, rng) if kind == "tail" else _between(1500, 9000, rng)
        sizes = rng.zipf(rng.uniform(1.6, 2.8), people).clip(max=_between(30, 600, rng))
    elif kind == "equal":
        sizes = np.full(_between(2, 300, rng), _between(2, 60, rng))
    else:
        sizes = np.array([_between(2, 400, rng) for _ in range(_between(1, 8, rng))])
    sizes = np.append(sizes, np.ones((rng.random() < 0.3) * _between(1, 500, rng), int))
    return sizes[np.cumsum(sizes) <= 10_000]


def _made_up(crowded, rng):
    """People from a random Gaussian model, with groups that look alike, hard faces, and photos of one occasion."""
    plain = rng.random() < 0.2
    width = _between(12 if plain else 48, 256, rng)
    between = _spectrum(width, 0 if plain else rng.uniform(0, 1.1))
    within = between if rng.random() < 0.6 else rng.permutation(between)
    # A model that is worth using keeps one person's faces several deviations closer than strangers.
    apart = np.clip(np.exp(-np.exp(rng.uniform(np.log(5.5), np.log(14))) * np.sqrt((between**4).sum())), 0.03, 0.62)
    grouping, occasion, difficulty = rng.uniform(0, [0.3, 0.5, 0.3]) * (not plain)
    kinds = rng.standard_normal((_between(2, 24, rng), width)) * between
    shares = rng.dirichlet(np.ones(len(kinds)))
    # Models tell apart least well the groups that they saw least.
    groupings = np.where(rng.random(len(kinds)) < 0.25 * (not plain), rng.uniform(0.3, 0.62, len(kinds)), grouping)
    offset, spoil = _offset(width, rng), _spoiler(width, 0.35 * (not plain), rng)

    def embed(truth):
        n, people = len(truth), truth.max() + 1
        kind = rng.choice(len(kinds), people, p=shares)
        centres = np.sqrt(1 - groupings[kind, None]) * rng.standard_normal((people, width)) * between
        centres = unit_rows(centres + np.sqrt(groupings[kind, None]) * kinds[kind])
        days = np.unique(truth * 1000 + rng.integers(np.bincount(truth)[truth] // 3 + 2), return_inverse=True)[1]
        noise = np.sqrt(1 - occasion) * rng.standard_normal((n, width), np.float32)
        noise += np.sqrt(occasion) * rng.standard_normal((n, width), np.float32)[days]
        noise *= within * rng.lognormal(0, difficulty, (n, 1)) * np.sqrt(apart / (1 - apart))
        return unit_rows(spoil(unit_rows(centres[truth] + noise)) + offset)

    sizes = _made_up_sizes(crowded, rng)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    return Collection(embed(truth), truth, measure_scale(embed(np.arange(300))))
