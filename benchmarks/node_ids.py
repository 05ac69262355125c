"""What it costs a run to find its edges' ends by elementId() and not by the deprecated id(), in time and in memory.

Usage: python benchmarks/node_ids.py

Edges are written by Neo4j's internal node ids, and so are a backup's relationships, so a run or a restore holds an id
for every face. `id()` is deprecated, but takes 8 bytes where `elementId()` takes 45, which is 370 MB more for ten
million faces. The bulk importer gives nodes the ids that it is told. No other query uses `id()`.
"""

from statistics import median
from time import perf_counter

import numpy as np

from facegraph.store.queries import load_query
from live_stack import live_stack

FACES, K, FACES_A_BATCH, ROUNDS = 20_000, 10, 2500, 5


def seconds_for(stack, function, targets):
    nodes = [node for [node] in stack.cypher(f"MATCH (f:Probe) RETURN {function}(f)")]
    items = [
        [node, 0, [nodes[other] for other in others], [0.5] * K, list(range(1, K + 1)), [True] * K]
        for node, others in zip(nodes, targets, strict=True)
    ]
    query, started = load_query("runs/create_edges").replace(" id(", f" {function}("), perf_counter()
    for start in range(0, FACES, FACES_A_BATCH):
        stack.cypher(query, faces=items[start : start + FACES_A_BATCH])
    return perf_counter() - started


def main():
    targets = np.random.default_rng(0).integers(0, FACES, (FACES, K)).tolist()
    seconds = {"id": [], "elementId": []}
    with live_stack() as stack:
        for _ in range(ROUNDS + 1):
            for function, times in seconds.items():
                stack.cypher("MATCH (f:Probe) REMOVE f:Probe")
                stack.cypher("UNWIND range(1, $faces) AS n CREATE (:Probe)", faces=FACES)
                times.append(seconds_for(stack, function, targets))
        [[element_id]] = stack.cypher("MATCH (f:Probe) RETURN max(elementId(f))")
    old, new = (median(times[1:]) for times in seconds.values())  # the first round warms the server
    print(f"{FACES * K:,} edges: id() {old:.2f} s, elementId() {new:.2f} s, a ratio of {new / old:.2f}")
    print(f"An array of ids takes, for each face: id() 8 bytes, elementId() {np.array(element_id, 'S').nbytes} bytes")


if __name__ == "__main__":
    main()
