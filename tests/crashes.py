"""The real server, workers and sweeper as processes that can be killed at an exact step of their work.

A step is a query, the end of a transaction, or a sync of a file. Each process counts its steps in each phase, and
springs a trap that the test has left in a file. Batches are made small, so that a small collection has many of them.
"""

import json
import multiprocessing
import os
import re
import signal
import sys
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

import httpx
import psutil

from facegraph.services.access import create_token
from facegraph.services.operations import health
from servers import free_port, wait_until

# A phase goes by the innermost of these functions that is running.
PHASES = {
    "add_faces": "import",
    "settle": "assignment",
    "execute_run": "run",
    "execute_shard": "shard",
    "publish": "publish",
    "finish_switch": "switch",
    "erase_rows": "erasure",
}
PARTS = {
    "api": ["serve"],
    "worker": ["worker", "--queue", "work"],
    "quick": ["worker", "--queue", "quick"],
    "sweeper": ["sweeper"],
}
# Forked from one process that has loaded them, a part starts again in a fraction of the time.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("faiss", "celery.apps.worker", "kombu.transport.redis", "kombu.transport.sqlalchemy", "facegraph.cli"),
        *("facegraph.api", "facegraph.services.runs.execute", "facegraph.services.live", "facegraph_workers.app"),
    ]
)


class Deployment:
    def __init__(self, deps, neo4j, redis=None, **env):
        self.deps, self.home, self.servers = deps, deps.home.path, {"neo4j": neo4j, "redis": redis}
        self.parts, self.processes, port = dict(PARTS), {}, free_port()
        headers = {"Authorization": f"Bearer {create_token(deps, 'admin', actor='test')['token']}"}
        url = f"http://127.0.0.1:{port}/api/v1"
        self.client = httpx.Client(base_url=url, headers=headers, timeout=300, trust_env=False, verify=False)
        given = {"home": self.home, "neo4j_uri": neo4j.uri, "neo4j_password": neo4j.password, "api_port": port}
        given |= {"lease_seconds": 4, "broker_url": redis.url if redis else "", **env}
        self.env = {f"FACEGRAPH_{name.upper()}": str(value) for name, value in given.items()}

    def __enter__(self):
        try:
            self.revive()
            wait_until(self._ready, 300, f"the parts; see the logs in {self.home}")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.client.close()
        for part in self.processes:
            for pid in self.pids(part, with_keeper=True):
                _kill(pid)
            self.processes[part].join()

    def revive(self):
        """Start whatever is not running, as a supervisor would."""
        for server in filter(None, self.servers.values()):
            server.start()
        for part, words in self.parts.items():
            if not (part in self.processes and self.processes[part].is_alive()):
                self.processes[part] = _FORKS.Process(target=_serve, args=(part, words, self.env))
                self.processes[part].start()

    def pids(self, part, with_keeper=False):
        if part in self.servers:
            return [self.servers[part].pid]
        if not self.processes[part].is_alive():
            return []
        process = psutil.Process(self.processes[part].pid)
        return [one.pid for one in (process, *(process.children() if with_keeper else ()))]

    def is_alive(self, part):
        return self.servers[part].process.poll() is None if part in self.servers else self.processes[part].is_alive()

    def set_trap(self, phase, step, pids=None, signal_number=signal.SIGKILL):
        """With no pids, the process that reaches the step is the one to die."""
        trap = {"phase": phase, "step": step, "pids": pids, "signal": signal_number}
        (draft := self.home / "trap.draft").write_text(json.dumps(trap))
        draft.replace(self.home / "trap")

    def doom_parts(self, kinds):
        """The first worker to save a part of each of these kinds of stage dies there."""
        (self.home / "doomed").mkdir(exist_ok=True)
        for kind in kinds:
            (self.home / "doomed" / kind).touch()

    def take_deaths(self):
        """The jobs in which a worker has died of `doom_parts` since the last call."""
        died = list(self.home.glob("died-in.*"))
        for file in died:
            file.unlink()
        return [file.suffix[1:] for file in died]

    def sprung(self):
        """Where the trap was sprung, or None."""
        with suppress(FileNotFoundError, ValueError):
            return json.loads((self.home / "sprung").read_text())["at"]
        return None

    def clear_trap(self):
        for name in ("trap", "sprung", "steps"):
            (self.home / name).unlink(missing_ok=True)

    def steps(self):
        """The phase of each step that was taken since the trap was cleared."""
        (steps := self.home / "steps").touch()
        return steps.read_text().split()

    def log(self, part):
        return (self.home / f"{part}.log").read_text()

    def _ready(self):
        for part, process in self.processes.items():
            assert process.is_alive(), self.log(part)
        state, connections = health(self.deps), psutil.Process(self.processes["api"].pid).net_connections()
        return state["sweeper"] and all(state["workers"].values()) and any(c.status == "LISTEN" for c in connections)


