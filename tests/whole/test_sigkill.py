"""SIGKILL at seeded moments. FAULT_ROUNDS=100 runs that many rounds on each broker, through every phase and victim."""

import os
import random
import time
from contextlib import ExitStack
from functools import lru_cache
from itertools import cycle, islice, product

import httpx
import numpy as np
import pytest
from neo4j.exceptions import DriverError, Neo4jError

from by_hand import ALL_ONE, APART, PAIRS, TOGETHER, problems
from crashes import Deployment
from facegraph.errors import Unavailable
from facegraph.services.core import read_collection
from platform_data import assert_sound, groups, membership
from servers import wait_until
from web import path

PHASES = ("import", "assignment", "run", "shard", "publish", "switch", "erasure")
IN_CI = {
    "sqlite": [("switch", "worker"), ("import", "api")],
    "redis": [("run", "redis"), ("erasure", "api"), ("publish", "worker")],
}
ERASED = range(3, len(PAIRS), 10)  # those of the media item m3. Any other shared photo would keep lookalikes apart
FACES = [
    {"id": f"f{row}", "embedding": vector.tolist(), "metadata": {"media": f"m{3 if row in ERASED else row}"}}
    for row, vector in enumerate(PAIRS)
]
BUSY = """RETURN COUNT { (j:Job {collection: $name}) WHERE j.status IN ['queued', 'running'] }
    + COUNT { (:Waiting {collection: $name}) } + COUNT { (:Stale {collection: $name}) }"""


VICTIMS = {"sqlite": ("worker", "api", "neo4j"), "redis": ("worker", "api", "redis", "neo4j")}


def chosen(broker):
    every = [(phase, victim) for victim, phase in product(VICTIMS[broker], PHASES)]
    return (
        list(islice(cycle(every), int(os.environ["FAULT_ROUNDS"]))) if "FAULT_ROUNDS" in os.environ else IN_CI[broker]
    )


def rounds():
    for broker in VICTIMS:
        for seed, (phase, victim) in enumerate(chosen(broker)):
            yield pytest.param(broker, phase, victim, seed, id=f"{broker}-{seed}-{victim}-in-{phase}")


