"""A job that fails, or a worker that hangs, stops nothing else."""

import json
import os
import signal
from itertools import pairwise

import psutil
import pytest

from by_hand import COMPONENTS, PAIRS, cluster, problems, work
from crashes import PARTS, Deployment
from facegraph.broker import WORK
from facegraph.errors import Unavailable
from facegraph.services import erasure
from facegraph.services.backup import restore_backup, take_backup
from facegraph.services.core import read_collection
from facegraph.services.corrections import decide
from facegraph.services.erasure import deleting
from facegraph.services.jobs import await_job, cancel_job
from facegraph.services.jobs.claims import MAX_TRIES
from facegraph.services.operations import health
from facegraph.services.runs import request_run
from facegraph.services.startup import prepare_store
from facegraph.settings import Settings
from facegraph_workers.keeper import Vigil
from platform_data import ACTOR, assert_sound, load, membership
from servers import wait_until
from shared_data import people

ERASURES = "MATCH (j:Job {kind: 'erase'}) RETURN j.status"


def test_an_erasure_deletes_a_bounded_number_of_relationships_at_a_time(store, bolt, monkeypatch):
    load(store, "case", people([40, 5])[0])
    cluster(store, "case")
    identity = membership(bolt, "case")["f0"]
    decide(store, "case", "confirm", identities=[identity], note="Private", actor=ACTOR)
    left, advance = [], deleting.advance
    count = "MATCH (:Face)-[link:SIMILAR_TO|BINDS]-() RETURN count(DISTINCT link)"
    [[edges]] = bolt(
        "MATCH (f)-[edge:SIMILAR_TO]-() WHERE f.identity_id = $id RETURN count(DISTINCT edge)", id=identity
    )
    monkeypatch.setattr(deleting, "_LINKS_A_BATCH", 50)
    monkeypatch.setattr(deleting, "advance", lambda *a, **k: left.append(bolt(count)[0][0]) or advance(*a, **k))
    counts = erasure.erase_identity(store, "case", identity, actor=ACTOR)
    assert (counts["faces"], counts["edges"]) == (40, edges)
    left.append(bolt(count)[0][0])
    assert max(before - after for before, after in pairwise(left)) == 50
    assert bolt("MATCH (d:Decision) RETURN d.note") == [[None]]


@pytest.fixture
def stuck(store, bolt):
    """An erasure that cannot delete a picture, since a folder is in its place. Gives that folder."""
    load(store, "case", people([6, 5])[0])
    cluster(store, "case")
    (obstacle := store.folder(read_collection(store, "case")).crop(0)).mkdir(parents=True)
    identity = membership(bolt, "case")["f0"]
    with pytest.raises(Unavailable, match="a worker will finish"):
        erasure.erase_identity(store, "case", identity, actor=ACTOR)
    for _ in range(MAX_TRIES - 1):
        assert health(store)["jobs_set_aside"] == []
        bolt("MATCH (j:Job {kind: 'erase'}) SET j.lease = 0")
        with pytest.raises(OSError, match="directory"):
            work(store)
    return obstacle


def test_a_job_that_keeps_failing_is_set_aside_and_shown_until_it_can_finish(store, stuck, bolt, command_line):
    [job] = health(store)["jobs_set_aside"]
    assert (job["kind"], job["collection"]) == ("erase", "case") and str(stuck) in job["error"]
    status = command_line(store).run("status", check=False)
    assert status.returncode == 1 and str(stuck) in status.stdout and job["id"] in status.stderr
    behind = request_run(store, "case", COMPONENTS, actor=ACTOR)
    for waiting in (job, behind):
        with pytest.raises(Unavailable, match=f"{job['id']} keeps failing, and is set aside"):
            await_job(store, waiting["id"])
    cancel_job(store, behind["id"], actor=ACTOR)

    load(store, "other", PAIRS[:8], live=True)
    work(store)
    assert all(membership(bolt, "other").values())

    stuck.rmdir()
    bolt("MATCH (j:Job {kind: 'erase'}) SET j.lease = 0")
    work(store)
    assert bolt(ERASURES) == [["succeeded"]] and health(store)["jobs_set_aside"] == [] and problems(store) == []


def test_a_backup_carries_a_job_that_is_set_aside_and_a_restore_finishes_it(store, stuck, bolt, empty_store, tmp_path):
    take_backup(store, tmp_path / "backup.zip", actor=ACTOR)
    restored = empty_store(prepared=False)
    restore_backup(restored, tmp_path / "backup.zip", ledger=None, actor=ACTOR)
    work(restored)
    vectors = restored.folder(read_collection(restored, "case")).vectors(11)
    assert vectors.any(axis=1).tolist() == [False] * 6 + [True] * 5
    assert bolt(ERASURES) == [["succeeded"]] and problems(restored) == []


def test_asking_again_and_starting_up_go_on_with_the_one_job(store, bolt, monkeypatch):
    def too_much(*_):
        raise Unavailable("Neo4j could not do the work.")

    load(store, "case", people([6, 5])[0])
    cluster(store, "case")
    identity = membership(bolt, "case")["f0"]
    with monkeypatch.context() as broken:
        broken.setattr(deleting, "_delete_faces", too_much)
        for _ in range(2):
            with pytest.raises(Unavailable, match="could not do the work"):
                erasure.erase_identity(store, "case", identity, actor=ACTOR)
        prepare_store(store)
    assert bolt(ERASURES) == [["running"]]
    prepare_store(store)
    assert bolt(ERASURES) == [["succeeded"]] and len(membership(bolt, "case")) == 5


@pytest.mark.long
def test_a_worker_that_stops_while_it_publishes_loses_the_run_to_another(store, own_neo4j, bolt):
    load(store, "case", PAIRS)
    with Deployment(store, own_neo4j) as deployment:
        [pid] = deployment.pids("worker")
        deployment.set_trap("publish", 12, signal_number=signal.SIGSTOP)
        asked = request_run(store, "case", COMPONENTS, actor=ACTOR)
        wait_until(deployment.sprung, what="the worker to stop")
        assert read_collection(store, "case").moving
        [hung] = wait_until(lambda: health(store)["hung_workers"], what="health to say so")
        assert hung.endswith(f":{pid}") and health(store)["workers"][WORK] == 0
        deployment.parts["second worker"] = PARTS["worker"]
        deployment.revive()
        assert await_job(store, asked["id"])["status"] == "succeeded"
        assert json.loads(deployment.client.get("/health").text)["hung_workers"] == [hung]
        assert_sound(bolt, "case")


def test_a_busy_worker_must_use_the_processor():
    with psutil.Popen(["sleep", "600"]) as sleeper:
        vigil, task = Vigil(sleeper, Settings(stall_seconds=6)), {"job": None}
        verdicts = [vigil.look(given) or vigil.lost for given in [{}] * 5 + [task] * 5 + [{"job": None}]]
        os.kill(sleeper.pid, signal.SIGKILL)
    assert verdicts == [False] * 8 + [True] * 2 + [False]
