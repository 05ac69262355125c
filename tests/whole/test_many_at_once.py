"""Several workers and clients at once, on Redis. LOAD_SECONDS=60 lengthens the test with sixteen clients.

Those read, write, erase and re-cluster while backups are taken. Nothing may be lost, and no 5xx be other than 503.
"""

import json
import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from by_hand import ALL_ONE, APART, COMPONENTS, PAIRS, TOGETHER, problems
from crashes import PARTS, Deployment
from facegraph import store
from facegraph.broker import EXECUTE_JOB, WORK
from facegraph.services.backup import get_schedule, set_schedule
from facegraph.services.core import locked, read_collection
from facegraph.services.jobs import await_job, claim_job, execute
from facegraph.services.jobs.claims import claim_within
from facegraph.services.operations import health
from facegraph.services.runs import queue_run, request_run
from platform_data import ACTOR, assert_sound, groups, load, run
from servers import wait_until
from shared_data import people
from web import everything, path


@pytest.fixture(scope="module")
def deployment(empty_store, own_neo4j, redis):
    with Deployment(empty_store(broker_url=redis.url), own_neo4j, redis) as running:
        yield running


@pytest.fixture(scope="module")
def deps(deployment):
    return deployment.deps


@pytest.fixture(scope="module")
def client(deployment):
    return deployment.client


def two_workers(deployment):
    deployment.parts["second worker"] = PARTS["worker"]
    deployment.revive()
    wait_until(lambda: health(deployment.deps)["workers"][WORK] == 2, what="the second worker")


def test_a_task_that_is_delivered_twice_publishes_once(deployment, deps, bolt, name):
    two_workers(deployment)
    load(deps, name, PAIRS)
    first = request_run(deps, name, COMPONENTS, actor=ACTOR)["id"]
    for _ in range(2):
        for _ in range(3):
            deps.broker.send(EXECUTE_JOB, first, WORK)
        await_job(deps, first)
    run(deps, name, dry_run=True)  # behind those messages in the queue
    assert read_collection(deps, name).epoch == 1
    assert bolt("MATCH (r:Run {id: $id}) RETURN r.status, r.attempt", id=first) == [["succeeded", 1]]
    assert_sound(bolt, name)


def test_a_worker_that_was_taken_for_dead_publishes_nothing(deps, bolt, name):
    load(deps, name, PAIRS)
    with locked(deps, name) as (tx, collection):
        stalled = claim_within(deps, tx, queue_run(deps, tx, collection, COMPONENTS, actor=ACTOR))
        store.jobs.change(tx, stalled.id, {"lease": 0})
        heir = claim_within(deps, tx, stalled)
    assert claim_job(deps, stalled.id) is None
    execute(deps, stalled)
    assert read_collection(deps, name).epoch == 0
    for claim in (heir, stalled, heir):
        execute(deps, claim)
    assert read_collection(deps, name).epoch == 1 and problems(deps, name) == []


def test_a_polling_reader_is_always_served_and_gets_whole_identities(deployment, deps, client, bolt, name):
    def faces(items):
        assert all(face["identity_id"] for face in items)
        return groups({face["id"]: face["identity_id"] for face in items})

    def identities(items):
        assert sum(identity["size"] for identity in items) == len(PAIRS)
        return {identity["size"] for identity in items}

    def poll(view):
        seen = set()
        while True:
            last = done.is_set()
            response = client.get(path(name, view.__name__))
            assert response.status_code == 200, response.text
            seen |= view(response.json()["items"])
            if last:
                return seen

    def recluster(threshold):
        run(deps, name, method="components", threshold=threshold)
        return {view: view(client.get(path(name, view.__name__)).json()["items"]) for view in (faces, identities)}

    deployment.revive()
    load(deps, name, PAIRS)
    answers, done = [recluster(APART)], threading.Event()
    with ThreadPoolExecutor() as pool:
        polls = {view: pool.submit(poll, view) for view in (faces, identities)}
        try:
            answers += [recluster(threshold) for threshold in (TOGETHER, APART, ALL_ONE, TOGETHER)]
        finally:
            done.set()
    for view, polled in polls.items():
        assert polled.result() == set().union(*(answer[view] for answer in answers))


@pytest.mark.long
def test_sixteen_clients_lose_nothing(deployment, deps, client, bolt, name, tmp_path):
    vectors, _ = people([2000] * 40)
    load(deps, name, vectors[::1000])
    run(deps, name, **COMPONENTS)
    set_schedule(deps, tmp_path, "*/5 * * * * *", "UTC", 2, actor=ACTOR)
    deadline = time.monotonic() + float(os.environ.get("LOAD_SECONDS", 6))

    def work(number):
        """Gives the metadata of the faces that it was told are stored, and the statuses that it saw."""
        chance, mine, statuses, decisions = random.Random(number), {}, Counter(), set()

        def send(method, /, *segments, allowed=(), **body):
            while True:
                response = client.request(method, path(name, *segments), json=body or None, follow_redirects=True)
                statuses[response.status_code] += 1
                if response.status_code != 503:
                    assert response.is_success or response.status_code in allowed, response.text
                    return response.json()
                assert response.headers["Retry-After"]
                if "The erasure is recorded" in response.text:
                    allowed = [404]

        def add():
            # Each has vectors of its own, since the ledger also knows an erased face by its vector.
            new = {f"{number}/{chance.random()}": (chance.choice(vectors) + 0.01 * chance.random()) for _ in range(2)}
            send("POST", "faces", faces=[{"id": id_, "embedding": vector.tolist()} for id_, vector in new.items()])
            mine.update({id_: {} for id_ in new})

        add()
        while time.monotonic() < deadline or statuses.total() < 8:
            face, turn = chance.choice(list(mine)), chance.random()
            if turn < 0.25 or len(mine) < 2:
                add()
            elif turn < 0.4:
                mine[face] = send("PATCH", "faces", face, metadata={"turn": turn})["metadata"]
            elif turn < 0.45:
                send("DELETE", "faces", face)
                del mine[face]
            elif turn < 0.5:
                pair = {"kind": chance.choice(["same", "different"]), "faces": chance.sample(list(mine), 2)}
                decisions.add(send("POST", "decisions", allowed=[409], **pair).get("id"))
            elif turn < 0.53:
                send("POST", "runs", dry_run=False)
            elif turn < 0.65:
                send("POST", "search", embedding=chance.choice(vectors).tolist())
            elif turn < 0.75:
                send("GET", chance.choice(["identities", "changes", "review"]))
            else:
                found = send("GET", "faces", face)
                assert found["metadata"] == mine[face]
                if found["identity_id"]:
                    send("GET", "identities", found["identity_id"], "faces")
        return mine, decisions - {None}, statuses

    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(work, range(16)))
    print("statuses:", json.dumps(sum((statuses for *_, statuses in results), Counter())))
    jobs = "MATCH (j:Job {collection: $name}) RETURN collect(DISTINCT j.status)"
    wait_until(lambda: not {"queued", "running"} & set(bolt(jobs, name=name)[0][0]), what="the jobs")
    assert bolt(jobs, name=name) == [[["succeeded"]]]
    stored = {face["id"]: face["metadata"] for face in everything(client, path(name, "faces")) if "/" in face["id"]}
    assert stored == {id_: metadata for mine, *_ in results for id_, metadata in mine.items()}
    decided = {decision["id"] for decision in everything(client, path(name, "decisions"))}
    assert decided == set().union(*(decisions for _, decisions, _ in results))
    wait_until(lambda: get_schedule(deps)["last_file"], what="the sweeper's backup")
    assert problems(deps, name) == []
    assert_sound(bolt, name)
