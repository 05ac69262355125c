"""Trains the three networks behind `auto`, `confidence` and `quality`.

    python benchmarks/auto_train.py                  the shipped weights, and those with each set left out
    python benchmarks/auto_train.py --without arc    only weights that owe nothing to this set or model

The work folder keeps about 2 GB of collections and examples for later runs. Empty it after changing how either is made.
"""

import argparse
import pickle
import zlib
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import platformdirs

from auto_collections import (
    FACES,
    MODELS,
    SETS,
    album_collection,
    coarse_collection,
    drawn_collection,
    file_collection,
    kindred_collection,
    made_up_collection,
    studio_collection,
)
from auto_examples import judged_examples, merge_examples
from auto_fitting import NOISE, Learner
from facegraph.clustering import confidence
from facegraph.clustering.auto import features
from facegraph.clustering.auto.identities import K
from facegraph.clustering.auto.network import WEIGHTS
from facegraph.metrics import purity
from facegraph.neighbours import find_neighbours

WORK = platformdirs.user_cache_path("facegraph-benchmarks") / "auto"
LEFT_OUT = Path(__file__).with_name("left_out")
FILES = [(name, model) for name in SETS for model in MODELS]
SEED = 0
# The collections' seeds. Each network clusters the next batch, and so shows the one after it the mistakes to mend.
MADE_UP = (range(50), range(50, 150), range(150, 400))
REAL = (range(1000, 1400), range(1400, 2150))
COARSE, KINDRED, STUDIO = range(400, 520), range(2200, 2290), range(2300, 2500)
WHOLE = range(3000, 3060)  # from each file in turn
LAST = [[*WHOLE[turn * 30 :][:30], *COARSE[turn::10], *KINDRED[turn::10], *STUDIO[turn::5]] for turn in range(2)]
JUDGED = [*range(200, 300), *range(1400, 2000), *WHOLE[:30], *COARSE[::2], *KINDRED[::2], *STUDIO[::3]]
MERGE_LAYERS, JUDGING_LAYERS = (64, 32), (32, 16)
JUDGING = {"confidence": confidence, "purity": purity}


def kept_in(path, make):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def collection_of(seed, rng):
    if seed in WHOLE:
        return file_collection(*FILES[seed % len(FILES)], rng)
    if seed < REAL[0].start:
        return coarse_collection(rng) if seed in COARSE else made_up_collection(rng)
    if seed >= KINDRED.start:
        return kindred_collection(rng) if seed in KINDRED else studio_collection(rng)
    return (album_collection if seed % 5 < 2 else drawn_collection)(rng)


def drawn(seeds, work):
    """For each seed: a collection, its graph, and a generator for sampling from it."""

    def draw(seed):
        rng = np.random.default_rng([SEED, seed])
        collection = collection_of(seed, rng)
        return collection, find_neighbours(collection.vectors, K if rng.random() < 0.88 else int(rng.integers(3, 40)))

    for seed in seeds:
        yield *kept_in(work / "collections" / f"{seed}.pickle", partial(draw, seed)), np.random.default_rng(seed)


def gathered(seeds, work, examples_of, teachers, without=None):
    """Examples, each with the sets and models that had a say in it.

    The network that clusters a collection has seen no real faces but that collection's own file. So leaving out the
    examples that name a set leaves out all that it did.
    """
    met = []
    for collection, graph, rng in drawn(seeds, work):
        if without in collection.sources:
            continue
        own = next((file for file in teachers if set(file) <= collection.sources), None)
        met += [(collection.sources, one) for one in examples_of(collection, graph, teachers.get(own), rng)]
    return met


def without_part(met, part):
    return [examples for sources, examples in met if part not in sources]


def merges_and_teachers(work):
    """The teachers are by file, and last comes the one that has seen only made-up faces."""
    teachers, met = {}, []
    for batch in MADE_UP:
        met += gathered(batch, work, merge_examples, teachers)
        learner = Learner(features.FEATURES, MERGE_LAYERS, SEED).learn(without_part(met, None), 12)
        teachers = {(): learner.network()}
    made_up = without_part(met[::4], None)
    met += gathered(REAL[0], work, merge_examples, teachers)
    own = {file: [examples for sources, examples in met if sources == set(file)] for file in FILES}
    teachers = {file: learner.copy().learn(made_up + own[file], 6).network() for file in FILES} | teachers
    return met + gathered([*REAL[1], *COARSE, *KINDRED, *STUDIO], work, merge_examples, teachers), teachers


def train_merge(met, work, without):
    """Last, the network itself clusters collections that it may see, and learns from its own mistakes."""
    examples = without_part(met, without)
    # Figures of a whole collection would tell the network which kind it is in, so they get more noise.
    noise = np.where(np.isin(features.FEATURES, features.COLLECTION), 3 * NOISE, NOISE)
    learner = Learner(features.FEATURES, MERGE_LAYERS, SEED, noise, decay=0.25).learn(examples, 4)
    for batch, epochs in zip(LAST, (3, 7), strict=True):
        examples += without_part(gathered(batch, work, merge_examples, {(): learner.network()}, without), without)
        learner.learn(examples, epochs)
    return learner.network()


def train_judging(met, name, without):
    examples = [by_network[name] for by_network in without_part(met, without)]
    return Learner(JUDGING[name].FEATURES, JUDGING_LAYERS, SEED).learn(examples, 24).network()


def checksum(*paths):
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in paths)):08x}"


def provenance(without):
    """The checksums are CRC-32."""
    files = [f"{name}-{model}" for name, model in FILES if without not in (name, model)]
    return {
        "command": "python benchmarks/auto_train.py" + f" --without {without}" * bool(without),
        "seed": SEED,
        "scripts": checksum(*sorted(Path(__file__).parent.glob("auto_*.py"))),
        "data": {file: checksum(FACES / f"{file}.npy", FACES / f"{file}.labels.txt") for file in files},
    }


def folder_of(work, without):
    """The weights with a set left out are kept in the repository, for the tests."""
    return WEIGHTS if without is None else (LEFT_OUT if without in SETS else work) / f"without-{without}"


def train(work, without=None):
    merges, teachers = kept_in(work / "merges.pickle", partial(merges_and_teachers, work))
    judged = kept_in(work / "judged.pickle", partial(gathered, JUDGED, work, judged_examples, teachers))
    networks = {name: train_judging(judged, name, without) for name in JUDGING}
    networks["merge"] = train_merge(merges, work, without)
    (folder := folder_of(work, without)).mkdir(parents=True, exist_ok=True)
    for name, network in networks.items():
        replace(network, made=provenance(without)).save(folder / f"{name}.json")
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--without", choices=SETS + MODELS)
    parser.add_argument("--work", type=Path, default=WORK)
    arguments = parser.parse_args()
    for part in [arguments.without] if arguments.without else [None, *SETS]:
        print(train(arguments.work, part), flush=True)
