"""What running in parts costs and gains.

Usage: python benchmarks/parts.py [accuracy] [growth] [platform] [workers] [updates] [--folder FOLDER] [options]

accuracy  Pairwise F on the real faces, whole and in parts.
growth    `facegraph cluster` on two sizes of lfw-dlib's crowd: time, and the process's own memory.
platform  The larger of those crowds from a file to a graph that a stack serves, with three edges a face.
workers   From vectors to labels through a real stack, on one worker and on two, with one thread each.
updates   Runs that go on from the last: their time, and their pairwise F against a full run.

All faces of a crowd beyond LFW's are synthetic.

For `accuracy`, a part is an eighth of each set, and the figures are means of ten seeds. The faces of `growth` have 128
values.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from time import perf_counter, sleep

import numpy as np
import psutil

from facegraph.clustering.calibration import calibrate
from facegraph.clustering.options import Options
from facegraph.clustering.pipeline import cluster_in_parts, labels_in_parts
from facegraph.clustering.updating import line_up, why_in_full
from facegraph.metrics.scores import evaluate
from facegraph.neighbours import find_neighbours, search_in_parts, update_neighbours, workshop_for
from facegraph.parts import PART_FACES, LocalWorkshop
from facegraph.vectors import unit_rows
from live_stack import LiveStack
from scale_data import SHARED, K
from tables import markdown

_REAL_SETS = "lfw-arc", "lfw-dlib", "pubfig-arc", "pubfig-dlib"
_SEEDS = range(1, 11)
_WARM_UP_FACES = 40_000


def say(what, value):
    print(f"| {what} | {value} |", flush=True)


def pairwise_f(labels, truth):
    return evaluate(labels, truth)["pairwise_f"]


def crowd(folder, source, added):
    """The stem of its files."""
    stem = folder / f"{source}-{added}"
    if not stem.with_suffix(".real.txt").exists():
        tool = SHARED / "tools" / "make_crowd.py"
        subprocess.run([sys.executable, tool, SHARED / "faces" / source, str(added), stem], check=True)
    return stem


def accuracy(_):
    rows = []
    for name in _REAL_SETS:
        vectors = unit_rows(np.load(SHARED / "faces" / f"{name}.npy"))
        truth, size = np.loadtxt(SHARED / "faces" / f"{name}.labels.txt", np.int64), len(vectors) // 8 + 1
        graph = find_neighbours(vectors, 100)
        calibration = replace(calibrate(graph), found=None)
        for method in "auto", "rank-order", "infomap", "chinese-whispers":
            seeds = [{"seed": seed} for seed in _SEEDS] if method in ("infomap", "chinese-whispers") else [{}]
            tries = [Options(method, settings=settings) for settings in seeds]
            whole, cut = (
                [pairwise_f(labels_in_parts(workshop_for(graph, most), one, calibration), truth) for one in tries]
                for most in (None, size)
            )
            figures = np.mean(whole), np.mean(cut), np.mean(whole) - np.mean(cut), np.std(whole)
            rows.append([f"`{name}`", f"`{method}`", *(f"{figure:.4f}" for figure in figures)])
    print(markdown(["Faces", "Method", "Whole", "In eighths", "Lost", "Deviation between seeds, whole"], *rows))


def watched(words, env):
    """A command's seconds, its process's seconds on the processor and most GiB of anonymous memory, and its output."""
    line, most, started = [sys.executable, "-m", "facegraph", *words], 0, perf_counter()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        with psutil.Popen(line, env=env, stdout=output, stderr=errors) as process:
            while process.status() != psutil.STATUS_ZOMBIE:
                memory = process.memory_info()
                most = max(most, memory.rss - memory.shared)
                sleep(0.02)
            seconds, processor = perf_counter() - started, sum(process.cpu_times()[:2])
            failed = process.wait()
        (said := errors if failed else output).seek(0)
        return sys.exit(said.read()) if failed else (seconds, processor, most / 2**30, said.read())


def cluster_file(file, output, part_faces):
    env = os.environ | ({} if part_faces == PART_FACES else {"FACEGRAPH_SHARD_FACES": str(part_faces)})
    return watched(["cluster", file, "-o", output], env)[:3]


def warm_up(folder, stem):
    """Compile the kernels, which an installation does once."""
    np.save(folder / "warm-up.npy", np.load(stem.with_suffix(".npy"), mmap_mode="r")[:_WARM_UP_FACES])
    cluster_file(folder / "warm-up.npy", folder / "warm-up.csv", _WARM_UP_FACES // 4)


def growth(arguments):
    rows, times = [], []
    for added in arguments.faces, arguments.faces * arguments.times:
        stem = crowd(arguments.folder, "lfw-dlib", added)
        warm_up(arguments.folder, stem)
        seconds, processor, memory = cluster_file(stem.with_suffix(".npy"), stem.with_suffix(".csv"), arguments.part)
        labels = np.loadtxt(stem.with_suffix(".csv"), np.int64, delimiter=",", skiprows=1, usecols=1)
        score = pairwise_f(labels, np.loadtxt(stem.with_suffix(".labels.txt"), np.int64))
        rows.append([f"{len(labels):,}", f"{seconds:.0f} s", f"{processor:.0f} s", f"{memory:.2f} GiB", f"{score:.4f}"])
        times.append(seconds)
    print(markdown(["Faces", "Time", "Processor time", "Own memory", "Pairwise F"], *rows))
    say(f"Time for {arguments.times} times the faces", f"{times[1] / times[0]:.2f}")


def platform(arguments):
    stem = crowd(arguments.folder, "lfw-dlib", arguments.faces * arguments.times)
    warm_up(arguments.folder, stem)
    with tempfile.TemporaryDirectory() as folder:
        stack = LiveStack(Path(folder, "home"))
        try:
            words = ["import", stem.with_suffix(".npy"), "-c", "crowd", "--run", "--stored-k", "3", "--json"]
            seconds, processor, memory, output = watched(words, stack.env)
            say("`import --run`, and the command's own time on the processor", f"{seconds:.0f} s, {processor:.0f} s")
            say("The command's own memory", f"{memory:.2f} GiB")
            run = json.loads(output)["run"]
            say("The run", {key: run[key] for key in ("counts", "recall", "timings")})
            stack.start()
            for part in stack.home.iterdir():
                if (size := sum(file.stat().st_size for file in part.rglob("*"))) > 2**28:
                    say(f"On disk, in `{part.name}`", f"{size / 2**30:.1f} GiB")
            largest = stack.rest("GET", "/crowd/identities", params={"sort": "-size"})["items"][0]
            started = perf_counter()
            page = stack.rest("GET", f"/crowd/identities/{largest['id']}/faces")["items"]
            say(f"{len(page)} faces of the largest identity, over REST", f"{perf_counter() - started:.2f} s")
            labels = np.unique(stack.identities("crowd"), return_inverse=True)[1]
            score = pairwise_f(labels, np.loadtxt(stem.with_suffix(".labels.txt"), np.int64))
            say(f"Pairwise F of the graph's {len(labels):,} faces", f"{score:.4f}")
        finally:
            stack.command("down")


def to_labels(stack):
    """The seconds between a run's knowing its faces and its having their labels, and those labels."""
    run = stack.rest("POST", "/crowd/runs", json={"dry_run": True})["id"]

    def await_bundle(name):
        while not (found := list(stack.home.glob(f"vault/collections/*/jobs/{run}.*.{name}"))):
            sleep(0.05)
            if perf_counter() % 2 < 0.05 and (error := stack.rest("GET", f"/crowd/runs/{run}")["error"]):
                sys.exit(error)
        return perf_counter(), found[0]

    (started, _), (ended, bundle) = await_bundle("faces"), await_bundle("labels")
    labels = np.load(bundle / "labels.npy")
    stack.api.post(f"{stack.status['api_url']}/api/v1/jobs/{run}/cancel")
    while (state := stack.rest("GET", f"/crowd/runs/{run}"))["status"] == "running":
        sleep(0.2)
    say("The coordinator's stages, and all parts as `shards`, in seconds", state["timings"])
    return ended - started, labels


