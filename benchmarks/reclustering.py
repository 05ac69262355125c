"""Runs in a home that is in use: when the answer is readable, what a later run costs, and what a reader meets.

Usage: python benchmarks/reclustering.py [first] [later] [drift] [reader] [--crowd arc1m] [--folder FOLDER]

first   Import and first run beside another collection, against `facegraph cluster` on the same file.
later   Runs after 100 and after 1% new faces, against that first run.
drift   Twenty runs after a few new faces each, and then the pairwise F of their answer against a --full run's.
reader  A client polls through a first run, a change of method and a rollback, and every answer is checked.

A crowd is LFW's real faces among synthetic ones.

The stack has default settings, the method is `auto`, and each face has 512 values and 10 stored edges.

`reader` is measured with `--crowd arc100k`, of 113,233 faces. One client asks in turn for a page of identities, a face,
its identity and that identity's faces. The change of method moves 79,914 faces by a switch, and the rollback moves them
back. The idle p95 is of 20 s.
"""

import argparse
import json
import random
import tempfile
import threading
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path
from time import perf_counter, sleep

import numpy as np
import psutil
from sklearn.metrics.cluster import pair_confusion_matrix

from live_stack import live_stack
from scale_data import SETS, Crowd
from whole_stack import first_run, say

_PAGE = 100
_PAUSE_SECONDS = 0.05
_IDLE_SECONDS = 20


class Peak(threading.Thread):
    """The most memory of its own that the process had resident, so mapped files aside."""

    def __init__(self, pid):
        super().__init__(daemon=True)
        self.process, self.bytes, self.done = psutil.Process(pid), 0, threading.Event()
        self.start()

    def run(self):
        while not self.done.wait(0.1):
            memory = self.process.memory_info()
            self.bytes = max(self.bytes, memory.rss - memory.shared)


def stages(run):
    return {stage: round(seconds, 1) for stage, seconds in run["timings"].items() if seconds >= 0.1}


def timed_run(stack, name, *words):
    seconds, output = stack.timed(*words, "-c", name, "--json")
    return seconds, json.loads(output)


def edge_seconds(run):
    return (datetime.fromisoformat(run["finished_at"]) - datetime.fromisoformat(run["published_at"])).total_seconds()


def pairwise_f(first, second):
    (_, only_second), (only_first, both) = pair_confusion_matrix(first, second)
    return 2 * both / (2 * both + only_first + only_second)


def costs(stack, crowd, parts):
    vectors = crowd.vectors()
    held_back = len(vectors) // 101 if "later" in parts else 0
    cut = len(vectors) - held_back - 100 * bool(held_back)
    np.save(file := stack.home.parent / "crowd.npy", vectors[:cut])
    offline, _ = stack.timed("cluster", file, "-o", stack.home.parent / "out.csv")
    peak = Peak(stack.status["pids"]["worker"])
    importing, _ = stack.timed("import", file, "-c", "crowd")
    running, run = timed_run(stack, "crowd", "run")
    file.unlink()
    whole = importing + running
    readable = whole - edge_seconds(run)
    say(f"`facegraph cluster`, {cut:,} faces", f"{offline:.0f} s")
    say("Import, and first run", f"{importing:.0f} s + {running:.0f} s: {stages(run)}")
    say("Identities readable", f"{readable:.0f} s, {readable / offline:.2f} times `cluster`")
    say("Edges written", f"{whole:.0f} s, {whole / offline:.2f} times `cluster`")
    peak.done.set()
    say("The worker's own memory at its peak", f"{peak.bytes / 2**30:.1f} GiB")
    for stem, more in (("few", vectors[cut : cut + 100]), ("more", vectors[cut + 100 :])) if held_back else ():
        stack.load("crowd", more, stem)
        again, run = timed_run(stack, "crowd", "run")
        say(f"Run after {len(more):,} new faces", f"{again:.1f} s, {again / running:.1%} of the first: {stages(run)}")
    if held_back:
        against_full(stack, "crowd")
    labels = np.unique(stack.identities("crowd"), return_inverse=True)[1]
    say("Pairwise F of all, and of the real faces", "{f:.4f}, {real_f:.4f}".format(**crowd.scores(labels)))
    graph, vault = np.divide(stack.sizes(), len(vectors) + 13_233)
    say("Bytes a face, in the graph and in the vault", f"{graph:,.0f}, {vault:,.0f}")


def against_full(stack, name):
    before = stack.identities(name)
    seconds, run = timed_run(stack, name, "run", "--full")
    say("`--full` run", f"{seconds:.0f} s: {stages(run)}")
    say("Pairwise F against it", f"{pairwise_f(before, stack.identities(name)):.5f}")


