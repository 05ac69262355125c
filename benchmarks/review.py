"""How far true answers to the review queue raise F, against as many answers about random SIMILAR_TO edges.

Usage: python benchmarks/review.py FOLDER [SET:METHOD ...]      FOLDER holds SET.npy and SET.labels.txt

F is the mean of pairwise F and BCubed F. Each trial has a fresh collection, and every answer is a real decision.

It answers 200 questions. A random edge can lower F, since a true "same" about one misplaced face merges two people.
"""

import argparse
from pathlib import Path

import numpy as np

import facegraph
from live_stack import live_stack

EDGES = """MATCH (f:Face {collection: $name})-[:SIMILAR_TO]->(g) WHERE f._row >= 0
    RETURN f.id, g.id ORDER BY f._row, g._row"""


def from_queue(stack, name, count):
    for _ in range(count):
        for question in stack.rest("GET", f"/{name}/review?limit=1")["items"]:
            yield question["yes"], question["no"]


def from_edges(stack, name, count, seed):
    edges = stack.cypher(EDGES, name=name)
    for at in np.random.default_rng(seed).choice(len(edges), count, replace=False):
        yield {"kind": "same", "faces": edges[at]}, {"kind": "different", "faces": edges[at]}


def trial(stack, name, vectors, truth, method, ask, *arguments):
    """F before the answers, and what they add to it."""

    def score():
        scores = facegraph.evaluate(stack.identities(name), truth)
        return (scores["pairwise_f"] + scores["bcubed_f"]) / 2

    stack.load(name, vectors, "face")
    stack.run(name, method=method)
    before = score()
    for yes, no in ask(stack, name, *arguments):
        first, second = (truth[int(face.removeprefix("face:"))] for face in yes["faces"])
        stack.rest("POST", f"/{name}/decisions", json=yes if first == second else no)
    return before, score() - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=["cfp-dlib:auto"])
    parser.add_argument("--answers", type=int, default=200)
    parser.add_argument("--draws", type=int, default=3, help="how many sets of random edges to try")
    arguments = parser.parse_args()
    print("| Set | Method | F before | Gain from the queue | Gain from each draw of random edges | Queue ÷ best draw |")
    print("| --- | --- | ---: | ---: | --- | ---: |")
    with live_stack() as stack:
        for case in arguments.cases:
            name, method = case.split(":")
            truth = np.loadtxt(arguments.folder / f"{name}.labels.txt", dtype=np.int64)
            given = np.load(arguments.folder / f"{name}.npy"), truth, method
            before, gain = trial(stack, case, *given, from_queue, arguments.answers)
            draws = [
                trial(stack, f"{case}:{seed}", *given, from_edges, arguments.answers, seed)[1]
                for seed in range(arguments.draws)
            ]
            shown = ", ".join(f"{draw:+.4f}" for draw in draws)
            ratio = f"{gain / max(draws):.1f}" if max(draws) > 0 else "no draw gained"
            print(f"| `{name}` | `{method}` | {before:.3f} | {gain:+.4f} | {shown} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
