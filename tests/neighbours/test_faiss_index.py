"""Any faiss index gives lists as good as our own search's, or says that it cannot."""

import numpy as np
import pytest

from by_hand import problems
from facegraph import cluster, evaluate
from facegraph.errors import InvalidInput
from facegraph.neighbours import plan, search_with_faiss
from facegraph.neighbours.faiss_strings import check_factory
from facegraph.parts import LocalWorkshop
from facegraph.services.core import read_collection
from facegraph.services.runs import list_runs
from facegraph.vectors import unit_rows
from home_files import undisturbed
from platform_data import groups, load, membership, true_groups
from shared_data import people
from web import path

K = 10
RAW, TRUTH = people([6] * 500, 64)
VECTORS = unit_rows(RAW[:1500], [""] * 1500)


def searched(factory, vectors=VECTORS, **more):
    shop = LocalWorkshop(vectors)
    return search_with_faiss(shop, K, factory, **more), shop["faiss"].documents


@pytest.mark.slow
@pytest.mark.parametrize(
    "factory", ["Flat", "HNSW4", "IDMap,SQ4", "PCA32,IVF700_HNSW8,Flat", "IVF16,PQ16x4fs,RFlat", "PQ16x4", "NSG16"]
)
def test_the_lists_hold_the_matches_with_their_exact_similarities(factory):
    graph, said = searched(factory)
    cosines = VECTORS @ VECTORS.T
    np.testing.assert_allclose(graph.similarities, np.take_along_axis(cosines, graph.neighbours, 1), atol=1e-6)
    assert (np.diff(graph.similarities) <= 0).all()
    assert all(len({face, *others}) == K + 1 for face, others in enumerate(graph.neighbours.tolist()))
    assert (TRUTH[graph.neighbours] == TRUTH[: graph.n, None]).sum() >= 0.99 * 5 * graph.n
    assert graph.recall >= 0.99 and not said["warnings"] and f"{graph.recall:.4f}" in said["notes"][0]


def test_the_effort_rises_until_the_recall_holds_or_a_warning_says_that_it_cannot():
    assert f"with {K + 1} candidates" in searched("Flat")[1]["notes"][0]
    graph, said = searched("PQ4x2")
    assert graph.recall >= 0.99 and f"with {K + 1} candidates" not in said["notes"][0]
    graph, said = searched("PQ1x1")
    assert graph.recall < 0.99 and "No setting reached 0.99" in said["warnings"][0]


def test_too_few_faces_are_compared_exactly(monkeypatch):
    for factory, vectors in ("PQ8x3", VECTORS[:50]), ("IVF2000,Flat", VECTORS):
        graph, said = searched(factory, vectors)
        assert graph.recall == 1 and "too few" in said["warnings"][0]
    monkeypatch.setattr(plan, "EXACT_LIMIT", 1200)
    with pytest.raises(InvalidInput, match=r"cannot search these 1,500 faces.*training points"):
        searched("IVF2000,Flat")
    assert sorted(searched("Flat", with_cells=True)[0].cells.rows) == list(range(len(VECTORS)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("factory", "words"),
    [
        ("", "no space"),
        ("IVF16", "could not parse"),
        ("PQ7", "multiple of"),
        ("PQ0", "."),
        ("IVF2000000000,Flat", "large"),
    ],
)
def test_a_bad_string_is_refused_and_harms_no_process(factory, words):
    with pytest.raises(InvalidInput, match=f"no faiss index for 64 values a face: .*{words}"):
        check_factory(factory, 64)


def test_the_command_and_the_function_take_an_index(offline):
    np.save("faces.npy", RAW)
    assert "'PQ8x3' reached a recall" in offline("cluster faces.npy -o out.csv --index PQ8x3").stderr
    assert evaluate(np.loadtxt("out.csv", delimiter=",", skiprows=1, usecols=1, dtype=int), TRUTH)["pairwise_f"] > 0.99
    assert "No setting reached" in cluster(RAW, index="PQ1x1").warnings[0]
    offline("cluster missing.npy -o out.csv --index IVF16", refused="could not parse")


@pytest.mark.long
def test_a_collection_keeps_its_index_and_no_file_holds_it(deps, api, command, cypher, workers, name):
    assert api.editor.put(path(name), json={"faiss_index": "PQ7"}).json()["faiss_index"] == "PQ7"  # no dimension yet
    load(deps, name, RAW)
    for refused in (
        api.editor.post(path(name, "runs"), json={}),
        api.editor.put(path(name), json={"faiss_index": "IVF16"}),
    ):
        assert refused.status_code == 422 and "no faiss index for 64 values" in refused.text
    assert list_runs(deps, name).items == []

    poor = command("run", "-c", name, "--index", "PQ1x1", "--dry-run", "--json")
    assert poor["recall"] < 0.99 and "No setting reached" in poor["warnings"][-1]
    done = command("run", "-c", name, "--index", "PQ8x3", "--json")
    assert (done["faiss_index"], done["warnings"]) == ("PQ8x3", []) and done["recall"] >= 0.99
    assert groups(membership(cypher, name)) == true_groups(TRUTH) and problems(deps, name) == []
    jobs = deps.folder(read_collection(deps, name)).path / "jobs"
    assert {file.suffix for file in undisturbed(lambda: list(jobs.glob("*/*")))} <= {".npy", ".json"}
    # Another index searches afresh, although the last lists lack no face.
    assert command("run", "-c", name, "--index", "PQ1x1", "--dry-run", "--json")["recall"] == poor["recall"]

    assert '"faiss_index": "PQ8x3"' in command("configure", "-c", name, "--method", "infomap")
    assert '"faiss_index": null' in command("configure", "-c", name, "--index", "none")
