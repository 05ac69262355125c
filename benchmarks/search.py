"""Searches over REST with one held-out face of each person who has several, and with faces of absent people.

Usage: python benchmarks/search.py FOLDER [SET ...]      FOLDER holds SET.npy and SET.labels.txt

The absent people are a tenth of all. The rest are clustered with `auto`, and searched with the defaults. An identity is
right if at least half of its faces are the probe's person.
"""

import argparse
from pathlib import Path

import numpy as np

from live_stack import live_stack

ABSENT_SHARE = 0.1


def measure(stack, name, vectors, truth):
    _, firsts, sizes = np.unique(truth, return_index=True, return_counts=True)
    # Where many people appear once, the absent are among those, so that every other person gives a probe.
    candidates = firsts[sizes == 1] if (sizes == 1).mean() > ABSENT_SHARE else firsts
    absent = np.random.default_rng(0).choice(candidates, round(ABSENT_SHARE * len(firsts)), replace=False)
    probes = np.setdiff1d(firsts[sizes > 1], absent)
    strangers = np.flatnonzero(np.isin(truth, truth[absent]))
    kept = np.setdiff1d(np.arange(len(truth)), [*probes, *strangers])
    stack.load(name, vectors[kept], name)
    stack.run(name)
    homes = stack.identities(name)

    def search(row):
        return stack.rest("POST", f"/{name}/search?limit=1", json={"embedding": vectors[row].tolist()})

    first = matched = 0
    for probe in probes:
        for item in search(probe)["items"]:
            right = np.mean(truth[kept][homes == item["id"]] == truth[probe]) >= 0.5
            first, matched = first + right, matched + (right and item["match"])
    mistaken = np.mean([search(row)["match"] for row in strangers])
    shares = f"{first / len(probes):.1%} | {matched / len(probes):.1%}"
    return f"| `{name}` | {len(probes):,} | {shares} | {len(strangers):,} | {mistaken:.1%} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", default=["lfw-arc", "cfp-dlib"])
    arguments = parser.parse_args()
    print("| Set | Probes | Right identity first | And called a match | Absent people's faces | Called a match |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    with live_stack() as stack:
        for name in arguments.sets:
            truth = np.loadtxt(arguments.folder / f"{name}.labels.txt", dtype=np.int64)
            print(measure(stack, name, np.load(arguments.folder / f"{name}.npy"), truth), flush=True)


if __name__ == "__main__":
    main()
