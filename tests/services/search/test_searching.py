import json
import secrets
from types import SimpleNamespace

import numpy as np
import pytest

from facegraph.services.core import read_collection
from facegraph.services.corrections import decide
from facegraph.services.erasure import erase_face
from platform_data import ACTOR, load, membership, run
from shared_data import labelled
from web import path


@pytest.fixture(scope="module")
def sites(deps, workers, cypher):
    """Real faces of one model. `north` has the people 0 to 29, `south` has 20 to 34, and 35 to 39 are strangers."""
    vectors, truth = labelled("orl-arc")
    tag = secrets.token_hex(4)
    sites = SimpleNamespace(north=f"north-{tag}", south=f"south-{tag}", model=f"model-{tag}", homes={})
    people = np.unique(truth)
    sites.vector = lambda person, number=9: vectors[truth == people[person]][number].astype(float).tolist()
    for name, persons, numbers in (sites.north, range(30), range(5)), (sites.south, range(20, 35), range(5, 9)):
        faces = [(person, number) for person in persons for number in numbers]
        ids = [f"{person}/{number}" for person, number in faces]
        load(deps, name, [sites.vector(*face) for face in faces], ids, [{"site": name}] * len(ids), model=sites.model)
        run(deps, name)
        sites.homes |= membership(cypher, name)
    return sites


def matches(response):
    assert response.status_code == 200, response.text
    return [item["id"] for item in response.json()["items"] if item["match"]]


def test_an_embedding_finds_its_identity_with_its_best_faces(api, sites):
    probe = {"embedding": sites.vector(3)}
    found = api.reader.post(path(sites.north, "search"), json=probe, params={"limit": 4, "min_confidence": 0}).json()
    best = found["items"][0]
    assert (found["match"], best["id"], best["size"]) == (True, sites.homes["3/0"], 5)
    assert [item["match"] for item in found["items"]] == [True, False, False, False]
    assert found["items"] == sorted(found["items"], key=lambda item: -item["similarity"])

    unit = [np.divide(vector, np.linalg.norm(vector)) for vector in (sites.vector(3, n) for n in range(10))]
    nearest = sorted(((unit[n] @ unit[9], f"3/{n}") for n in range(5)), reverse=True)[:3]
    assert [(face["similarity"], face["id"]) for face in best["faces"]] == [
        (pytest.approx(similarity, abs=1e-5), face) for similarity, face in nearest
    ]
    assert best["faces"][0]["metadata"] == {"site": sites.north}


def test_a_stranger_gets_no_match(api, command, sites, tmp_path):
    for person in range(35, 40):
        found = api.reader.post(path(sites.north, "search"), json={"embedding": sites.vector(person)})
        assert (found.json()["match"], matches(found)) == (False, [])
    np.save(tmp_path / "probe.npy", sites.vector(39))
    assert command("search", tmp_path / "probe.npy", "-c", sites.north).startswith(f"No match in {sites.north}.")


def test_a_search_spans_the_collections_of_one_model_that_the_token_opens(api, sites):
    both, north_only = {sites.homes["25/0"], sites.homes["25/5"]}, api.client("reader", collections=[sites.north])
    by_embedding, by_face = {"embedding": sites.vector(25)}, {"face": "25/0", "collection": sites.north}
    assert set(matches(api.reader.post("/search", json=by_embedding, params={"model": sites.model}))) == both
    assert set(matches(api.reader.post("/search", json=by_face))) == both
    assert matches(api.reader.post(path(sites.south, "search"), json=by_face)) == [sites.homes["25/5"]]
    assert matches(north_only.post("/search", json=by_embedding)) == [sites.homes["25/0"]]
    assert north_only.post("/search", json=by_embedding, params={"collection": sites.south}).status_code == 403
    foreign = {"face": "25/5", "collection": sites.south}
    assert north_only.post(path(sites.north, "search"), json=foreign).status_code == 403


def test_a_stored_face_does_not_find_itself_nor_what_was_set_aside(api, deps, sites):
    decide(deps, sites.north, "ignore", faces=["7/1"], actor=ACTOR)
    erase_face(deps, sites.north, "7/2", actor=ACTOR)
    best = api.reader.post(path(sites.north, "search"), json={"face": "7/0"}).json()["items"][0]
    assert sorted(face["id"] for face in best["faces"]) == ["7/3", "7/4"]


def test_the_probe_is_not_stored(api, deps, sites):
    def state():
        collection = read_collection(deps, sites.south)
        return collection.rows, collection.changed, deps.folder(collection).vector_file.read_bytes()

    before = state()
    api.reader.post(path(sites.south, "search"), json={"embedding": sites.vector(30)})
    assert state() == before
    event = api.admin.get("/audit", params={"collection": sites.south, "action": "search", "limit": 1}).json()["items"][
        0
    ]
    assert (event["details"].keys(), event["details"]["identities"][0]) == (
        {"source", "identities"},
        sites.homes["30/5"],
    )


def test_an_empty_or_unclustered_collection_can_be_searched(api, deps, sites, name):
    probe = {"embedding": sites.vector(3)}
    api.editor.put(path(name))
    assert api.reader.post(path(name, "search"), json=probe).json()["match"] is False
    load(deps, name, [sites.vector(3, 0), sites.vector(4, 0)], model="arcface")
    found = api.reader.post(path(name, "search"), json=probe).json()
    assert (found["match"], found["items"], found["unassigned"][0]["id"]) == (True, [], "f0")
    mixed = api.reader.post("/search", json=probe, params={"collection": [name, sites.north]})
    assert (mixed.status_code, f"arcface, {sites.model}" in mixed.json()["detail"]) == (422, True)


