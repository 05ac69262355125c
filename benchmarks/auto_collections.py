"""Labelled collections for training and scoring `auto`: the files themselves, and many others drawn from them."""

from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path

import numpy as np

from facegraph.clustering.auto.scale import Scale, measure_scale
from facegraph.vectors import unit_rows

FACES = Path(__file__).resolve().parents[2] / "shared" / "faces"
SETS = ("lfw", "cfp", "pubfig", "yale", "orl")
MODELS = ("dlib", "arc")
MODEL_NAMES = {"dlib": "dlib", "arc": "arcface"}
_DIMENSIONS = {"dlib": 128, "arc": 512}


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


def made_up_collection(rng):
    """A collection of random shape that owes nothing to a real face."""
    return _finished(_made_up(rng.random() < 0.05, rng), rng)


def coarse_collection(rng):
    """The same, from a weak model that has few useful directions, and in which whole groups look alike."""
    return _finished(_made_up(rng.random() < 0.15, rng, coarse=True), rng)


def kindred_collection(rng):
    """A long tail of invented people, each akin to a real one, whose faces vary as the real ones do."""
    name, (embed, models) = rng.choice(SETS, p=[0.15, 0.3, 0.35, 0.1, 0.1]), _imitation(rng)
    truth = labelled(name, min(models))[1]
    rows = np.flatnonzero(np.bincount(truth)[truth] > 4)
    vectors, truth = embed(name, rows), np.unique(truth[rows], return_inverse=True)[1]
    middle, counts = vectors.mean(axis=0), np.bincount(truth)
    centres = np.zeros((len(counts), vectors.shape[1]), np.float32)
    np.add.at(centres, truth, (vectors - middle) / counts[truth, None].astype(np.float32))
    variations = vectors - middle - centres[truth]
    sizes = rng.zipf(rng.uniform(1.7, 2.6), 6000).clip(max=_between(20, 500, rng))
    owners = np.repeat(np.arange(len(sizes)), sizes)[: _between(1500, 10_000, rng)]

    def mixed(count, real):
        blend = rng.standard_normal((count, min(len(real), 300)), np.float32)
        return blend @ rng.permutation(real)[: blend.shape[1]] / np.sqrt(blend.shape[1])

    people = owners.max() + 1
    kin = rng.choice(len(counts), people, p=rng.dirichlet(np.full(len(counts), rng.uniform(0.03, 0.3))))
    kinship = rng.uniform(0, rng.uniform(0.4, 0.8), (len(counts), 1))[kin]
    own = 0.8 * mixed(people, centres) + 0.6 * centres.std(axis=0) * rng.standard_normal((people, len(middle)))
    invented = np.sqrt(kinship) * centres[kin] + np.sqrt(1 - kinship) * own
    varied = 0.6 * variations[rng.integers(len(variations), size=len(owners))] + 0.8 * mixed(len(owners), variations)
    vectors = unit_rows(middle + invented[owners] + rng.uniform(0.7, 1) * varied)
    sources = frozenset(map(str, {name, *models}))
    return _finished(Collection(vectors, owners, measure_scale(vectors[-400:]), sources), rng)