def kind_of(stage):
    """The same for every round of a stage."""
    return re.sub(r"\d", "", stage)


def _kill(pid, number=signal.SIGKILL):
    with suppress(ProcessLookupError):
        os.kill(pid, number)


def _serve(part, words, env):
    from facegraph.cli import main

    for name in [name for name in os.environ if name.startswith("FACEGRAPH_")]:
        del os.environ[name]
    os.environ.update(env)
    home = Path(env["FACEGRAPH_HOME"])
    with (home / f"{part}.log").open("ab") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    _shrink_batches()
    _cut_runs_on_request(home)
    if exact_limit := env.get("FACEGRAPH_EXACT_LIMIT"):  # no setting: it sends a few faces down the path of a million
        import_module("facegraph.neighbours.plan").EXACT_LIMIT = int(exact_limit)
    _count_steps(home)
    main(words)


def _shrink_batches():
    from facegraph.services.erasure import deleting
    from facegraph.services.faces import adding
    from facegraph.services.jobs import claims
    from facegraph.services.membership import writing
    from facegraph.services.runs import edge_writer, planning, score_writer, steps, switching

    for module, name, value in (
        (adding, "CHUNK", 30),
        (deleting, "_FACES_A_BATCH", 3),
        (edge_writer, "_EDGES_A_BATCH", 400),
        (planning, "_A_BATCH", 12),
        (steps, "AT_ONCE", 24),
        (switching, "_A_BATCH", 10),
        (score_writer, "_FACES_A_BATCH", 25),
        (claims, "_REPORT_SECONDS", 3600),  # or a slower machine would take more steps
    ):
        assert hasattr(module, name)
        setattr(module, name, value)
    writing.chunks.__defaults__ = (25,)


def _cut_runs_on_request(home):
    """While the file `parts` is there, a run has parts that are smaller than any setting allows."""
    from facegraph.services.runs import attempt

    usual = attempt.Snapshot
    attempt.Snapshot = lambda *given: usual(*given[:-1], 50 if (home / "parts").exists() else given[-1])


def _count_steps(home):
    from facegraph.store import graph, queries

    def step(what):
        frame = sys._getframe()
        while frame and frame.f_code.co_name not in PHASES:
            frame = frame.f_back
        if not frame:
            return
        phase = PHASES[frame.f_code.co_name]
        if phase == "shard" and what == "before a sync":
            claim = frame.f_locals["claim"]
            with suppress(FileNotFoundError):
                (home / "doomed" / kind_of(claim.params.stage)).rename(home / f"died-in.{claim.id}")
                _kill(os.getpid())
        with (home / "steps").open("a") as steps:
            print(phase, file=steps)
        with suppress(FileNotFoundError):
            trap = json.loads((home / "trap").read_text())
            if trap["phase"] == phase and (home / "steps").read_text().split().count(phase) > trap["step"]:
                (home / "trap").rename(home / "sprung")  # fails for all but the first
                (home / "sprung").write_text(json.dumps({"at": what}))
                for pid in trap["pids"] or [os.getpid()]:
                    _kill(pid, trap["signal"])

    load_query, write, fsync = queries.load_query, graph.Graph.write, os.fsync

    @contextmanager
    def counted_write(self):
        with write(self) as tx:
            # First among the callbacks, so between the commit and the message that follows it.
            tx.after_commit(lambda: step("after a commit"))
            yield tx
            step("before a commit")

    graph.Graph.write = counted_write
    queries.load_query = lambda name: step(f"before {name}") or load_query(name)
    os.fsync = lambda file: step("before a sync") or fsync(file)
    return step
