"""Runs facegraph and its peers on the same faces, and prints time, peak memory, recall and F as Markdown.

Rows run in order of importance, each in a process of its own. Finished rows are kept in the folder, so the same command
carries on where it stopped.

It needs the `photos` extra, and the evaluation data in `../shared`, whose `make_crowd.py` buries LFW's faces among
synthetic ones. `lfw-arc` has 512 values a face and `lfw-dlib` 128. Each row runs once. The ratios are for `lfw-arc`
unless they say otherwise. The processor is an AMD EPYC (Zen 3), which has AVX2 and no AVX-512.

Time, file in and labels out: the whole process, imports included. facegraph also checks its input and writes a CSV, and
`auto` scores every face. The kernels are already compiled.

Time of a search: building the index, and finding every face's list.

Peak memory: the largest resident size, mapped files included.

Pairwise F, real faces: over LFW's faces alone, scored as partly labelled.

Recall: of the true 50 nearest neighbours of 2,000 faces, the share found of those over the threshold. These are the
edges that Infomap uses.

Recall, rare people: the same, for faces with fewer than 10 such neighbours.

Recall, strangers too: of all 50, however far.

The peers are told the threshold that is best for Infomap on LFW given its labels: 0.52 for `lfw-arc` and 0.95 for
`lfw-dlib`. facegraph estimates its own unless the row says otherwise, and that costs it a run of `auto`. Each faiss
index gets, untimed, the lowest `nprobe` or `efSearch` that reaches recall 0.99 on the very faces that score it. The
best tuned pipeline is the quickest that was found. Scalar and fast-scan product quantisers were slower at that recall.
The script sets `OPENBLAS_CORETYPE` for every side to the best kernels that the processor has.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from time import perf_counter

from scale_data import SETS, Crowd
from scale_report import report

STEPS = [sys.executable, str(Path(__file__).with_name("scale_steps.py"))]
FACEGRAPH = Path(sys.executable).with_name("facegraph")

# name: its title, and its step. A step that starts with --method holds the options of `facegraph cluster`.
CONTESTANTS = {
    "infomap": ("facegraph `infomap`", ["--method", "infomap"]),
    "infomap-told": ("facegraph `infomap`, told the threshold", ["--method", "infomap", "--threshold", "{}"]),
    "auto": ("facegraph `auto`", ["--method", "auto"]),
    "search": ("facegraph", ["search"]),
    "search-wide": ("facegraph, with no projection", ["search_wide"]),
    "search-faiss": ("facegraph, `--index PCA160,IVF2048,Flat`", ["search_faiss", "PCA160,IVF2048,Flat"]),
    "search-pq": ("facegraph, `--index OPQ40_160,IVF2048,PQ40`", ["search_faiss", "OPQ40_160,IVF2048,PQ40"]),
    "update": ("facegraph, after 1% new faces", ["update"]),
    "lookup": ("facegraph, one lookup", ["lookup"]),
    "faiss-exact": ("faiss exact + Infomap", ["faiss_infomap", "Flat"]),
    "faiss-pca": ("faiss + Infomap", ["faiss_infomap", "PCA160,IVF2048,Flat"]),
    "faiss-pca-1024": ("faiss + Infomap", ["faiss_infomap", "PCA160,IVF1024,Flat"]),
    "faiss-pca-999": ("faiss", ["faiss_search", "PCA160,IVF2048,Flat", "0.999"]),
    "faiss-ivf": ("faiss + Infomap", ["faiss_infomap", "IVF2048,Flat"]),
    "faiss-ivf-1024": ("faiss", ["faiss_search", "IVF1024,Flat"]),
    "faiss-hnsw": ("faiss", ["faiss_search", "HNSW32"]),
    "dlib": ("dlib Chinese Whispers", ["dlib_whispers"]),
    "dbscan": ("scikit-learn DBSCAN", ["dbscan"]),
    "hdbscan": ("scikit-learn HDBSCAN", ["hdbscan"]),
}
QUADRATIC = ("dlib", "dbscan", "hdbscan")

ROWS = [
    ("arc200k", ["infomap", "infomap-told", "auto", "search", "update", "faiss-pca", "faiss-exact"]),
    ("arc100k", ["auto"]),
    ("arc1m", ["auto"]),
    ("arc200k", ["faiss-hnsw", "search-wide"]),
    ("dlib13k", ["auto", *QUADRATIC]),
    ("dlib200k", ["auto", "search", "faiss-ivf"]),
    ("arc200k", ["faiss-ivf", "faiss-pca-1024", "faiss-pca-999", "search-faiss", "search-pq"]),
    ("dlib200k", ["faiss-ivf-1024"]),
    ("dlib200k", ["infomap", "faiss-exact"]),
    ("arc100k", ["infomap"]),
    ("arc1m", ["infomap", "search", "lookup"]),
    ("arc13k", ["lookup"]),
    ("arc100k", QUADRATIC),
]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    scratch = Path(tempfile.gettempdir()) / "facegraph-scale"
    parser.add_argument("--folder", type=Path, default=scratch, help="keeps the inputs (3 GB) and the results")
    parser.add_argument("--sets", nargs="+", choices=SETS, help="only these inputs")
    parser.add_argument("--only", nargs="+", choices=CONTESTANTS, help="only these; with --sets, every pairing")
    parser.add_argument("--again", action="store_true", help="measure the chosen rows even if they have a result")
    parser.add_argument("--minutes", type=float, default=120, help="stop after this long and print what there is")
    parser.add_argument("--patience", type=float, default=60, help=f"seconds allowed to {', '.join(QUADRATIC)}")
    parser.add_argument("--into", type=Path, help="also put the tables between the markers of results/scale.md")
    return parser.parse_args()


def chosen_rows(sets, only):
    rows = [(name, only) for name in sets] if sets and only else ROWS
    return [
        (contestant, name)
        for name, contestants in rows
        for contestant in contestants
        if name in (sets or SETS) and contestant in (only or CONTESTANTS)
    ]


def measure(command, limit):
    """A command's seconds and peak bytes, or None if it ran past the limit.

    A child's peak starts from its parent's, so this process loads no faces.
    """
    with tempfile.TemporaryFile("w+") as log:
        started = perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        timer = threading.Timer(limit, process.kill)
        timer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        finally:
            timer.cancel()
        seconds = perf_counter() - started
        if status and seconds >= limit:
            return None
        if status:
            log.seek(0)
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command, log.read())
    return {"seconds": seconds, "peak_bytes": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)}


def cluster_command(faces, output, options):
    return [FACEGRAPH, "cluster", faces, "-o", output, *options]


def choose_kernels():
    """Give every side's OpenBLAS the best kernels that the processor has. faiss's does not know the newer ones."""
    from numpy._core._multiarray_umath import __cpu_features__ as has

    if kernels := "SkylakeX" if has.get("AVX512_SKX") else "Haswell" if has.get("AVX2") else None:
        os.environ.setdefault("OPENBLAS_CORETYPE", kernels)


def warm_up(folder):
    subprocess.run([*STEPS, "warm-up", folder], check=True)
    command = cluster_command(folder / "warm-up.npy", folder / "warm-up.csv", ["--method", "infomap", "--scores"])
    subprocess.run(command, capture_output=True, check=True)


def run_row(contestant, name, folder, limit):
    step, crowd = CONTESTANTS[contestant][1], Crowd(name, folder)
    subprocess.run([*STEPS, "prepare", folder, name], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        if step[0] == "--method":
            output, options = Path(scratch) / "found.csv", [word.format(crowd.threshold) for word in step]
            cost = measure(cluster_command(crowd.path("npy"), output, options), limit)
        else:
            output = Path(scratch) / "found.npz"
            subprocess.run([*STEPS, "truth", folder, name], check=True)
            cost = measure([*STEPS, "run", folder, name, output, *step], limit)
        if cost is None:
            return None
        figures = cost | json.loads(subprocess.check_output([*STEPS, "score", folder, name, output]))
    figures["seconds"] -= figures.pop("untimed", 0)
    return figures


def main():
    arguments = parse_arguments()
    choose_kernels()
    deadline = perf_counter() + 60 * arguments.minutes
    folder = arguments.folder
    (folder / "results").mkdir(parents=True, exist_ok=True)

    def result_file(contestant, name):
        return folder / "results" / f"{contestant}.{name}.json"

    rows = chosen_rows(arguments.sets, arguments.only)
    waiting = [row for row in rows if arguments.again or not result_file(*row).exists()]
    if waiting and arguments.minutes:
        warm_up(folder)
    failed = False
    for contestant, name in waiting:
        left = deadline - perf_counter()
        limit = min(left, arguments.patience) if contestant in QUADRATIC else left
        print(f"{contestant} on {name}{'' if left > 0 else ': left for the next run'}", file=sys.stderr)
        try:
            figures = run_row(contestant, name, folder, limit) if left > 0 else None
        except subprocess.CalledProcessError as error:
            print(error, error.output or "", file=sys.stderr)
            failed = True
            continue
        if figures or limit < left:
            result_file(contestant, name).write_text(json.dumps(figures or {"stopped": f"stopped at {limit:.0f} s"}))

    files = {row: result_file(*row) for row in chosen_rows(SETS, CONTESTANTS)}
    results = {row: json.loads(file.read_text()) for row, file in files.items() if file.exists()}
    tables = report(
        results,
        {name: title for name, (title, _) in CONTESTANTS.items()},
        subprocess.check_output([*STEPS, "kernels"], text=True).strip(),
    )
    print(tables)
    if arguments.into:
        between = r"(?s)(?<=<!-- scale -->\n).*(?=<!-- /scale -->)"
        page, places = re.subn(between, lambda _: f"{tables}\n", arguments.into.read_text("utf-8"))
        if not places:
            sys.exit(f"{arguments.into} has no lines <!-- scale --> and <!-- /scale -->. Add them where the tables go.")
        arguments.into.write_text(page, "utf-8")
    sys.exit(failed)


if __name__ == "__main__":
    main()
