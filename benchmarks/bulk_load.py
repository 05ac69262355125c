"""Neo4j's bulk importer: the first load of an empty home, and a restore.

Usage: python benchmarks/bulk_load.py [--crowd arc1m] [--folder FOLDER] [--stored-k 10] [--no-restore] [--bolt]

The first load is `facegraph import --run`, from a file to an indexed graph that the stack serves again, against
`facegraph cluster` on the same file. The restore is of that home's backup, into a new home. With --bolt, it is then
repeated without the importer. A crowd is LFW's real faces among synthetic ones.

The importer also reads Parquet, but needs five more jars for it, drops empty strings, and takes 16 s where CSV takes 12
s, on 233,333 synthetic nodes and 2.2 million relationships.
"""

import argparse
import json
import tempfile
from pathlib import Path

from live_stack import LiveStack, live_stack
from scale_data import SETS, Crowd
from whole_stack import say

_COUNTS = "RETURN COUNT { (:Face) }, COUNT { (:Identity) }, COUNT { ()-->() }"


def first_load(stack, crowd, stored_k):
    out = stack.home.parent / "labels.csv"
    stack.command("cluster", Crowd("arc100k", crowd.folder).path("npy"), "-o", out)  # compiles the kernels for both
    offline, _ = stack.timed("cluster", crowd.path("npy"), "-o", out)
    seconds, output = stack.timed("import", crowd.path("npy"), "-c", "crowd", "--run", "--stored-k", stored_k, "--json")
    done = json.loads(output)
    [[states]] = stack.cypher("SHOW INDEXES YIELD state RETURN collect(DISTINCT state)")
    if not done["bulk"] or states != ["ONLINE"]:
        raise SystemExit(f"The importer was not used, or the indexes are {states}.")
    say("`facegraph cluster`", f"{offline:.0f} s")
    say(f"First load of {done['added']:,} faces", f"{seconds:.0f} s, {seconds / offline:.2f} times that")
    say("Its stages", {stage: round(taken) for stage, taken in done["run"]["timings"].items()})
    say("`facegraph check`, which passed", f"{stack.timed('check')[0]:.0f} s")


def restore(source, backup, counts, *, bulk):
    with tempfile.TemporaryDirectory() as folder:
        stack = LiveStack(Path(folder, "home"))
        stack.env["FACEGRAPH_BULK_FACES"] = "1" if bulk else str(2**62)
        try:
            seconds, _ = stack.timed("restore", backup, "--ledger", source.home / "ledger")
            stack.start()
            if stack.cypher(_COUNTS) != counts:
                raise SystemExit("The restored graph differs.")
        finally:
            stack.command("down")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--crowd", default="arc1m", choices=[name for name, (_, added) in SETS.items() if added])
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "crowd"), help="keeps the crowds")
    parser.add_argument("--stored-k", type=int, default=10)
    parser.add_argument("--no-restore", action="store_true")
    parser.add_argument("--bolt", action="store_true", help="also restore over Bolt, which takes long")
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    for name in ("arc100k", arguments.crowd):
        (crowd := Crowd(name, arguments.folder)).prepare()
    print("| What | Measured |\n| --- | --- |")
    with live_stack() as stack:
        first_load(stack, crowd, arguments.stored_k)
        if arguments.no_restore:
            return
        taking, _ = stack.timed("backup", backup := stack.home.parent / "backup.zip")
        counts = stack.cypher(_COUNTS)
        stack.command("down")
        say("Backup", f"{taking:.0f} s")
        say("Restore", f"{(quick := restore(stack, backup, counts, bulk=True)):.0f} s")
        if arguments.bolt:
            slow = restore(stack, backup, counts, bulk=False)
            say("Restore over Bolt", f"{slow:.0f} s, {slow / quick:.1f} times that")


if __name__ == "__main__":
    main()
