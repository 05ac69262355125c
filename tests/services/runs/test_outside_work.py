"""Runs of what others bring: labels, a plug-in, and an earlier run's record."""

import os
import subprocess
import sys
from contextlib import closing
from textwrap import dedent

import pytest
from pydantic import SecretStr

import facegraph
from facegraph.clustering import registry
from facegraph.services.core import open_deps
from facegraph.services.corrections import decide, edit_identity
from facegraph.services.jobs import await_job, living_workers
from facegraph.services.runs import get_run, request_run
from platform_data import ACTOR, assert_sound, groups, load, membership, run, true_groups
from servers import Stack, processes, wait_until
from shared_data import people

PROJECT = """
    [build-system]
    requires = ["hatchling"]
    build-backend = "hatchling.build"

    [project]
    name = "my-methods"
    version = "1.2"

    [project.entry-points."facegraph.methods"]
    near = "my_methods:near"
    raising = "my_methods:raising"
    short = "my_methods:short"
    absent = "my_methods:absent"
    auto = "my_methods:short"
"""
MODULE = """
    import sys
    from typing import Annotated

    import numpy as np

    def near(graph, threshold: float, hops: Annotated[int, "Steps that a label spreads.", (0, 1, 8)] = 0, k: int = 5):
        "Spreads the lowest label along close edges."
        labels = np.arange(graph.n)
        for _ in range(hops):
            close = np.where(graph.similarities >= threshold, labels[graph.neighbours], graph.n)
            labels = np.minimum(labels, close.min(axis=1))
        return labels

    def raising(graph):
        sys.exit("no licence")

    def short(graph):
        return [0, 1]
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder into which the package has been built and installed."""
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    (source / "pyproject.toml").write_text(dedent(PROJECT))
    (source / "my_methods.py").write_text(dedent(MODULE))
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", target, source], check=True)
    return target


@pytest.fixture
def plugged_in(installed, monkeypatch):
    monkeypatch.syspath_prepend(installed)
    monkeypatch.setattr(registry, "_plug_ins", {})


def test_a_plug_in_runs_on_a_real_worker_and_a_bad_one_fails_only_its_run(
    deps, cli, cypher, case, installed, plugged_in
):
    # A broker of its own, since the tests' usual workers lack the package.
    broker = f"sqla+sqlite:///{installed}/broker.sqlite"
    paths = os.pathsep.join(filter(None, [str(installed), cli.env.get("PYTHONPATH")]))
    stack = Stack(cli.home, **cli.env | {"FACEGRAPH_BROKER_URL": broker, "PYTHONPATH": paths})
    with closing(open_deps(deps.settings.model_copy(update={"broker_url": SecretStr(broker)}))) as own:
        own.broker.prepare()
        with processes(stack, ("worker", "--queue", "work")) as [worker]:

            def beats():
                with deps.graph.read() as tx:
                    return any(one.id.endswith(f":{worker.pid}") for one in living_workers(tx))

            wait_until(beats)
            before = membership(cypher, case.name)
            for method, word in (("raising", "no licence"), ("short", "shape (2,)")):
                job = await_job(own, request_run(own, case.name, {"method": method}, actor=ACTOR)["id"])
                assert job["status"] == "failed" and f"'{method}'" in job["error"] and word in job["error"]
                assert membership(cypher, case.name) == before
            done = run(own, case.name, method="near", threshold=0.4, settings={"hops": 8})
            assert worker.poll() is None
        cypher("MATCH (w:Worker) WHERE w.id ENDS WITH $pid DELETE w", pid=f":{worker.pid}")
    assert (done["counts"]["identities"], done["k"], done["record"]["versions"]["my-methods"]) == (4, 5, "1.2")
    assert_sound(cypher, case.name)


