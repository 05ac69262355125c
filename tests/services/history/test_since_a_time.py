from datetime import UTC, datetime

from facegraph.services.corrections import decide
from platform_data import ACTOR
from web import everything, path


def test_a_diff_and_the_feeds_start_at_a_time(api, deps, command, cypher, case):
    time = datetime.now(UTC).isoformat()
    decide(deps, case.name, "merge", identities=[case.d, case.e], actor=ACTOR)

    def get(*route, since=time, **query):
        return api.reader.get(path(case.name, *route), params={"since": since, **query})

    assert get("diff").json()["counts"] == {"added": 0, "moved": 1, "removed": 0, "identities": 2}
    assert [face["id"] for face in everything(api.reader, path(case.name, "diff", "faces"), since=time)] == ["e0"]
    assert get("runs", case.run, "diff", since="2000-01-01").json()["counts"]["added"] == 15
    assert "to now: 0 faces added, 1 moved" in command("diff", "-c", case.name, "--since", time)
    assert [get("diff", since=text).status_code for text in ("03/04/2024", "run-1", "nothing")] == [422, 404, 404]

    first = get("changes", limit=1).json()
    items = first["items"] + get("changes", cursor=first["next_cursor"]).json()["items"]
    assert sorted(item["id"] for item in items) == sorted(["e0", case.d, case.e])
    assert len(command("changes", "-c", case.name, "--since", time, "--json")["items"]) == 3
    wide = api.client("reader", collections=[case.name]).get("/changes", params={"since": time}).json()["items"]
    assert [item["id"] for item in wide] == [item["id"] for item in items]
    assert (get("changes", since="2099-01-01").json()["items"], get("changes", cursor="now").status_code) == ([], 422)

    # As if the run were old, and the feed had been pruned since.
    cypher(
        """MATCH (c:Collection {name: $name}), (run:Job {id: $run})
        SET c.feed_floor = run.seq, run.published_at = datetime('2001-01-01T00:00Z')
        WITH run MATCH (change:Change {collection: $name}) WHERE change.seq <= run.seq DELETE change""",
        name=case.name,
        run=case.run,
    )
    assert get("changes", since="2002-01-01").status_code == 410
    old = get("diff", since="2002-01-01").json()
    assert (old["since"], old["counts"]["moved"]) == (case.run, 1)
