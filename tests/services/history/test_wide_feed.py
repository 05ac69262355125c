import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from facegraph.api import parking, server
from facegraph.services.corrections import decide, edit_identity
from facegraph.services.erasure import erase_collection, erase_face
from platform_data import ACTOR, membership
from servers import wait_until
from web import path

EXAMPLE = Path(__file__).parents[3] / "examples" / "case_tool.py"


def test_one_feed_has_every_collection_that_the_token_opens_and_no_other(api, deps, command, make_case):
    first, second, hidden = make_case(), make_case(), make_case()
    client = api.client("reader", collections=[first.name, second.name])
    cursor, all_from = (
        client.get("/changes?cursor=now").json()["next_cursor"],
        command("changes", "--cursor=now", "--json"),
    )
    for case in first, hidden, second:
        edit_identity(deps, case.name, case.a, {"name": "Ann"}, actor=ACTOR)
    items, more = [], True
    while more:
        page = client.get("/changes", params={"cursor": cursor, "limit": 1}).json()
        items, cursor, more = items + page["items"], page["next_cursor"], page["has_more"]
    assert sorted((item["collection"], item["id"]) for item in items) == sorted((c.name, c.a) for c in (first, second))
    assert hidden.a in command("changes", "--cursor", all_from["next_cursor"])
    assert hidden.name not in client.get("/changes", params={"cursor": all_from["next_cursor"]}).text

    erase_collection(deps, first.name, actor=ACTOR)
    [notice] = client.get("/changes", params={"cursor": cursor}).json()["items"]
    assert (notice["type"], notice["id"], notice["status"]) == ("collection", first.name, "erased")


def test_more_can_wait_for_a_change_than_the_server_has_threads(api, deps, case, monkeypatch):
    count, parked, keep = server._THREADS + 4, set(), parking.Lot.keep
    monkeypatch.setattr(parking.Lot, "keep", lambda lot, *given: (parked.add(given[0]), keep(lot, *given)))
    client = api.client("reader", collections=[case.name])
    urls = [path(case.name, "changes"), "/changes"] * (count // 2)
    with ThreadPoolExecutor(count) as pool:
        answers = [pool.submit(client.get, url, params={"cursor": "now", "wait": 60}) for url in urls]
        wait_until(lambda: len(parked) >= len(urls), what="all to wait")
        assert api.reader.get(path(case.name)).status_code == 200 and not any(one.done() for one in answers)
        edit_identity(deps, case.name, case.a, {"name": "Ann"}, actor=ACTOR)
        assert [[item["name"] for item in one.result().json()["items"]] for one in answers] == [["Ann"]] * len(urls)
    assert client.get("/changes?cursor=now&wait=0.3").json()["items"] == []
    monkeypatch.setattr(parking, "MAX_WAITING", 0)
    assert client.get("/changes?cursor=now&wait=1").status_code == 429


def test_the_example_keeps_a_copy(api, deps, cypher, case, tmp_path):
    def copied():
        env = {"PATH": os.environ["PATH"], "TOKEN": api.client("reader", collections=[case.name]).token}
        subprocess.run([sys.executable, EXAMPLE, api.url, tmp_path / "copy.db", "--once"], env=env, check=True)
        db = sqlite3.connect(tmp_path / "copy.db")
        return dict(db.execute("SELECT id, identity_id FROM face")), dict(db.execute("SELECT id, name FROM identity"))

    assert len(EXAMPLE.read_text().splitlines()) < 100
    assert copied()[0] == membership(cypher, case.name)
    decide(deps, case.name, "merge", identities=[case.a, case.b], actor=ACTOR)
    edit_identity(deps, case.name, case.c, {"name": "Cy"}, actor=ACTOR)
    erase_face(deps, case.name, "e0", actor=ACTOR)
    assert copied() == (membership(cypher, case.name), {case.a: None, case.c: "Cy", case.d: None})

    erase_face(deps, case.name, "d0", actor=ACTOR)
    cypher("MATCH (c:Collection {name: $name}) SET c.feed_floor = c.seq", name=case.name)  # as if it were pruned
    assert copied()[0] == membership(cypher, case.name)