def test_a_plug_in_works_in_cluster_tune_and_compare(plugged_in, command, face_files, tmp_path):
    faces, truth = tmp_path / "faces.npy", ("--truth", tmp_path / "labels.txt")
    assert facegraph.evaluate(facegraph.cluster(face_files.vectors, "near", hops=8), face_files.truth)["bcubed_f"] == 1
    tuned = command("tune", faces, *truth, "--method", "near", "--threshold", 0.5, "--json")
    assert tuned["settings"]["hops"] > 0 and tuned["scores"]["bcubed_f"] == 1
    [row] = command("compare", faces, *truth, "--method", "near:hops=8", "--json")
    assert row["bcubed_f"] == 1
    assert "'short'" in command("compare", faces, "--method", "short", "--method", "near", fails=True)
    listed = {one["name"]: one for one in command("methods", "--json")}
    assert (listed["near"]["settings"][0]["help"], "absent" in listed) == ("Steps that a label spreads.", False)
    assert facegraph.cluster(face_files.vectors).labels.max() == 15, "no plug-in takes the name auto"
    with pytest.raises(facegraph.FacegraphError, match=r"'absent'.*cannot be loaded"):
        facegraph.cluster(face_files.vectors, "absent")


@pytest.mark.long
def test_outside_labels_keep_ids_names_and_decisions(api, deps, command, cypher, case, tmp_path):
    edit_identity(deps, case.name, case.c, {"name": "Cy"}, actor=ACTOR)
    decide(deps, case.name, "different", faces=["d0", "e0"], actor=ACTOR)
    before = membership(cypher, case.name)
    case.add("z0")
    labels = {face: {"a": 7, "b": 7, "c": "x", "d": 9, "e": 9}[face[0]] for face in before} | {"a4": -1, "stray": 1}
    del labels["c3"]
    (file := tmp_path / "labels.csv").write_text("id,label\n" + "".join(f"{k},{v}\n" for k, v in labels.items()))
    done = command("run", "-c", case.name, "--labels", file, "--json")
    homes = membership(cypher, case.name)
    assert [homes[face] for face in ("b0", "c0", "c3", "d1", "e0", "z0")] == [
        case.a,
        case.c,
        case.c,
        case.d,
        case.e,
        None,
    ]
    assert homes["a4"] not in before.values()
    assert (done["method"], [text[:7] for text in done["warnings"]]) == ("labels", ["1 ids a", "2 faces"])
    assert_sound(cypher, case.name)
    assert "--labels" in command("run", "-c", case.name, "--labels", file, "-k", 3, fails=True)
    for labels in {"nobody": 1}, {"a0": 1.5}, {}, {"a0": None}, {face: face for face in homes}:
        assert api.editor.post(f"/collections/{case.name}/labels", json={"labels": labels}).status_code == 422
    assert run(deps, case.name)["method"] == "components"
    assert membership(cypher, case.name).items() >= {"b0": case.b, "a4": case.a}.items()


@pytest.mark.long
def test_a_runs_record_repeats_it_on_a_worker_and_in_python(deps, command, workers, cypher, name):
    vectors, _ = people([12] * 10, spread=0.17)
    media = [f"{row % 60}.jpg" for row in range(120)]
    load(deps, name, vectors, metadata=[{"media": one} for one in media])
    first = run(deps, name, method="chinese-whispers", threshold=0.4)
    partition = groups(membership(cypher, name))
    assert first["settings"] == first["record"]["settings"] and first["settings"]["seed"] == 1
    again = facegraph.repeat(first["record"], vectors, media=media)
    assert (true_groups(again.labels), again.record["input"]["sha256"]) == (
        partition,
        first["record"]["input"]["sha256"],
    )
    assert not [text for text in again.warnings if "record" in text]

    run(deps, name, method="components", threshold=0.2)
    assert groups(membership(cypher, name)) != partition
    repeated = command("run", "-c", name, "--repeat", first["id"], "--json")
    assert (groups(membership(cypher, name)), repeated["record"]) == (partition, first["record"])
    load(deps, name, vectors[:1], ["late"])
    await_job(deps, (later := request_run(deps, name, {}, repeat=first["id"], actor=ACTOR))["id"])
    assert any("vectors" in text and "record" in text for text in get_run(deps, name, later["id"])["warnings"])
