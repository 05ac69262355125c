"""Turns the scale benchmark's figures into Markdown."""

import os
import platform
from math import isnan

import psutil

from scale_data import SETS

_REAL_FACES = 13_233

CLUSTERING = {"Pairwise F": "f", "BCubed F": "bcubed", "Pairwise F, real faces": "real_f"}
RECALLS = {"Recall": "recall", "Recall, rare people": "rare_recall", "Recall, strangers too": "plain_recall"}


def report(results, titles, blas):
    """`results` maps (contestant, set) to its figures."""
    clustering, searches, lookups = [], [], []
    for (contestant, name), figures in sorted(results.items(), key=lambda item: list(SETS).index(item[0][1])):
        source, added = SETS[name]
        head = [f"{_REAL_FACES + added:,} `{source}`", titles[contestant]]
        if "setting" in figures:
            head[1] += f" (`{figures['setting']}`)"
        if "stopped" in figures:
            clustering.append([*head, figures["stopped"], *[""] * 4])
        if "f" in figures:
            cost = [f"{figures['seconds']:.1f} s", f"{figures['peak_bytes'] / 2**30:.2f} GiB"]
            clustering.append([*head, *cost, *(f"{figures[key]:.4f}" for key in CLUSTERING.values())])
        recalls = [f"{figures[key]:.4f}" for key in RECALLS.values() if key in figures]
        if "search_seconds" in figures:
            searches.append(
                [head[0], head[1].replace(" + Infomap", ""), f"{figures['search_seconds']:.2f} s", *recalls]
            )
        if "lookup_p95" in figures:
            lookups.append([head[0], f"{figures['lookup_p95'] * 1000:.1f} ms", *recalls])

    machine = f"{os.cpu_count()} cores ({platform.machine()}), {psutil.virtual_memory().total / 2**30:.0f} GiB"
    parts = [
        f"Measured on {machine}, {blas}, with k = 50.\nAll faces beyond the {_REAL_FACES:,} of LFW are synthetic.",
        _table(["Ratio", "Target", "Measured"], _targets(results)),
        _table(["Faces", "File in, labels out", "Time", "Peak memory", *CLUSTERING], clustering),
        _table(["Faces", "Neighbour search alone", "Time", *RECALLS], searches),
        _table(["Faces", "One lookup, p95", *RECALLS], lookups),
    ]
    return "\n\n".join(part for part in parts if part)


def _targets(results):
    def of(contestant, name="arc200k", figure="seconds"):
        return results.get((contestant, name), {}).get(figure, float("nan"))

    def quickest(contestants, name="arc200k", figure="search_seconds"):
        reached = [one for one in contestants if of(one, name, "recall") >= 0.99]
        return min((of(one, name, figure) for one in reached), default=float("nan"))

    plain, projected = ["faiss-ivf", "faiss-ivf-1024", "faiss-hnsw"], ["faiss-pca", "faiss-pca-1024", "faiss-pca-999"]
    pipeline = quickest(["faiss-pca", "faiss-pca-1024", "faiss-ivf"], figure="seconds")
    searching = of("search", figure="search_seconds")
    updating = of("update", figure="search_seconds") / of("update", figure="full_seconds")
    rows = [
        ("The best tuned faiss + Infomap over `infomap`, time at 213,233", "≥", 4, pipeline / of("infomap")),
        ("The same over `auto`", "≥", 4, pipeline / of("auto")),
        ("faiss exact + Infomap over `infomap`, time at 213,233", "≥", 10, of("faiss-exact") / of("infomap")),
        (
            "Pairwise F that `infomap` loses to it",
            "≤",
            0.003,
            of("faiss-exact", figure="f") - of("infomap", figure="f"),
        ),
        ("faiss IVF or HNSW at recall 0.99 over our search, time", "≥", 2, quickest(plain) / searching),
        ("faiss IVF with PCA at recall 0.99 over our search, time", "≥", 2, quickest(projected) / searching),
        (
            "faiss IVF at recall 0.99 over our search on `lfw-dlib`, time",
            "≥",
            2.5,
            quickest(plain, "dlib200k") / of("search", "dlib200k", "search_seconds"),
        ),
        ("`auto` over `infomap`, time at 213,233", "≤", 2, of("auto") / of("infomap")),
        ("Search after 1% new faces over a full search, time", "≤", 0.25, updating),
    ]
    for method in "infomap", "auto":
        rows += [
            (f"`{method}`, time at 1,013,233 over 113,233", "≤", 15, of(method, "arc1m") / of(method, "arc100k")),
            (f"`{method}`, peak GiB at 1,013,233", "≤", 6, of(method, "arc1m", "peak_bytes") / 2**30),
        ]
    return [
        [
            text,
            f"{sign} {target}",
            f"{round(value, 4):.3g}" + ("" if (value >= target if sign == "≥" else value <= target) else ", missed"),
        ]
        for text, sign, target, value in rows
        if not isnan(value)
    ]


def _table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]) if rows else ""
