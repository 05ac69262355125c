"""What the platform costs on top of the clustering, through a real stack.

Usage: python benchmarks/whole_stack.py [overhead] [latency] [growth] [backup] [--crowd arc1m] [--folder FOLDER]

overhead  LFW's import and run, against `facegraph cluster` and a bare driver loop.
latency   Requests to a crowd of synthetic faces around LFW, against the same requests to LFW alone.
growth    The size of the store after 100 runs with 0.1% new faces each.
backup    Backing up, checking and restoring a crowd, against its import and first run.

The figures of `overhead` are medians of three rounds, after one that warms both sides. The loop sends batches of
10,000, matches faces by key, and has only the two indexes that it needs. facegraph's writing time counts the whole of
`import`.

A latency is the 95th percentile of 100 requests, one at a time. The server has been running for longer by the time of
the crowd. The export after a restore is the same, byte for byte.
"""

import argparse
import json
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np

from bare_loop import bare_loop
from live_stack import live_stack
from scale_data import SETS, Crowd

_REQUESTS = 100
_WRITING = ("publish", "write scores", "write edges")


def say(what, value):
    print(f"| {what} | {value} |", flush=True)


def first_run(stack, name, vectors):
    """The seconds of the import and of the run, and the run."""
    importing = stack.load(name, vectors, "faces")
    running, output = stack.timed("run", "-c", name, "--json")
    return importing, running, json.loads(output)


def overhead(stack, arguments):
    lfw = Crowd("arc13k", arguments.folder)
    rounds = []
    for number in range(4):
        importing, running, run = first_run(stack, f"lfw{number}", lfw.vectors())
        offline, _ = stack.timed("cluster", lfw.path("npy"), "-o", stack.home.parent / "out.csv")
        writing = importing + sum(run["timings"].get(stage, 0) for stage in _WRITING)
        rounds.append([importing + running, offline, bare_loop(stack, f"lfw{number}"), writing])
    # The first round compiles the kernels and warms Neo4j, for both sides.
    ours, offline, bare, writing = np.median(rounds[1:], axis=0)
    say("LFW: import and run", f"{ours:.1f} s")
    say("LFW: cluster, and the bare loop", f"{offline:.1f} s + {bare:.1f} s")
    say("Ratio", f"{ours / (offline + bare):.2f}")
    say("Rate of graph writes against the bare loop, with the whole of `import` counted", f"{bare / writing:.0%}")


def latencies(stack, name, probes):
    """The 95th percentile of each kind of request, in milliseconds."""
    rng = np.random.default_rng(0)
    query = "MATCH (i:Identity {collection: $name}) WHERE 2 <= i.size <= 20 RETURN i.id LIMIT 20000"
    identities = rng.choice([id_ for [id_] in stack.cypher(query, name=name)], _REQUESTS + 20)
    cursors = [None]
    while cursor := stack.rest("GET", f"/{name}/identities", params=_page(1000, cursors[-1]))["next_cursor"]:
        cursors.append(cursor)
    requests = {
        "an identity's faces": lambda n: stack.rest("GET", f"/{name}/identities/{identities[n]}/faces"),
        "any page of identities": lambda n: stack.rest(
            "GET", f"/{name}/identities", params=_page(100, cursors[rng.integers(len(cursors))])
        ),
        "search": lambda n: stack.rest("POST", f"/{name}/search", json={"embedding": probes[n].tolist()}),
        "a live face": lambda n: stack.rest(
            "POST", f"/{name}/faces?wait=60", json={"faces": [{"id": f"live{n}", "embedding": probes[n].tolist()}]}
        ),
    }
    found = {}
    for what, request in requests.items():
        seconds = []
        for number in range(len(identities)):
            started = perf_counter()
            request(number)
            seconds.append(perf_counter() - started)
        found[what] = 1000 * np.quantile(seconds[-_REQUESTS:], 0.95)
    return found


def _page(limit, cursor):
    return {"limit": limit} | ({"cursor": cursor} if cursor else {})


def latency(stack, arguments):
    crowd = Crowd(arguments.crowd, arguments.folder)
    crowd.prepare()
    lfw, vectors = Crowd("arc13k", arguments.folder).vectors(), crowd.vectors()
    rng = np.random.default_rng(0)
    probes = rng.choice(lfw, _REQUESTS + 20) + rng.normal(0, 0.02, (_REQUESTS + 20, lfw.shape[1]))
    first_run(stack, "small", lfw)
    small = latencies(stack, "small", probes)
    first_run(stack, "large", vectors)
    for what, milliseconds in latencies(stack, "large", probes).items():
        say(f"p95 of {what}", f"{small[what]:.0f} ms to {milliseconds:.0f} ms, {milliseconds / small[what]:.1f} times")


def growth(stack, arguments):
    vectors = np.random.default_rng(0).permutation(Crowd("dlib13k", arguments.folder).vectors())
    cut = len(vectors) * 10 // 11
    first_run(stack, "growing", vectors[:cut])
    first = stack.sizes()
    for rows in np.array_split(np.arange(cut, len(vectors)), 100):
        faces = [{"id": f"later:{row}", "embedding": vectors[row].tolist()} for row in rows]
        stack.rest("POST", "/growing/faces", json={"faces": faces})
        stack.run("growing")
    for what, old, new in zip(("graph", "vault"), first, stack.sizes(), strict=True):
        say(f"The {what} after 100 more runs", f"{old / 2**20:.1f} to {new / 2**20:.1f} MiB, {new / old:.2f} times")


def backup(stack, arguments):
    crowd = Crowd(arguments.crowd, arguments.folder)
    crowd.prepare()
    building = sum(first_run(stack, "kept", crowd.vectors())[:2])
    file, before, after = (stack.home.parent / name for name in ("backup.zip", "before.csv", "after.csv"))
    stack.command("export", "-c", "kept", "-o", before)
    seconds = {"Backup": stack.timed("backup", file)[0], "Check": stack.timed("check")[0]}
    stack.command("down")
    seconds["Restore"] = stack.timed("restore", file, "--ledger", stack.home / "ledger", "--replace")[0]
    stack.start()
    stack.command("export", "-c", "kept", "-o", after)
    say("Import and first run", f"{building:.0f} s")
    for what, taken in seconds.items():
        say(what, f"{taken:.0f} s, {taken / building:.2f} times that")
    say("Bytes a face in the backup", f"{file.stat().st_size / len(crowd.vectors()):,.0f}")
    say("The export is the same afterwards", before.read_bytes() == after.read_bytes())


def main():
    parts = {"overhead": overhead, "latency": latency, "growth": growth, "backup": backup}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=[*parts, []])
    parser.add_argument("--crowd", default="arc1m", choices=[name for name in SETS if name.startswith("arc")])
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "crowd"), help="keeps the crowds")
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    print("| What | Measured |\n| --- | --- |")
    for part in arguments.parts or parts:
        with live_stack() as stack:
            parts[part](stack, arguments)


if __name__ == "__main__":
    main()