def test_a_bad_probe_is_named(api, sites):
    for body, status, word in [
        ({"embedding": [1.0] * 128}, 422, "128"),
        ({"embedding": [0.0] * 512}, 422, "zeros"),
        ({"embedding": [float("nan")] * 512}, 422, "NaN"),
        ({"face": "nobody"}, 404, "nobody"),
        ({"face": "25/5"}, 404, "25/5"),
        ({"face": "0/0", "embedding": sites.vector(0)}, 422, "one probe"),
        ({}, 422, "one probe"),
    ]:
        response = api.reader.post(path(sites.north, "search"), content=json.dumps(body))
        assert (response.status_code, word in response.json()["detail"]) == (status, True), response.text
    assert api.reader.post("/search", json={"face": "0/0"}).status_code == 422


def test_the_command_searches_by_file_and_by_face(command, sites, tmp_path):
    np.save(tmp_path / "two.npy", [sites.vector(3), sites.vector(31)])
    assert "--number" in command("search", tmp_path / "two.npy", "--model", sites.model, fails=True)
    found = command("search", tmp_path / "two.npy", "--model", sites.model, "--number", 1, "--json")
    assert (found["items"][0]["id"], found["items"][0]["collection"]) == (sites.homes["31/5"], sites.south)
    assert sites.homes["25/5"] in command("search", "--face", "25/0", "--from", sites.north)
    assert "absent.jpg" in command("search", tmp_path / "absent.jpg", "-c", sites.north, fails=True)


def test_a_whole_identity_is_a_probe_and_does_not_find_itself(api, command, sites):
    probe = {"identity": sites.homes["25/0"], "collection": sites.north}
    found = api.reader.post("/search", json=probe, params={"min_confidence": 0})
    assert matches(found) == [sites.homes["25/5"]] and probe["identity"] not in found.text
    assert matches(api.reader.post("/search", json=probe | {"identity": sites.homes["3/0"]})) == []
    assert sites.homes["25/5"] in command("search", "--identity", probe["identity"], "--from", sites.north)


def test_a_batch_gives_each_probe_its_own_answer(api, command, sites, tmp_path):
    probes = [{"embedding": sites.vector(person)} for person in (3, 37, 25)]
    probes += [
        {"face": "31/5", "collection": sites.south},
        {"identity": sites.homes["22/0"], "collection": sites.north},
    ]
    where = {"model": sites.model}
    found = api.reader.post("/search/batch", json={"probes": probes}, params=where).json()
    assert [result["match"] for result in found["results"]] == [True, False, True, True, True]
    for probe, result in zip(probes, found["results"], strict=True):
        alone = api.reader.post("/search", json=probe, params=where).json()["items"]
        assert [(one["id"], pytest.approx(one["similarity"], abs=1e-5)) for one in alone] == [
            (one["id"], one["similarity"]) for one in result["items"]
        ]
    for bad, status, words in [
        (probes[:1] * 101, 422, "the limit is 100"),
        ([probes[0], {"face": "nobody", "collection": sites.north}], 404, "Probe 1: "),
        ([probes[0], {"embedding": [1.0] * 128}], 422, "from 128 to 512"),
    ]:
        refused = api.reader.post("/search/batch", json={"probes": bad}, params=where)
        assert (refused.status_code, words in refused.json()["detail"]) == (status, True), refused.text
    np.save(tmp_path / "two.npy", [sites.vector(3), sites.vector(37)])
    assert "Row 1:\nNo match" in command("search", tmp_path / "two.npy", "--model", sites.model, "--all-rows")


def test_confidence_falls_as_more_people_are_searched(api, sites):
    probe, lowest = {"embedding": sites.vector(37)}, {"min_confidence": 0, "limit": 100}
    alone = api.reader.post(path(sites.north, "search"), json=probe, params=lowest).json()["items"][0]
    wide = api.reader.post("/search", json=probe, params=lowest | {"model": sites.model}).json()["items"]
    [same] = [one for one in wide if one["id"] == alone["id"]]
    assert same["similarity"] == alone["similarity"] and same["confidence"] < alone["confidence"] / 10


def test_an_admin_keeps_a_collection_out_or_requires_a_reason(api, deps, command, sites, name):
    def search(url="/search", **body):
        found = client.post(url, json=body or {"embedding": sites.vector(25)}).json()
        return found["collections"], {one["collection"]: one["why"] for one in found["not_searched"]}

    client = api.client("reader", collections=[sites.north, sites.south, name])
    api.editor.put(path(name))
    assert search() == ([sites.north, sites.south], {name: "empty"})
    assert api.editor.put(path(sites.south), json={"keep_out_of_search": True}).status_code == 403
    try:
        api.admin.put(path(sites.south), json={"keep_out_of_search": True})
        command("configure", "-c", sites.north, "--require-reason")
        assert search() == ([], {name: "empty", sites.north: "reason_required", sites.south: "kept_out"})
        assert search(embedding=sites.vector(25), reason="Warrant 7")[0] == [sites.north]
        [event] = api.admin.get("/audit", params={"collection": sites.north, "action": "search", "limit": 1}).json()[
            "items"
        ]
        assert event["details"]["reason"] == "Warrant 7"
        assert search(path(sites.south, "search")) == ([sites.south], {})
        assert search(path(sites.south, "search"), face="25/0", collection=sites.north)[1][sites.south] == "kept_out"
    finally:
        for site in sites.north, sites.south:
            command("configure", "-c", site, "--let-into-search", "--no-require-reason")