class Round:
    """One client's work on a new collection. It repeats a request only if it had no answer, or a 503."""

    def __init__(self, deployment, bolt, name, victim=None, phases=PHASES):
        self.phases = phases  # the slow ones are played only if they are among these
        self.deployment, self.bolt, self.name, self.victim = deployment, bolt, name, victim

    def play(self, before=lambda *phases: None):
        """Gives the partition. `before` is told which phases come next."""
        before("import", "assignment")
        self.send("POST", "faces", faces=FACES, whole=lambda: self.count() in (0, len(FACES)))
        self.await_rest()
        assert all(membership(self.bolt, self.name).values()), "every live face was placed"
        before()
        self.run(APART)
        identity = membership(self.bolt, self.name)["f0"]
        self.send("PATCH", "identities", identity, name="Kept")
        decision = self.send("POST", "decisions", kind="same", faces=["f16", "f40"])["id"]
        self.send("PATCH", "faces", "f1", metadata={"note": "kept"})
        before("erasure")
        left = len(FACES) - len(ERASED)
        self.send("DELETE", "media", "m3", whole=lambda: self.count() in (len(FACES), left))
        before("run", "publish")
        self.run(TOGETHER)
        before()
        if "switch" in self.phases:
            before("switch")
            self.run(ALL_ONE)
            self.run(TOGETHER)
            before()
        if "shard" in self.phases:
            self.run(APART)
            before("shard")
            (parts := self.deployment.home / "parts").touch()
            self.run(TOGETHER, full=True)
            parts.unlink()
            before()

        faces = self.send("GET", "faces")["items"]
        wanted = [face for row, face in enumerate(FACES) if row not in ERASED]
        assert [(face["id"], face["metadata"]["media"]) for face in faces] == [
            (face["id"], face["metadata"]["media"]) for face in wanted
        ]
        assert (faces[0]["identity_id"], faces[1]["metadata"]["note"]) == (identity, "kept")
        assert self.send("GET", "identities", identity)["name"] == "Kept"
        assert [found["id"] for found in self.send("GET", "decisions")["items"]] == [decision]
        deps = self.deployment.deps
        collection = read_collection(deps, self.name)
        unit = PAIRS / np.linalg.norm(PAIRS, axis=1, keepdims=True)
        unit[ERASED] = 0
        np.testing.assert_allclose(deps.folder(collection).vectors(collection.rows), unit, atol=1e-6)
        published = self.bolt("MATCH (r:Run {collection: $name}) RETURN r.status, r.seq", name=self.name)
        assert {status for status, _ in published} == {"succeeded"} and collection.epoch == len(published)
        assert problems(deps, self.name) == []
        assert_sound(self.bolt, self.name)
        return groups(membership(self.bolt, self.name))

    def run(self, threshold, **how):
        self.send("POST", "runs", method="components", threshold=threshold, **how)
        self.await_rest()

    def count(self):
        return len(membership(self.bolt, self.name))

    def send(self, method, /, *segments, whole=None, **body):
        for repeat in range(100):
            try:
                response = self.deployment.client.request(method, path(self.name, *segments), json=body or None)
                if response.is_success or (repeat and (method, response.status_code) == ("DELETE", 404)):
                    return response.json()
                assert response.status_code == 503 and response.headers["Retry-After"], response.text
            except httpx.TransportError:
                pass
            # Before the request is repeated, which would hide it: the workers finish it, or nothing of it shows.
            self.await_rest()
            assert whole is None or whole()
        raise AssertionError(f"{method} {segments} never succeeded")

    def await_rest(self):
        def at_rest():
            steps = self.deployment.steps()
            time.sleep(0.3)
            quiet = self.deployment.steps() == steps
            # Redis stays down until the task in hand has ended, which is the harder case.
            if self.victim and self.deployment.sprung() and (quiet or self.victim != "redis"):
                wait_until(lambda victim=self.victim: not self.deployment.is_alive(victim), what="the kill")
                self.victim = None
                self.deployment.revive()
            try:
                idle = quiet and self.bolt(BUSY, name=self.name) == [[0]]
                return idle and self.deployment.client.get("/collections").is_success
            except (DriverError, Neo4jError, Unavailable, httpx.TransportError):
                return False

        wait_until(at_rest, 300, f"the jobs of {self.name}; see the logs in {self.deployment.home}")


@pytest.fixture(scope="module")
def deployment_on(empty_store, own_neo4j, redis, bolt):
    """One broker's at a time, with the partition of an undisturbed round and how many steps each of its phases took."""

    @lru_cache(maxsize=1)
    def start(broker):
        opened.close()
        server = redis if broker == "redis" else None
        running = opened.enter_context(Deployment(empty_store(broker_url=server and server.url), own_neo4j, server))
        running.lengths, counted = {}, ()
        (running.deps.vault.path / "collections").mkdir()  # or the first import would take a step more than any other

        def measure(*phases):
            nonlocal counted
            running.lengths |= {phase: running.steps().count(phase) for phase in counted}
            running.clear_trap()
            counted = phases

        running.undisturbed = Round(running, bolt, "undisturbed", phases={phase for phase, _ in chosen(broker)}).play(
            measure
        )
        assert len(running.undisturbed) == 5, "six pairs, two of which the decision joins"
        return running

    with ExitStack() as opened:
        yield start


@pytest.mark.parametrize(("broker", "phase", "victim", "seed"), list(rounds()))
def test_a_kill_loses_nothing(deployment_on, bolt, name, broker, phase, victim, seed):
    deployment = deployment_on(broker)
    chance = random.Random(f"{broker} {seed}")
    step = chance.randrange(deployment.lengths[phase])
    if victim == "worker" and phase not in ("run", "shard", "publish", "switch"):
        victim = "quick"
    deployment.revive()
    deployment.clear_trap()

    def arm(*phases):
        if phase in phases:
            deployment.clear_trap()
            # Killed alone, a worker has its lease given up by its keeper. With the keeper, the lease must run out.
            deployment.set_trap(phase, step, deployment.pids(victim, with_keeper=chance.random() < 0.5))

    partition = (played := Round(deployment, bolt, name, victim, [phase])).play(arm)
    assert deployment.sprung() and played.victim is None, (step, deployment.lengths, deployment.steps().count(phase))
    print(f"{victim} killed at step {step} of {deployment.lengths[phase]}, {deployment.sprung()}")
    assert partition == deployment.undisturbed
