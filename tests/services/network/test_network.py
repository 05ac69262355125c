import csv
import io
import secrets
from collections import Counter
from datetime import UTC, datetime, timedelta

import igraph
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from facegraph.services.core import lock_collection, locked
from facegraph.services.corrections import decide, edit_identity
from facegraph.services.erasure import erase_identity, erase_media
from facegraph.services.jobs import await_job, get_job
from facegraph.services.network import describe_network, list_people, queue_network, request_network
from facegraph.services.runs import queue_run
from facegraph.services.schedules import create_schedule, fire_due
from facegraph.store.jobs import Window
from platform_data import ACTOR, load, membership, run
from servers import wait_until
from shared_data import labelled, people
from web import everything, path

# Each picture's people, and the day in March that it was taken on.
PICTURES = {"one": ("ab", 1), "two": ("ab", 5), "crowd": ("abc", 9), "three": ("cd", 20), "alone": ("e", None)}
LINKS = "MATCH (a:Identity {collection: $name})-[l:APPEARS_WITH]->(b) WHERE a.id IS NOT NULL RETURN a.id, b.id, l.count"


def build(deps, name, *window):
    job = await_job(deps, request_network(deps, name, *window, actor=ACTOR)["id"])
    assert job["status"] == "succeeded", job


@pytest.fixture(scope="module")
def make_party(deps, workers, cypher):
    """The faces are called a-one and so on. `copy` is `one` saved again."""

    def make():
        name, faces = f"party-{secrets.token_hex(4)}", [(who, at) for at, (all_, _) in PICTURES.items() for who in all_]
        vectors = people([4] * 5, dimension=128)[0].reshape(5, 4, -1)
        rows = [vectors["abcde".index(who), list(PICTURES).index(at) % 4] for who, at in faces]
        days = [PICTURES[at][1] and f"2024-03-{PICTURES[at][1]:02}" for _, at in faces] + ["2024-03-28"] * 2
        faces, rows = [*faces, ("a", "copy"), ("b", "copy")], [*rows, rows[0] + 0.002, rows[1] - 0.002]
        metadata = [{"media": at, "taken_at": day} for (_, at), day in zip(faces, days, strict=True)]
        load(deps, name, rows, [f"{who}-{at}" for who, at in faces], metadata)
        done = run(deps, name, method="components", threshold=0.6)
        ids = {face[0]: home for face, home in membership(cypher, name).items()}
        edit_identity(deps, name, ids["a"], {"name": "=Ada <&>"}, actor=ACTOR)
        build(deps, name)

        def links():
            letters = {id_: who for who, id_ in ids.items()}
            return {"".join(sorted(letters[a] + letters[b])): count for a, b, count in cypher(LINKS, name=name)}

        return type("Party", (), {"name": name, "run": done["id"], "links": staticmethod(links), **ids})

    return make


@pytest.fixture(scope="module")
def party(make_party):
    return make_party()


def test_five_planted_groups_of_real_faces_are_found_and_so_is_their_bridge(deps, workers, cypher, name):
    """Person 0 is in the first two groups. One photo in twenty is a crowd drawn from all five."""
    vectors, truth = labelled("lfw-arc")
    random, chosen = np.random.default_rng(0), np.flatnonzero(np.bincount(truth) >= 20)[:50]
    left = [random.permutation(np.flatnonzero(truth == person))[:20].tolist() for person in chosen]
    left[0] = np.flatnonzero(truth == np.bincount(truth).argmax())[-40:].tolist()
    left = [left[0], *(faces for faces in left[1:] if truth[faces[0]] != truth[left[0][0]])]
    group = np.arange(len(left)) % 5
    members = [[*np.flatnonzero(group == one), *([0] if one == 1 else [])] for one in range(5)]
    rows, who, metadata = [], [], []
    for photo in range(300):
        pool, size = (range(len(left)), 8) if photo % 20 == 7 else (members[photo % 5], random.integers(2, 5))
        for person in random.permutation([one for one in pool if left[one]]).astype(int)[:size]:
            rows.append(left[person].pop())
            who.append(person)
            metadata.append({"media": f"{photo}.jpg"})
    load(deps, name, vectors[rows], metadata=metadata)
    run(deps, name)
    build(deps, name)

    homes = list(membership(cypher, name).values())
    found = list_people(deps, name, limit=1000, actor=ACTOR).items
    person_of = {
        one["id"]: Counter(p for p, h in zip(who, homes, strict=True) if h == one["id"]).most_common(1)[0][0]
        for one in found
    }
    others = [one for one in found if person_of[one["id"]]]
    score = adjusted_rand_score([group[person_of[one["id"]]] for one in others], [one["community"] for one in others])
    assert score >= 0.9 and len(others) >= 48
    assert person_of[found[0]["id"]] == 0