def drift(stack, crowd):
    vectors = crowd.vectors()
    cut = len(vectors) * 100 // 120
    first_run(stack, "drifting", vectors[:cut])
    kinds = Counter()
    for number, more in enumerate(np.array_split(vectors[cut:], 20)):
        stack.load("drifting", more, f"more{number}")
        kinds[stack.run("drifting")["incremental"]] += 1
    say("Of 20 runs after 1% new faces each, incremental", kinds[True])
    against_full(stack, "drifting")


class Reader(threading.Thread):
    """Asks in turn for a page of identities, an identity, its faces, and a face. It keeps every answer."""

    def __init__(self, stack, name, faces):
        super().__init__(daemon=True)
        self.stack, self.name, self.faces, self.done = stack, name, faces, threading.Event()
        self.seconds, self.statuses, self.answers = [], Counter(), []
        self.start()

    def get(self, path, **params):
        sleep(_PAUSE_SECONDS)
        started = perf_counter()
        response = self.stack.api.get(f"/{self.name}/{path}", params=params)
        self.seconds.append(perf_counter() - started)
        self.statuses[response.status_code] += 1
        return response.json() if response.status_code == 200 else None

    def run(self):
        chance = random.Random(0)
        while not self.done.is_set():
            page = self.get("identities", limit=_PAGE, sort=chance.choice(["-quality", "-size"]))
            self.answers += [("size", one["id"], one["size"]) for one in page["items"]] if page else []
            if not (face := self.get(f"faces/{chance.choice(self.faces)}")):
                continue
            self.answers.append(("home", face["id"], id_ := face["identity_id"]))
            if id_ and (one := self.get(f"identities/{id_}")):
                self.answers.append(("size", id_, one["size"]))
            if id_ and (members := self.get(f"identities/{id_}/faces", limit=_PAGE)):
                self.answers.append(("faces", id_, [member["id"] for member in members["items"]]))

    def stop(self):
        if not self.is_alive():
            raise SystemExit("The reader crashed.")
        self.done.set()
        self.join()
        return self


def true_answers(faces, identities):
    members = defaultdict(list)
    for face, id_ in sorted(zip(faces, identities, strict=True)):
        members[id_].append(face)
    homes = dict(zip(faces, identities, strict=True))
    return {
        "home": homes.get,
        "size": lambda id_: len(members.get(id_, ())),
        "faces": lambda id_: members.get(id_, [])[:_PAGE],
    }


def reader(stack, crowd):
    stack.load("read", crowd.vectors(), "faces")
    query = "MATCH (f:Face {collection: 'read'}) WHERE f._row >= 0 WITH f ORDER BY f._row RETURN collect(f.id)"
    [[faces]] = stack.cypher(query)
    before, first, found = true_answers(faces, [None] * len(faces)), None, {}
    steps = {
        "A first run": lambda: ("run",),
        "A change of method": lambda: ("run", "--method", "components", "--threshold", 0.85 * crowd.threshold),
        "A rollback": lambda: ("rollback", first["id"]),
    }
    for what, words in steps.items():
        polling = Reader(stack, "read", faces)
        seconds, run = timed_run(stack, "read", *words())
        polling.stop()
        first, after = first or run, true_answers(faces, stack.identities("read").tolist())
        broken = sum(got not in (before[kind](key), after[kind](key)) for kind, key, got in polling.answers)
        say(what, f"{seconds:.0f} s, {run['counts']['moved']:,} faces moved: {stages(run)}")
        say("Its reads", f"{dict(polling.statuses)}; {broken} broken of {len(polling.answers):,} answers")
        before, found[what] = after, polling.seconds
    idle = Reader(stack, "read", faces)
    sleep(_IDLE_SECONDS)
    usual = np.quantile(idle.stop().seconds, 0.95)
    say("Idle p95", f"{1000 * usual:.0f} ms")
    for what, seconds in found.items():
        say(
            f"{what}: p95 and slowest, against that",
            f"{np.quantile(seconds, 0.95) / usual:.1f}, {max(seconds) / usual:.1f}",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=["first", "later", "drift", "reader", []])
    parser.add_argument("--crowd", default="arc1m", choices=[name for name, (_, added) in SETS.items() if added])
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "crowd"), help="keeps the crowds")
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    parts = set(arguments.parts or ["first", "later", "drift", "reader"])
    (crowd := Crowd(arguments.crowd, arguments.folder)).prepare()
    print("| What | Measured |\n| --- | --- |")
    measures = {("first", "later"): lambda *given: costs(*given, parts), ("drift",): drift, ("reader",): reader}
    for measure in (measure for names, measure in measures.items() if parts.intersection(names)):
        with live_stack() as stack:
            first_run(stack, "other", Crowd("arc13k", arguments.folder).vectors())  # the home is in use, and warm
            measure(stack, crowd)


if __name__ == "__main__":
    main()
