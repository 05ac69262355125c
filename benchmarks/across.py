"""Search and links across collections, over REST.

Usage: python benchmarks/across.py [links] [speed] [--set lfw-arc] [--seeds 3]

links  Deals a set's faces into five collections at random, after holding out a tenth of the people and one face of each
       other person who has several. It judges the suggested links, and searches all five for the faces held out.
speed  100 collections of 2,000 faces against one of the same 200,000, and 100 probes against one. These faces
       are LFW's among synthetic ones.

An identity is judged by the person whom most of its faces show.
"""

import argparse
import tempfile
from collections import Counter
from contextlib import closing
from itertools import combinations
from pathlib import Path
from time import perf_counter, sleep

import numpy as np

from facegraph.ingest.faces import Faces
from facegraph.services.core import open_deps, put_collection
from facegraph.services.faces import add_faces
from facegraph.settings import Settings
from live_stack import live_stack
from parts import crowd
from scale_data import SHARED


def rest(stack, method, route, **options):
    return stack.rest(method, f"{stack.status['api_url']}/api/v1{route}", **options)


def everything(stack, route, **query):
    cursor = ""
    while cursor is not None:
        page = rest(stack, "GET", route, params=query | {"limit": 1000, "cursor": cursor})
        yield from page["items"]
        cursor = page["next_cursor"]


def judge_links(stack, vectors, truth, seed):
    random, people, model = np.random.default_rng(seed), np.unique(truth), f"seed{seed}"
    absent = np.isin(truth, random.choice(people, len(people) // 10, replace=False))
    first = np.isin(np.arange(len(truth)), np.unique(truth, return_index=True)[1])
    held = first & ~absent & (np.bincount(truth)[truth] > 1)
    part, who, faces = np.where(absent | held, -1, random.integers(0, 5, len(truth))), {}, {}
    for number in range(5):
        name, own = f"{model}-{number}", truth[part == number]
        stack.command("configure", "-c", name, "--model", model)
        stack.load(name, vectors[part == number], name)
        stack.run(name)
        homes, faces[name] = stack.identities(name), Counter(own.tolist())
        who |= {home: Counter(own[homes == home].tolist()).most_common(1)[0][0] for home in set(homes.tolist())}
    for name in faces:
        stack.command("configure", "-c", name, "--suggest-links")
    while sum(job["status"] == "succeeded" for job in everything(stack, "/jobs", kind="links")) < 5 * (seed + 1):
        sleep(1)

    sides = [(link["first"], link["second"]) for link in everything(stack, "/links")]
    sides = [(a, b) for a, b in sides if a["collection"] in faces]
    true = [
        (a["collection"], b["collection"], who[a["identity"]])
        for a, b in sides
        if who[a["identity"]] == who[b["identity"]]
    ]
    due = {(a, b, one) for a, b in combinations(faces, 2) for one in faces[a] if min(faces[a][one], faces[b][one]) >= 3}

    def matched(probes):
        found = []
        for start in range(0, len(probes), 100):
            body = {"probes": [{"embedding": one} for one in probes[start : start + 100].astype(float).tolist()]}
            found += rest(stack, "POST", "/search/batch", params={"model": model, "limit": 1}, json=body)["results"]
        return [result["items"][0]["id"] if result["match"] else None for result in found]

    known = [who.get(home) == person for home, person in zip(matched(vectors[held]), truth[held], strict=True)]
    strangers = [home is not None for home in matched(vectors[absent])]
    return (
        (len(due.intersection(true)), len(due)),
        (len(true), len(sides)),
        (sum(strangers), len(strangers)),
        (sum(known), len(known)),
    )


def links(arguments):
    vectors = np.load(SHARED / "faces" / f"{arguments.set}.npy")
    truth = np.loadtxt(SHARED / "faces" / f"{arguments.set}.labels.txt", np.int64)
    with live_stack() as stack:
        rounds = np.array([judge_links(stack, vectors, truth, seed) for seed in range(arguments.seeds)])
    titles = (
        "Pairs of three faces or more each, suggested",
        "Suggestions, true",
        "Strangers, matched",
        "Others, matched rightly",
    )
    for title, counts in zip(titles, rounds.transpose(1, 0, 2), strict=True):
        each = ", ".join(f"{part / whole:.2%}" for part, whole in counts)
        print(f"{title}: {counts[:, 0].sum() / counts[:, 1].sum():.2%} of {counts[:, 1].sum():,} ({each})")


def speed(_):
    with tempfile.TemporaryDirectory() as folder:
        vectors = np.load(crowd(Path(folder), "lfw-arc", 200_000).with_suffix(".npy"))
    vectors = np.random.default_rng(0).permutation(vectors)
    probes = [{"embedding": vector} for vector in vectors[200_000:200_100].astype(float).tolist()]
    with live_stack() as stack:
        stack.command("configure", "-c", "whole", "--model", "one", "--stored-k", "1")
        stack.load("whole", vectors[:200_000], "whole")
        stack.run("whole")
        with closing(open_deps(Settings(home=stack.home))) as deps:  # a command for each would take minutes to start
            for number, part in enumerate(np.split(vectors[:200_000], 100)):
                put_collection(deps, f"part{number}", {"model": "many", "stored_k": 1}, actor="benchmark")
                add_faces(deps, f"part{number}", Faces([str(row) for row in range(2000)], part), actor="benchmark")
                stack.run(f"part{number}")

        def seconds(route, model, body):
            started = perf_counter()
            rest(stack, "POST", route, params={"model": model}, json=body)
            return perf_counter() - started

        times = {}
        for turn in range(110):  # the first ten warm both sides
            for model in "one", "many":
                times.setdefault(("/search", model), []).append(seconds("/search", model, probes[turn % 100]))
                if not turn % 10:
                    times.setdefault(("batch", model), []).append(seconds("/search/batch", model, {"probes": probes}))
    median = {key: np.median(found[len(found) // 11 :]) for key, found in times.items()}
    one, many = median["/search", "one"], median["/search", "many"]
    print(f"One probe: {1000 * one:.0f} ms in one collection, {1000 * many:.0f} ms in 100. Ratio {many / one:.2f}")
    for model in "one", "many":
        batch = median["batch", model]
        print(f"100 probes, {model}: {1000 * batch:.0f} ms, {batch / median['/search', model]:.1f} times one probe")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("which", nargs="*", help="both, if none is named")
    parser.add_argument("--set", default="lfw-arc")
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    for name in given.which or ("links", "speed"):
        {"links": links, "speed": speed}[name](given)
