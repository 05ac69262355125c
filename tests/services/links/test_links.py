from facegraph.services.core import put_collection, read_collection
from facegraph.services.corrections import decide, undo
from facegraph.services.erasure import erase_collection, erase_face
from facegraph.services.jobs import list_jobs
from platform_data import ACTOR, membership, run
from servers import wait_until
from web import everything, path


def suggested(deps, *cases):
    """Wait until each has been compared since its last run."""

    def done(name):
        collection = read_collection(deps, name)
        jobs = list_jobs(deps, [name], kind="links").items
        return collection.linked_epoch == collection.epoch and {job["status"] for job in jobs} == {"succeeded"}

    wait_until(lambda: all(done(case.name) for case in cases), what="suggestions")


def drawn(cypher, case):
    query = "MATCH (i:Identity {collection: $name})-[:SAME_PERSON]-(other) RETURN i.id, other.id ORDER BY i.id"
    return cypher(query, name=case.name)


def link(client, first, own, second, other, **more):
    sides = {
        "first": {"collection": first.name, "identity": own},
        "second": {"collection": second.name, "identity": other},
    }
    return client.post("/links", json=sides | more)


def test_pairs_are_suggested_only_where_an_admin_allows_and_a_person_judges_each(api, deps, cypher, command, make_case):
    first, second, apart = sorted((make_case() for _ in range(3)), key=lambda case: case.name)
    for case in first, second, apart:
        put_collection(deps, case.name, {"model": first.name}, actor=ACTOR)
    assert api.editor.put(path(first.name), json={"suggest_links": True}).status_code == 403
    api.admin.put(path(first.name), json={"suggest_links": True}).raise_for_status()
    command("configure", "-c", second.name, "--suggest-links")
    suggested(deps, first, second)
    found = {one["first"]["identity"]: one for one in everything(api.reader, "/links", collection=first.name, limit=2)}
    pairs = {own: one["second"]["identity"] for own, one in found.items()}
    assert pairs == {getattr(first, person): getattr(second, person) for person in "abcde"}
    assert (drawn(cypher, first), everything(api.reader, "/links", collection=apart.name)) == ([], [])

    yes, no = found[first.a]["id"], found[first.b]["id"]
    assert api.editor.post(f"/links/{yes}/confirm").json()["status"] == "confirmed"
    command("link", "reject", no)
    assert api.editor.post(f"/links/{no}/confirm").status_code == 409
    run(deps, first.name)
    suggested(deps, first)
    listed = everything(api.reader, "/links", collection=second.name, limit=2)
    assert [one["status"] for one in listed] == [*["suggested"] * 3, "confirmed", "rejected"]
    assert {one["id"] for one in listed} == {one["id"] for one in found.values()}
    assert drawn(cypher, first) == [[first.a, second.a]]

    assert "suggested" in command("link", "undo", yes) and drawn(cypher, first) == []
    command("configure", "-c", second.name, "--no-suggest-links")
    assert [one["id"] for one in command("link", "list", "-c", first.name, "--json")] == [no]
    wait_until(lambda: cypher("MATCH (e:LinkEnd {collection: $name}) RETURN count(e)", name=first.name) == [[1]])


def test_a_link_follows_its_faces_and_goes_with_them(api, deps, cypher, make_case):
    first, second = make_case(), make_case()
    made = link(api.editor, first, first.b, second, second.b).json()
    assert link(api.editor, second, second.b, first, first.b).json()["id"] == made["id"]
    merge = decide(deps, first.name, "merge", identities=[first.a, first.b], actor=ACTOR)
    assert drawn(cypher, first) == [[first.a, second.b]]
    assert [one["id"] for one in everything(api.reader, "/links", collection=first.name, identity=first.b)] == [
        made["id"]
    ]
    undo(deps, first.name, merge["id"], actor=ACTOR)
    run(deps, second.name, threshold=0.4)
    assert drawn(cypher, first) == [[first.b, second.a]]
    decide(deps, second.name, "split", faces=["b0", "b1"], actor=ACTOR)
    assert drawn(cypher, first) == [[first.b, membership(cypher, second.name)["b0"]]]

    erase_face(deps, second.name, "b0", actor=ACTOR)
    assert len(drawn(cypher, first)) == 1
    erase_face(deps, second.name, "b1", actor=ACTOR)
    assert (drawn(cypher, first), api.reader.get(f"/links/{made['id']}").status_code) == ([], 404)

    link(api.editor, first, first.e, second, second.e)
    aside = decide(deps, first.name, "ignore", faces=["e0"], actor=ACTOR)
    assert drawn(cypher, first) == []
    undo(deps, first.name, aside["id"], actor=ACTOR)
    wait_until(lambda: drawn(cypher, first) == [[membership(cypher, first.name)["e0"], second.e]])
    erase_collection(deps, second.name, actor=ACTOR)
    assert cypher("MATCH (e:LinkEnd) WHERE e.collection IN $names RETURN e", names=[first.name, second.name]) == []


def test_a_token_never_learns_of_a_link_into_a_collection_that_it_cannot_read(api, cypher, command, make_case):
    first, second, hidden = make_case(), make_case(), make_case()
    limited = api.client("admin", collections=[first.name, second.name])
    secret = command("link", "add", second.name, second.a, hidden.name, hidden.a).strip()
    shown = link(limited, first, first.a, second, second.a).json()
    assert [one["id"] for one in everything(limited, "/links")] == [shown["id"]]
    assert [one["id"] for one in everything(limited, "/links", collection=second.name, identity=second.a)] == [
        shown["id"]
    ]
    unknown = limited.get(f"/links/{'l' * len(secret)}").json()["detail"].replace("l" * len(secret), secret)
    for answer in (
        limited.get(f"/links/{secret}"),
        *(limited.post(f"/links/{secret}/{way}") for way in ("reject", "undo")),
    ):
        assert (answer.status_code, answer.json()["detail"]) == (404, unknown)
    assert link(limited, first, first.b, hidden, hidden.b).status_code == 403
    assert link(limited, first, first.b, first, first.c).status_code == 422

    erased = limited.delete(path(first.name, "identities", first.a), params={"linked": True}).json()
    assert (erased["faces"], erased["linked"]) == (
        10,
        [{"collection": second.name, "identity": second.a, "erased": True}],
    )
    assert (membership(cypher, hidden.name)["a0"], drawn(cypher, hidden)) == (hidden.a, [])

    link(limited, first, first.b, second, second.b)
    link(api.editor, second, second.b, hidden, hidden.b)
    link(api.editor, first, first.b, hidden, hidden.c, status="rejected")
    erased = command("erase", "identity", first.b, "-c", first.name, "--yes", "--json")
    assert (erased["faces"], [one["identity"] for one in erased["linked"]]) == (3, [second.b, hidden.b])
    assert command("erase", "identity", second.b, "-c", second.name, "--linked", "--yes", "--json")["faces"] == 6