def studio_collection(rng):
    """Real people under a shared range of invented poses and lights. The hardest leave little of the person."""
    name, (embed, models) = rng.choice(SETS, p=[0.4, 0.2, 0.25, 0.05, 0.1]), _imitation(rng)
    truth = labelled(name, min(models))[1]
    rows = draw_people(truth, [4] * 300, rng)
    real, truth = embed(name, rows), np.unique(truth[rows], return_inverse=True)[1]
    if rng.random() < 0.6:
        real = _coarsened(real, rng)
    middle, counts = real.mean(axis=0), np.bincount(truth)
    centres = np.zeros((len(counts), len(middle)), np.float32)
    np.add.at(centres, truth, (real - middle) / counts[truth, None].astype(np.float32))
    each, waves, radius = _between(8, 80, rng), _between(8, 60, rng), np.linalg.norm(centres, axis=1).mean()
    people = min(_between(12, 300, rng), len(centres), 3500 // each)
    owners = np.repeat(np.arange(people), each)

    def directions(count):
        return unit_rows(rng.standard_normal((count, len(real)), np.float32) @ (real - middle))

    settings = rng.standard_normal((each if rng.random() < 0.5 else len(owners), _between(2, 6, rng)))
    settings = settings[np.arange(len(owners)) % len(settings)] / np.sqrt(settings.shape[1])
    # Random waves make any change a smooth function of the setting.
    phases = settings @ rng.normal(0, rng.uniform(0.6, 1.8), (settings.shape[1], waves)) + rng.uniform(0, 7, waves)
    smooth = np.cos(phases) * np.sqrt(2 / waves)
    extreme = np.linalg.norm(settings, axis=1) * rng.lognormal(0, rng.uniform(0, 0.3), len(owners))
    ranks = np.argsort(np.argsort(extreme))[:, None] / len(owners)
    lost = rng.uniform(0.6, 0.97) / (1 + np.exp((rng.uniform(0.55, 0.9) - ranks) / rng.uniform(0.02, 0.2)))
    own = np.vstack([smooth[owners == person] @ directions(waves) for person in range(people)])
    shared, noise = smooth @ directions(waves), directions(len(owners))
    bent, moved, grain = rng.uniform([0.2, 0.2, 0.2], [0.8, 0.9, 0.5])
    clear = unit_rows(centres[owners] / radius + bent * own + moved * shared + grain * noise)
    murky = unit_rows(directions(1) + rng.uniform(0.3, 1.2) * shared + rng.uniform(0.3, 1) * noise + bent / 2 * own)
    faces = (np.sqrt(1 - lost) * clear + np.sqrt(lost) * murky * rng.uniform(0.7, 1)) * np.linalg.norm(
        real - middle, axis=1
    ).mean()
    sources = frozenset(map(str, {name, *models}))
    return _finished(Collection(unit_rows(middle + faces), owners, measure_scale(real), sources), rng)


def drawn_collection(rng):
    """A collection of random shape from one set, as a random imitation of some other model would see its faces."""
    odds, crowded = np.array([4, 2, 2.6, 1.5, 0.4]), rng.random() < 0.04
    name, (embed, models) = "lfw" if crowded else rng.choice(SETS, p=odds / odds.sum()), _imitation(rng)
    truth = labelled(name, min(models))[1]
    rows = np.arange(len(truth)) if crowded else _shape(truth, rng)
    vectors, truth = embed(name, rows), np.unique(truth[rows], return_inverse=True)[1]
    if crowded:
        vectors, truth = _enlarged(vectors, truth, rng)
    scale, sources = measure_scale(embed(name, np.arange(400))), frozenset(map(str, {name, *models}))
    return _finished(Collection(vectors, truth, scale, sources), rng)


def file_collection(name, model, rng):
    """Many of one file's people, just as the model gave them."""
    vectors, truth = labelled(name, model)
    rows = np.flatnonzero((rng.random(truth.max() + 1) < rng.uniform(0.6, 1))[truth])
    return Collection(vectors[rows], np.unique(truth[rows], return_inverse=True)[1], None, frozenset({name, model}))


def album_collection(rng):
    """A few people with many faces each, who often look alike as relatives do, and sometimes passers-by."""
    odds = np.array([3, 1, 5, 0.7, 0.3])
    name, (embed, models_used) = rng.choice(SETS, p=odds / odds.sum()), _imitation(rng)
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
    if rng.random() < 0.15:
        vectors, truth = _with_edited_copies(vectors, truth, scale.unit, rng)
    if rng.random() < 0.12:
        gap = scale.unit * rng.uniform(0.07, 0.2)  # Closer copies never reach the network.
        vectors, truth = with_bursts(vectors, truth, rng.integers(1, 8), _between(10, 130, rng), gap, rng)
    # One person alone looks like strangers from another model, so that case is only taught with the model named.
    known = np.bincount(truth).max() > 0.85 * len(truth) or len(truth) < 5 or rng.random() < 0.15
    return Collection(vectors, truth, scale if known else None, collection.sources)


def _with_edited_copies(vectors, truth, unit, rng):
    """Some pictures come again, cropped or retouched, as on the web."""
    again = np.repeat(np.arange(len(truth)), rng.poisson(rng.uniform(0.05, 0.3) * rng.exponential(size=len(truth))))
    changes = np.subtract(*vectors[rng.integers(len(truth), size=(2, len(again)))])
    changes += rng.standard_normal(changes.shape) * np.sqrt(unit / vectors.shape[1])
    copies = vectors[again] + unit_rows(changes) * np.sqrt(2 * unit * rng.uniform(0.04, 0.25, (len(again), 1)))
    return np.vstack([vectors, unit_rows(copies)]), np.append(truth, truth[again])


def _in_periods(vectors, truth, directions, rng):
    """Age, a role or a photo shoot: some of a person's faces share a change that is theirs alone.

    `vectors` are centred unit rows, and `directions` gives random ones of the same kind.
    """
    vectors, counts = vectors.copy(), np.bincount(truth)
    odds, strongest = rng.uniform(0.2, 0.9), rng.uniform(0.4, 0.85)
    for person in np.flatnonzero((counts >= 8) & (rng.random(len(counts)) < odds)):
        rows, periods = np.flatnonzero(truth == person), _between(2, 2 + min(counts[person] // 8, 8), rng)
        period = rng.choice(periods, len(rows), p=rng.dirichlet(1.5 / np.arange(1, periods + 1)))
        own, centre = vectors[rows], vectors[rows].mean(axis=0)
        own += rng.uniform(0, 0.3, (periods, 1))[period] * (centre - own)
        own += (directions(periods) * np.linalg.norm(centre) * rng.uniform(0.15, strongest, (periods, 1)))[period]
        vectors[rows] = unit_rows(own)
    return vectors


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


def _imitation(rng):
    """A function from a set and its rows to vectors: one of the models, or a weaker, stronger or skewed version."""
    model = rng.choice(MODELS)
    if rng.random() < 0.3:
        return lambda name, rows: labelled(name, model)[0][rows], {model}
    blend = {model: 1.0}
    if rng.random() < 0.2:
        blend = dict(zip(MODELS, np.sqrt(rng.dirichlet([2, 2])), strict=True))
    dimension = sum(_DIMENSIONS[one] for one in blend)
    width = int(rng.choice([64, 128, 128, 256]))
    projection = np.linalg.qr(rng.standard_normal((max(dimension, width), width)))[0][:dimension].astype(np.float32)
    projection *= _spectrum(width, rng.uniform(0, 1.2) * (rng.random() < 0.6))
    tighten = rng.uniform(0, 0.4) * (rng.random() < 0.5)
    noise = rng.uniform(0.2, 0.8) * (rng.random() < 0.4)
    offset = _offset(width, rng)
    spoil, changing = _spoiler(width, 0.35, rng), rng.random() < 0.45

    def embed(name, rows):
        parts = []
        for one, weight in blend.items():
            vectors, truth = labelled(name, one)
            drawn = vectors[rows] + tighten * (_centres(name, one)[truth[rows]] - vectors[rows])
            parts.append(weight * unit_rows(drawn - _centres(name, one).mean(axis=0)))
        vectors = unit_rows(np.hstack(parts).astype(np.float32) @ projection)
        vectors = unit_rows(vectors + rng.standard_normal(vectors.shape, np.float32) * noise / np.sqrt(width))
        if changing:
            axes = vectors.std(axis=0) + 1e-3
            vectors = _in_periods(vectors, truth[rows], lambda n: unit_rows(rng.normal(0, axes, (n, width))), rng)
        return unit_rows(spoil(vectors) + offset)

    return embed, set(blend)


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


def _coarsened(vectors, rng):
    """As a model would see them whose few main directions carry most of what it knows."""
    centred = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    variances, axes = variances[::-1][:64], axes[:, ::-1][:, :64]
    placed = (
        centred @ axes / np.sqrt(variances.clip(min=0) + 0.05 * variances[0]) * _spectrum(64, rng.uniform(0.7, 1.4))
    )
    placed /= np.linalg.norm(placed, axis=1).mean()
    return unit_rows(placed + unit_rows(rng.standard_normal((1, 64))) * rng.uniform(1, 3))


def _offset(width, rng):
    return rng.standard_normal(width) / np.sqrt(width) * rng.choice([0, 0, 0.3, 1, 2])


def _spoiler(width, odds, rng):
    """A function that may add pose and light to unit vectors, and may make junk of some. Each has the given odds."""
    steps = [make(width, rng) for make in (_conditions, _looks) if rng.random() < odds]
    return lambda vectors: reduce(lambda changed, step: step(changed), steps, vectors)


def _conditions(width, rng):
    """Pose and light: a few directions that all people share. They move a face, and also bend what is its own."""
    rank, kinds = _between(2, 20, rng), _between(3, 200, rng)
    conditions = rng.standard_normal((kinds, rank)) * _spectrum(rank, 1) * rng.lognormal(0, 0.4, (kinds, 1))
    moves = unit_rows(rng.standard_normal((rank, width))) * rng.uniform(0.2, 0.8)
    bends = rng.standard_normal((rank, width)) * rng.uniform(0, 0.5)

    def apply(vectors):
        met = conditions[rng.integers(kinds, size=len(vectors))]
        return unit_rows(vectors * (1 + met @ bends) + met @ moves)

    return apply


def _looks(width, rng):
    """Profiles, darkness and blur: some faces are pulled towards a few shared looks, and keep only coarse traits."""
    looks, rank = unit_rows(rng.standard_normal((rng.integers(1, 4), width))), _between(4, 80, rng)
    variation = unit_rows(rng.standard_normal((rank, width))) * _spectrum(rank, rng.uniform(0, 1.2))[:, None]
    coarse, kept = rng.standard_normal((width, rank)), rng.uniform(0, 0.75) * (rng.random() < 0.7)
    share, strongest, blur = rng.uniform(0.05, 0.45), rng.uniform(0.6, 1), rng.uniform(0.4, 1.4)
    weakest = rng.uniform(0.2, 0.9) * strongest

    def apply(vectors):
        n = len(vectors)
        pull = (rng.uniform(weakest, strongest, n) * (rng.random(n) < share))[:, None]
        varied = kept * vectors @ coarse + np.sqrt(1 - kept**2) * rng.standard_normal((n, rank))
        look = unit_rows(looks[rng.integers(len(looks), size=n)] + blur * varied @ variation)
        return unit_rows(np.sqrt(1 - pull**2) * vectors + pull * look)

    return apply


def _made_up_sizes(crowded, rng):
    if crowded:
        sizes = rng.zipf(rng.uniform(1.7, 2.1), 6000).clip(max=rng.integers(100, 700, 6000))
        return sizes[np.cumsum(sizes) <= 16_000]
    kind = rng.choice(["tail", "archive", "equal", "large", "few"], p=[0.27, 0.06, 0.3, 0.17, 0.2])
    if kind in ("tail", "archive"):
        people = _between(10, 1500, rng) if kind == "tail" else _between(1500, 9000, rng)
        sizes = rng.zipf(rng.uniform(1.6, 2.8), people).clip(max=_between(30, 600, rng))
    elif kind == "equal":
        sizes = np.full(_between(rng.choice([2, 40]), 300, rng), _between(2, 60, rng))
    elif kind == "large":
        sizes = rng.lognormal(np.log(_between(25, 120, rng)), 0.7, _between(8, 80, rng)).astype(int) + 1
    else:
        sizes = np.array([_between(2, 400, rng) for _ in range(_between(1, 8, rng))])
    sizes = np.append(sizes, np.ones((rng.random() < 0.3) * _between(1, 500, rng), int))
    return sizes[np.cumsum(sizes) <= 8000]


def _made_up(crowded, rng, coarse=False):
    """People from a random Gaussian model, with groups that look alike, hard faces, and photos of one occasion."""
    plain = not coarse and rng.random() < 0.2
    width = _between(12 if plain else 48, 256, rng)
    between = _spectrum(width, 0 if plain else rng.uniform(0.8, 1.4) if coarse else rng.uniform(0, 1.1))
    within = between if rng.random() < 0.6 else rng.permutation(between)
    # A model that is worth using keeps one person's faces several deviations closer than strangers.
    deviations = np.exp(rng.uniform(*np.log((5.5, 9) if coarse else (5.5, 14))))
    apart = np.clip(np.exp(-deviations * np.sqrt((between**4).sum())), 0.03, 0.62)
    grouping, occasion, difficulty = rng.uniform(0, [0.3, 0.5, 0.3]) * (not plain)
    kinds = rng.standard_normal((_between(2, 24, rng), width)) * between
    shares = rng.dirichlet(np.ones(len(kinds)))
    # Models tell apart least well the groups that they saw least.
    unseen = rng.random(len(kinds)) < (0.4 if coarse else 0.25 * (not plain))
    groupings = np.where(unseen, rng.uniform(0.3, 0.75 if coarse else 0.62, len(kinds)), grouping)
    offset, spoil = _offset(width, rng), _spoiler(width, 0.45 * (not plain), rng)
    changing = not plain and rng.random() < 0.55

    def embed(truth):
        n, people = len(truth), truth.max() + 1
        kind = rng.choice(len(kinds), people, p=shares)
        centres = np.sqrt(1 - groupings[kind, None]) * rng.standard_normal((people, width)) * between
        centres = unit_rows(centres + np.sqrt(groupings[kind, None]) * kinds[kind])
        days = np.unique(truth * 1000 + rng.integers(np.bincount(truth)[truth] // 3 + 2), return_inverse=True)[1]
        noise = np.sqrt(1 - occasion) * rng.standard_normal((n, width), np.float32)
        noise += np.sqrt(occasion) * rng.standard_normal((n, width), np.float32)[days]
        noise *= within * rng.lognormal(0, difficulty, (n, 1)) * np.sqrt(apart / (1 - apart))
        vectors = unit_rows(centres[truth] + noise)
        if changing:
            vectors = _in_periods(vectors, truth, lambda n: unit_rows(rng.normal(0, within, (n, width))), rng)
        return unit_rows(spoil(vectors) + offset)

    sizes = _made_up_sizes(crowded, rng)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    return Collection(embed(truth), truth, measure_scale(embed(np.arange(300))))