def test_a_crowd_weighs_less_a_copy_nothing_and_each_link_leads_to_its_photos(api, party):
    url = path(party.name, "network")
    state = api.reader.get(url).json()
    assert state.items() >= {"run": party.run, "people": 4, "links": 4, "complete": True, "job": None}.items()
    assert party.links() == {"ab": 3, "ac": 1, "bc": 1, "cd": 1}
    first, second = everything(api.reader, f"{url}/links", identity=party.a, limit=1)
    assert (first["target"], first["weight"], second["weight"]) == (party.b, 2.5, 0.5)
    assert (first["first"][:10], first["last"][:10]) == ("2024-03-01", "2024-03-09")
    assert len({(one["source"], one["target"]) for one in everything(api.reader, f"{url}/links", limit=3)}) == 4
    photos = everything(api.reader, f"{url}/links/{party.a}/{party.b}", limit=3)
    assert [one["id"] for one in photos] == ["one", "two", "crowd", "copy"]
    assert photos[0]["faces"] == ["a-one", "b-one"]
    found = everything(api.reader, f"{url}/people", limit=3)
    assert (len(found), found[0]["id"], found[0]["bridging"]) == (4, party.c, 1)
    groups = [{one["id"] for one in everything(api.reader, f"{url}/people", community=n)} for n in (1, 2)]
    assert sorted(groups, key=lambda ids: party.c in ids) == [{party.a, party.b}, {party.c, party.d}]
    assert [one["people"] for one in everything(api.reader, f"{url}/communities", limit=1)] == [2, 2]


def test_gephis_files_hold_the_network(api, command, party, tmp_path):
    assert party.run in command("network", "-c", party.name, "--no-build", "-o", tmp_path / "n.graphml")
    graph = igraph.Graph.Read_GraphML(str(tmp_path / "n.graphml"))
    assert (graph.is_directed(), sorted(graph.es["weight"])) == (False, [0.5, 0.5, 1, 2.5])
    assert graph.vs.find(id=party.a)["label"] == "=Ada <&>"

    def table(**query):
        response = api.analyst.get(path(party.name, "network", "export"), params={"format": "csv", **query})
        return list(csv.DictReader(io.StringIO(response.text)))

    assert {(row["type"], row["count"]) for row in table()} == {("Undirected", "1"), ("Undirected", "3")}
    assert {row["id"]: row["label"] for row in table(people=True)}[party.a] == "'=Ada <&>"
    assert api.reader.get(path(party.name, "network", "export")).status_code == 403
    assert ".graphml" in command("network", "-c", party.name, "-o", tmp_path / "n.png", fails=True)


@pytest.mark.long
def test_a_window_a_merge_and_a_schedule_each_replace_the_network(api, deps, command, cypher, make_party):
    party = make_party()
    url = path(party.name, "network")
    job = api.editor.post(url, json={"start": "2024-03-05", "end": "2024-03-20"}, params={"wait": 60}).json()
    assert (job["status"], party.links()) == ("succeeded", {"ab": 2, "ac": 1, "bc": 1})
    assert [one["id"] for one in everything(api.reader, f"{url}/links/{party.a}/{party.b}")] == ["two", "crowd"]
    assert cypher("MATCH (i:Identity {collection: $c, id: $id}) RETURN i.community", c=party.name, id=party.d) == [
        [None]
    ]
    for window in {"start": "2025-01-01", "end": "2024-01-01"}, {"start": "03/04/2024"}:
        assert api.editor.post(url, json=window).status_code == 422

    assert command("network", "-c", party.name, "--json")["current"] is True
    decide(deps, party.name, "merge", identities=[party.c, party.d], actor=ACTOR)
    assert api.reader.get(url).json()["current"] is False
    assert len(everything(api.reader, f"{url}/links")) == 3
    create_schedule(deps, party.name, {"cron": "@daily", "network": True}, actor=ACTOR)
    fire_due(deps, datetime.now(UTC) + timedelta(days=1))
    state = wait_until(lambda: (now := describe_network(deps, party.name))["current"] and now)
    assert (state["run"] != party.run, party.links()) == (True, {"ab": 3, "ac": 1, "bc": 1})


def test_an_erased_person_is_gone_at_once_and_an_erased_photo_stops_counting(deps, cypher, make_party):
    party = make_party()
    # The links of d stay on its retired node, where only the faces' history leads.
    decide(deps, party.name, "merge", identities=[party.c, party.d], actor=ACTOR)
    erase_identity(deps, party.name, party.c, actor=ACTOR)
    assert party.links() == {"ab": 3}
    gone = "MATCH (i:Identity {collection: $c}) WHERE i.id IN $ids RETURN collect(i.community), collect(i._network)"
    assert cypher(gone, c=party.name, ids=[party.c, party.d]) == [[[], []]]
    erase_media(deps, party.name, "two", actor=ACTOR)
    assert party.links().get("ab") != 3
    wait_until(lambda: describe_network(deps, party.name)["current"])
    assert party.links() == {"ab": 2}


@pytest.mark.long
def test_a_build_gives_way_to_a_run_of_any_collection(deps, party, case):
    with locked(deps, party.name) as (tx, collection):
        job = queue_network(deps, tx, collection, Window(), actor=ACTOR)
        assert queue_network(deps, tx, collection, Window(), actor=ACTOR) == job
        other = queue_run(deps, tx, lock_collection(tx, case.name), {}, actor=ACTOR).id
    assert await_job(deps, job)["status"] == "succeeded"
    assert get_job(deps, job)["started_at"] < get_job(deps, other)["started_at"]
    assert get_job(deps, other)["finished_at"] < get_job(deps, job)["finished_at"]


def test_a_collection_with_no_photos_says_so(api, command, case):
    assert api.reader.get(path(case.name, "network")).json()["built_at"] is None
    assert "no network yet" in api.reader.get(path(case.name, "network", "people")).json()["detail"]
    assert "needs `media`" in command("network", "-c", case.name)
