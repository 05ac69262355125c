"""What encryption adds to a backup and a restore, and what many collections add to a start.

Usage: python benchmarks/operating.py [encryption] [start] [--faces 50000] [--collections 1000] [--rounds 3]

The sides take turns, and the medians are compared. The faces are LFW's among synthetic ones.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from time import perf_counter

import numpy as np
import pyrage

from facegraph.ingest.faces import Faces
from facegraph.services.core import open_deps
from facegraph.services.erasure import erase_face
from facegraph.services.faces import add_faces
from facegraph.settings import Settings
from live_stack import LiveStack, live_stack
from parts import crowd


def measured(stack, *words):
    """The seconds that a command takes, and the most MiB that it or a child of it holds."""
    started = perf_counter()
    line = [sys.executable, "-m", "facegraph", *map(str, words)]
    process = subprocess.Popen(line, env=stack.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"facegraph {words[0]} failed.")
    return perf_counter() - started, usage.ru_maxrss / 1024


def encryption(given):
    key, found = pyrage.x25519.Identity.generate(), {}
    with live_stack() as stack:
        folder = stack.home.parent
        (folder / "key").write_text(str(key))
        stack.command("import", crowd(folder, "lfw-arc", given.faces).with_suffix(".npy"), "-c", "crowd", "--run")
        stack.command("backup", folder / "warming.zip")
        sides = {"plain": ((), ()), "encrypted": (("--recipient", key.to_public()), ("--identity", folder / "key"))}
        for turn in range(given.rounds):
            for side, (sealing, _) in sides.items():
                found.setdefault(("backup", side), []).append(
                    measured(stack, "backup", folder / f"{side}{turn}", *sealing)
                )
        stack.command("down")
        for turn in range(given.rounds):
            for side, (_, opening) in sides.items():
                words = "restore", folder / f"{side}{turn}", *opening, "--ledger", stack.home / "ledger"
                with tempfile.TemporaryDirectory() as new:
                    found.setdefault(("verify", side), []).append(measured(stack, *words, "--dry-run"))
                    found.setdefault(("restore", side), []).append(measured(LiveStack(Path(new, "home")), *words))
        print(f"The backup has {(folder / 'plain0').stat().st_size >> 20:,} MiB.")
    for what in ("backup", "verify", "restore"):
        (plain, held), (sealed, more) = (np.median(found[what, side], axis=0) for side in sides)
        print(f"{what}: {plain:.1f} s, {held:.0f} MiB. Encrypted {sealed:.1f} s, {more:.0f} MiB: {sealed / plain:.2f}")


def start(given):
    """Each collection has had an erasure, so that the start has a ledger to replay."""
    vectors, seconds = np.random.default_rng(0).normal(size=(10, 128)), {}
    with live_stack() as one, live_stack() as many:
        for stack, count in (one, 1), (many, given.collections):
            with closing(open_deps(Settings(home=stack.home))) as deps:
                for name in map(str, range(count)):
                    add_faces(deps, name, Faces(list("abcdefghij"), vectors), actor="benchmark")
                    erase_face(deps, name, "a", actor="benchmark")
            stack.command("down")
        for _ in range(given.rounds):
            for stack in one, many:
                seconds.setdefault(stack, []).append(stack.timed("up")[0])
                stack.command("down")
    few, lots = np.median(seconds[one]), np.median(seconds[many])
    print(f"up: {few:.1f} s with one collection, and {lots:.1f} s with {given.collections:,}: {lots / few:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("which", nargs="*", help="both, if none is named")
    parser.add_argument("--faces", type=int, default=50_000, help="synthetic ones")
    parser.add_argument("--collections", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.which or ("encryption", "start"):
        {"encryption": encryption, "start": start}[name](arguments)