def workers(arguments):
    stem = crowd(arguments.folder, arguments.source, arguments.faces)
    warm_up(arguments.folder, stem)
    with tempfile.TemporaryDirectory() as folder:
        stack, second = LiveStack(Path(folder, "home")), None
        stack.env |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "FACEGRAPH_SHARD_FACES": str(arguments.part)}
        try:
            stack.start()
            stack.command("import", stem.with_suffix(".npy"), "-c", "crowd")
            one, labels = to_labels(stack)
            words = [sys.executable, "-m", "facegraph", "worker"]
            second = subprocess.Popen(words, env=stack.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            while stack.cypher("MATCH (w:Worker {queue: 'work'}) RETURN count(w)") != [[2]]:
                sleep(0.2)
            sleep(10)  # for its imports, and for the sweeper to remove the first run's files
            two, again = to_labels(stack)
        finally:
            if second:
                second.terminate()
                second.wait()
            stack.command("down")
    say("From vectors to labels on one worker, and on two", f"{one:.1f} s, {two:.1f} s")
    say("Ratio", f"{one / two:.2f}")
    say("The labels are the same", np.array_equal(labels, again))


def updates(arguments):
    """The steps of a run's search and clustering, with no store."""
    vectors = np.load(crowd(arguments.folder, arguments.source, arguments.faces).with_suffix(".npy"), mmap_mode="r")
    options, part = Options(arguments.method), arguments.part

    def in_full(count, part=part):
        started, shop = perf_counter(), LocalWorkshop(vectors[:count], part)
        return search_in_parts(shop, K), cluster_in_parts(shop, options), perf_counter() - started

    def going_on(count, old, last, settled):
        started, places = perf_counter(), np.arange(old.n, dtype=np.int32)
        shop, calibration = LocalWorkshop(vectors[:count], part), replace(last.calibration, found=None)
        graph = update_neighbours(shop, K, old.neighbours, old.similarities, places, old.cells)
        if reason := why_in_full(graph, calibration, settled, count - settled):
            sys.exit(f"A full run is due: {reason}.")
        earlier = line_up(count, places, last.labels, np.zeros(old.n, bool), old.neighbours)
        return (
            graph,
            cluster_in_parts(workshop_for(graph, part), options, calibration, earlier),
            perf_counter() - started,
        )

    going_on(_WARM_UP_FACES + 300, *in_full(_WARM_UP_FACES, _WARM_UP_FACES // 4)[:2], _WARM_UP_FACES)
    counts = [round(len(vectors) / 1.01**later) for later in range(20, -1, -1)]
    graph, outcome, first = in_full(counts[0])
    say(f"A full search and clustering of {counts[0]:,} faces", f"{first:.1f} s")
    say("After 100 new faces", f"{going_on(counts[0] + 100, graph, outcome, counts[0])[2]:.1f} s")
    for number, count in enumerate(counts[1:], 1):
        graph, outcome, seconds = going_on(count, graph, outcome, counts[0])
        if number in (1, 20):
            score = pairwise_f(outcome.labels, in_full(count)[1].labels)
            say(
                f"Run {number} after 1% new faces, and its pairwise F against a full run",
                f"{seconds:.1f} s, {score:.5f}",
            )


if __name__ == "__main__":
    benchmarks = {one.__name__: one for one in (accuracy, growth, platform, workers, updates)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("which", nargs="*", help="all, if none is named")
    parser.add_argument(
        "--folder", type=Path, default=Path(tempfile.gettempdir(), "facegraph-parts"), help="for crowds"
    )
    parser.add_argument("--faces", type=int, default=1_000_000, help="the synthetic faces of a crowd")
    parser.add_argument("--times", type=int, default=10, help="how much larger the second crowd of `growth` is")
    parser.add_argument("--source", default="lfw-arc", help="the crowd of `workers` and `updates`")
    parser.add_argument("--method", default="auto", help="for `updates`")
    parser.add_argument("--part", type=int, default=PART_FACES, help="FACEGRAPH_SHARD_FACES")
    given = parser.parse_args()
    if unknown := set(given.which) - set(benchmarks):
        parser.error(f"No benchmark is called {unknown.pop()!r}.")
    given.folder.mkdir(parents=True, exist_ok=True)
    for name in given.which or benchmarks:
        benchmarks[name](given)
