"""One step of the scale benchmark. scale.py runs each in a process of its own, so that its memory can be told apart."""

import json
import sys
from pathlib import Path
from time import perf_counter

import numpy as np

from scale_data import Crowd, K

_WARM_UP_FACES = 32_000


def search(crowd):
    from facegraph.neighbours import find_neighbours

    started = perf_counter()
    graph = find_neighbours(crowd.vectors(), K)
    return {"search_seconds": perf_counter() - started, "lists": graph.neighbours[crowd.truth()["faces"]]}


def search_wide(crowd):
    """What a model that uses all its dimensions would cost."""
    from facegraph.neighbours import projection

    projection.fit = lambda vectors: (projection.no_basis(vectors.shape[1]), vectors)
    return search(crowd)


def search_faiss(crowd, factory):
    """facegraph's faiss back end, which has to find its own setting."""
    from facegraph.neighbours import search_with_faiss
    from facegraph.parts import LocalWorkshop

    started = perf_counter()
    graph = search_with_faiss(LocalWorkshop(crowd.vectors()), K, factory)
    return {"search_seconds": perf_counter() - started, "lists": graph.neighbours[crowd.truth()["faces"]]}


def kernels():
    """Those that numpy's BLAS and faiss's use in a contestant's process."""
    import faiss  # noqa: F401
    from threadpoolctl import threadpool_info

    found = [one for one in threadpool_info() if one["user_api"] == "blas"]
    print(" and ".join(f"{one['internal_api']} {one['version']} ({one.get('architecture')} kernels)" for one in found))


def update(crowd):
    """The last 1% of the faces arrive after a full search of the others."""
    from facegraph.neighbours import find_neighbours, update_neighbours
    from facegraph.parts import LocalWorkshop

    vectors = crowd.vectors()
    started = perf_counter()
    old = find_neighbours(vectors[: len(vectors) * 99 // 100], K)
    searched = perf_counter()
    graph = update_neighbours(LocalWorkshop(vectors), K, old.neighbours, old.similarities, np.arange(old.n), old.cells)
    return {
        "search_seconds": perf_counter() - searched,
        "full_seconds": searched - started,
        "lists": graph.neighbours[crowd.truth()["faces"]],
    }


def lookup(crowd):
    """One query at a time, as search and live assignment ask."""
    from facegraph.neighbours import CellIndex, nearest_rows
    from facegraph.neighbours.plan import make_plan
    from facegraph.vectors import read_only

    vectors = crowd.vectors()
    plan, _ = make_plan(read_only(vectors), K)
    cells = None if plan.exact else CellIndex.build(vectors, plan.first_cells[:, 0])
    lists, seconds = [], []
    for face in crowd.truth()["faces"]:
        started = perf_counter()
        lists.append(nearest_rows(vectors, cells, vectors[face : face + 1], K + 1)[0][0])
        seconds.append(perf_counter() - started)
    return {"lookup_p95": np.quantile(seconds, 0.95), "lists": np.array(lists)}


def warm_up(folder):
    """Compile the kernels, which an installation does once, on faces enough to take the paths of a large set."""
    from facegraph.neighbours import find_neighbours, update_neighbours
    from facegraph.parts import LocalWorkshop

    crowd = Crowd("arc100k", folder)
    crowd.prepare()
    vectors = crowd.vectors()[:_WARM_UP_FACES]
    old = find_neighbours(vectors[:-100], K)
    update_neighbours(LocalWorkshop(vectors), K, old.neighbours, old.similarities, np.arange(old.n), old.cells)
    np.save(folder / "warm-up.npy", vectors)


def prepare(crowd):
    crowd.prepare()
    crowd.vectors()[:, 0].sum()  # so that no contestant pays for the disk


def run(crowd, output, contestant, *arguments):
    steps = {
        "search": search,
        "search_wide": search_wide,
        "search_faiss": search_faiss,
        "update": update,
        "lookup": lookup,
    }
    if contestant not in steps:
        import scale_peers

        steps = vars(scale_peers)
    np.savez(output, **steps[contestant](crowd, *arguments))


def score(crowd, output):
    if output.suffix == ".csv":
        found = {"labels": np.loadtxt(output, np.int64, delimiter=",", skiprows=1, usecols=1)}
    else:
        found = dict(np.load(output))
    figures = {name: value.item() for name, value in found.items() if value.ndim == 0}
    figures |= crowd.scores(found["labels"]) if "labels" in found else {}
    figures |= crowd.recalls(found["lists"]) if "lists" in found else {}
    print(json.dumps(figures))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["warm-up", folder]:
            warm_up(Path(folder))
        case ["kernels"]:
            kernels()
        case ["prepare", folder, name]:
            prepare(Crowd(name, Path(folder)))
        case ["truth", folder, name]:
            Crowd(name, Path(folder)).truth()
        case ["run", folder, name, output, *contestant]:
            run(Crowd(name, Path(folder)), Path(output), *contestant)
        case ["score", folder, name, output]:
            score(Crowd(name, Path(folder)), Path(output))
        case _:
            sys.exit("Run benchmarks/scale.py instead.")
