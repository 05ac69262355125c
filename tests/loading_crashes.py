"""The command line as a program that springs the trap of `crashes` inside a bulk load.

Besides queries, commits and syncs, a step is a rename, the removal of a folder, a table, or a look at a Java process.
The first argument names the victims.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import crashes
from facegraph.cli import main
from facegraph.home import Home
from facegraph.services.faces import adding
from facegraph.services.loading import graph_tables
from facegraph.settings import load_settings
from facegraph.stack import ports, processes, staging
from facegraph.store.tables import Tables

# A phase goes by the innermost of these functions that is running.
PHASES = {
    "first_load": "clustering",
    "add_nodes": "tables",
    "add_relationships": "tables",
    "_import": "importer",
    "new_store": "indexes",
    "_close": "closing",
    "copy_graph": "copying",
    "record_loaded": "recording",
    "record_first_run": "recording",
    "commit": "switch",
    "_move_in": "switch",
}
VICTIMS = ("command", "java", "all")


def _kill(victims, home, kill):
    """With `all`, nothing is left that could tidy up, as after a power cut."""
    for process, part in processes.find(home).items():
        if victims == "all" or (victims == "java" and part in (staging.NEW, staging.CLOSED)):
            kill(process.pid)
    if victims != "java":
        kill(os.getpid())


def _shrink_batches():
    """So that a small collection has many of them."""
    for module, name, value in (
        (adding, "CHUNK", 40),
        (graph_tables, "_FACES_A_CHANGE", 25),
        (graph_tables, "_BATCHES_A_TABLE", 2),
        (graph_tables, "_ROWS_A_TABLE", 7),
    ):
        assert hasattr(module, name)
        setattr(module, name, value)


def _watch(step):
    def before(owner, name):
        original = getattr(owner, name)

        def watched(first, *rest, **named):
            if getattr(first, "name", "") != "trap":  # which the step itself renames
                step(f"before {name}")
            return original(first, *rest, **named)

        setattr(owner, name, watched)

    for owner, name in (Path, "rename"), (shutil, "rmtree"), (Tables, "_write"):
        before(owner, name)
    wait, listener = subprocess.Popen.wait, ports.start_listener

    def looking(process):
        for _ in range(4):
            time.sleep(0.4)
            step("while Java runs")
        return process

    def waiting(process, timeout=None):
        return wait(looking(process) if sys._getframe(1).f_code.co_name == "_import" else process, timeout)

    subprocess.Popen.wait = waiting
    ports.start_listener = lambda home, name, start, *rest, **named: listener(
        home, name, lambda port: looking(start(port)), *rest, **named
    )


if __name__ == "__main__":
    home, kill = Home(load_settings()), crashes._kill
    crashes.PHASES = PHASES
    crashes._kill = lambda *_: _kill(sys.argv[1], home, kill)
    _shrink_batches()
    _watch(crashes._count_steps(home.path))
    main(sys.argv[2:])
