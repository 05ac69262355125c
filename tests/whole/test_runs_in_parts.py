"""Runs whose stages are cut into parts, on real workers and Redis."""

import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner
from pydantic import TypeAdapter

from by_hand import problems
from crashes import PARTS, Deployment, kind_of
from facegraph.broker import EXECUTE_JOB, WORK
from facegraph.cli import main
from facegraph.neighbours import plan
from facegraph.services.core import read_collection
from facegraph.services.erasure import erase_face
from facegraph.services.jobs import await_job, get_job
from facegraph.services.operations import health
from facegraph.services.runs import request_run
from facegraph.services.runs.workshop import execute_shard
from facegraph.store.jobs import Shard, ShardParams
from facegraph.vectors import unit_rows
from home_files import holding
from platform_data import ACTOR, groups, load, membership, run
from servers import wait_until
from shared_data import people

SHARD_FACES, EXACT_LIMIT = 300, 500
FACES = np.random.default_rng(0).permutation(people([60, 30] + [10] * 40 + [3] * 60 + [1] * 90, 64, spread=0.13)[0])
METHODS = {"auto": {}, "infomap": {"threshold": 0.4}, "rank-order": {}}


@pytest.fixture(scope="module")
def deployment(empty_store, own_neo4j, redis):
    deps = empty_store(broker_url=redis.url)
    with Deployment(deps, own_neo4j, redis, shard_faces=SHARD_FACES, exact_limit=EXACT_LIMIT) as running:
        yield running


@pytest.fixture(scope="module")
def deps(deployment):
    return deployment.deps


def kept(deps, name):
    collection = read_collection(deps, name)
    return deps.folder(collection).load(collection.lists)


def outcome(deps, name):
    collection = read_collection(deps, name)
    return deps.folder(collection).document(collection.lists, "outcome")


def stages(bolt, name):
    """Each kind of stage that had parts as jobs, and the most attempts that one of them took."""
    attempts = {}
    for params, attempt in bolt(
        "MATCH (j:Job {collection: $name, kind: 'shard'}) RETURN j.params, j.attempt", name=name
    ):
        kind = kind_of(json.loads(params)["stage"])
        attempts[kind] = max(attempt, attempts.get(kind, 0))
    return attempts


def with_no_server(tmp_path, monkeypatch, method, options):
    monkeypatch.setattr(plan, "EXACT_LIMIT", EXACT_LIMIT)
    np.save(tmp_path / "f.npy", FACES)
    words = ["cluster", str(tmp_path / "f.npy"), "-o", str(tmp_path / "out.csv"), "--method", method]
    words += [f"--{name}={value}" for name, value in options.items()]
    assert CliRunner().invoke(main, words, env={"FACEGRAPH_SHARD_FACES": str(SHARD_FACES)}).exit_code == 0
    with (tmp_path / "out.csv").open() as file:
        return groups({row["face_id"].replace(":", ""): row["identity_id"] for row in csv.DictReader(file)})


@pytest.mark.long
def test_three_workers_of_which_one_dies_in_each_stage_give_what_one_gives(
    deployment, deps, bolt, name, tmp_path, monkeypatch
):
    def results(collection, wait):
        load(deps, collection, FACES)
        for method, options in METHODS.items():
            wait(request_run(deps, collection, {"method": method, **options}, actor=ACTOR)["id"])
            assert outcome(deps, collection)["options"]["method"] == method
            yield groups(membership(bolt, collection)), {key: a.tolist() for key, a in kept(deps, collection).items()}

    def tend(run_id):
        def ended():
            for job in deployment.take_deaths():  # as the sweeper would, once the lease had run out
                bolt("MATCH (j:Job {id: $id}) SET j.lease = 0", id=job)
                deps.broker.send(EXECUTE_JOB, job, WORK)
            deployment.revive()
            return get_job(deps, run_id)["finished_at"]

        wait_until(ended, 300, "the run")

    assert health(deps)["workers"][WORK] == 1
    alone = list(results(f"{name} alone", lambda run_id: await_job(deps, run_id)))
    kinds = stages(bolt, f"{name} alone")
    assert {"search-depth-probe", "search-depth-merge", "auto-round-judge", "method-start-piece"} <= set(kinds)
    for (method, options), (found, _) in zip(METHODS.items(), alone, strict=True):
        assert with_no_server(tmp_path, monkeypatch, method, options) == found

    deployment.parts |= {"second worker": PARTS["worker"], "third worker": PARTS["worker"]}
    deployment.revive()
    wait_until(lambda: health(deps)["workers"][WORK] == 3, what="three workers")
    deployment.doom_parts(kinds)
    assert list(results(name, tend)) == alone
    assert min(stages(bolt, name)[kind] for kind in kinds) >= 2
    assert all("shard-" in deployment.log(f"{which}worker") for which in ("", "second ", "third "))
    assert problems(deps, name) == []


@pytest.mark.long
def test_a_run_goes_on_from_the_last_and_an_erasure_finds_all_that_it_kept(deployment, deps, bolt, name):
    def holders(row):
        return holding([unit_rows(FACES[row : row + 1]).tobytes()], deps.folder(read_collection(deps, name)).path)

    def erase(row):
        erase_face(deps, name, f"f{row}", actor=ACTOR)

    load(deps, name, FACES[:-5])
    run(deps, name)
    first = {key: np.array(array) for key, array in kept(deps, name).items()}
    gone = int(np.flatnonzero(np.bincount(first["labels"])[first["labels"]] == 3)[0])
    erase(gone)
    scrubbed, mates = kept(deps, name), first["labels"] == first["labels"][gone]
    assert scrubbed["labels"][gone] == -1 and not scrubbed["used"][scrubbed["neighbours"] < 0].any()
    assert np.flatnonzero(scrubbed["bereft"]).tolist() == [row for row in np.flatnonzero(mates) if row != gone]

    load(deps, name, FACES[-5:], first=len(FACES) - 5)
    run(deps, name)
    then, labels = outcome(deps, name), kept(deps, name)["labels"]
    assert (then["incremental"], then["changes"]) == (True, 6)
    assert np.mean(labels[:-5] == np.delete(first["labels"], gone)) > 0.98

    # A run with other options does everything. Since a row is missing, it has a copy of the vectors.
    folder, other = deps.folder(read_collection(deps, name)), int(gone == 0)
    asked = request_run(deps, name, {"method": "components"}, actor=ACTOR)["id"]
    wait_until(lambda: list(folder.path.glob(f"jobs/{asked}.*.vectors.f32")), what="the copy")
    wait_until(lambda: len(holders(other)) > 1, what="the copy to be filled")
    erase(other)
    assert holders(other) == []
    assert await_job(deps, asked)["status"] == "succeeded" and not outcome(deps, name)["incremental"]
    assert problems(deps, name) == []


def test_a_shard_that_format_1_queued_ends_at_once():
    snapshot = {"prefix": "run-1.a", "rows": 9, "changed": 1, "erasures": 0, "epoch": 0, "importing": []}
    params = TypeAdapter(ShardParams).validate_python({"shard": 3, "snapshot": snapshot})
    assert execute_shard(None, Shard.model_construct(params=params)) == {"outdated": True}
