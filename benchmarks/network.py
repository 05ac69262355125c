"""Building the network of people, against the first run of the same collection.

Usage: python benchmarks/network.py [--crowd arc1m] [--folder FOLDER] [--bulk]

A crowd is LFW's real faces among synthetic ones, here in made-up photos of 2.5 faces on average. People form groups of
30, and one face in twenty is in a photo of another group. With --bulk, the first run is that of `import --run` in an
empty home, which is the quickest kind.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from live_stack import live_stack
from scale_data import SETS, Crowd
from whole_stack import say

_GROUP = 30


def photographed(crowd):
    """The crowd as a file in which each face has `media` and `taken_at`."""
    file = crowd.folder / f"{crowd.name}-photos.npz"
    if file.exists():
        return file
    crowd.prepare()
    random, person = np.random.default_rng(0), np.loadtxt(crowd.path("labels.txt"), np.int64)
    sizes, faces = np.bincount(person), len(person)
    group = np.argsort(np.argsort(sizes + random.random(len(sizes)))) // _GROUP
    # A group's people take turns, so that nobody is often twice in one photo.
    turn = np.argsort(np.argsort(person, kind="stable")) - (np.cumsum(sizes) - sizes)[person]
    order = np.lexsort((random.random(faces), turn, group[person]))
    strays = random.choice(faces, faces // 20, replace=False)
    order[strays] = order[np.roll(strays, 1)]
    cuts = np.sort(random.choice(np.arange(1, faces), faces * 2 // 5 - 1, replace=False))
    photo = np.searchsorted(cuts, np.argsort(order), side="right")
    taken = np.datetime64("2020-01-01T00:00:00") + random.integers(10**8, size=len(cuts) + 1)
    media = np.char.add(photo.astype("U8"), ".jpg")
    np.savez(file, embeddings=crowd.vectors(), media=media, taken_at=taken.astype("U19")[photo])
    return file


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--crowd", default="arc1m", choices=[name for name in SETS if name.startswith("arc")])
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "crowd"), help="keeps the crowds")
    parser.add_argument("--bulk", action="store_true")
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    file = photographed(Crowd(arguments.crowd, arguments.folder))
    print("| What | Measured |\n| --- | --- |")
    with live_stack() as stack:
        if arguments.bulk:
            stack.env["FACEGRAPH_BULK_FACES"] = "1"
            seconds, output = stack.timed("import", file, "-c", "crowd", "--run", "--json")
            run = json.loads(output)["run"]
            first = sum(run["timings"].values())
            say("Import and first run", f"{seconds:.0f} s")
        else:
            say("Import", f"{stack.timed('import', file, '-c', 'crowd')[0]:.0f} s")
            first, output = stack.timed("run", "-c", "crowd", "--json")
            run = json.loads(output)
        [[photos]] = stack.cypher("MATCH (m:Media) RETURN count(m)")
        say(f"First run of {run['counts']['faces']:,} faces in {photos:,} photos", f"{first:.0f} s")
        say("Its stages", {stage: round(taken) for stage, taken in run["timings"].items()})
        for what in ("The network", "The same again, with nothing to write"):
            seconds, output = stack.timed("network", "-c", "crowd", "--json")
            say(what, f"{seconds:.0f} s, {seconds / first:.2f} times the run")
            [[stages]] = stack.cypher("MATCH (j:Job {kind: 'network'}) RETURN j.timings ORDER BY j.number DESC LIMIT 1")
            say("Its stages", stages)
        found = json.loads(output)
        if stack.cypher("RETURN COUNT { ()-[:APPEARS_WITH]->() }") != [[found["links"]]]:
            raise SystemExit("The graph does not have the links that the network counts.")
        say("Its size", "{people:,} people, {links:,} links and {communities:,} communities".format(**found))


if __name__ == "__main__":
    main()
