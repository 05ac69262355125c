import json
from urllib.parse import urlencode

from playwright.sync_api import expect

from browser import listed
from facegraph.services.browse import neighbourhood
from facegraph.services.corrections import decide, edit_identity
from platform_data import settled

MARKUP = '<img src=x onerror="throw 1"><i id=injected>\'&amp;{{7*7}}'


def test_identities_are_sorted_filtered_and_opened(editor, deps, cypher, case):
    for identity, name in (case.ids[1], "Zora"), (case.ids[3], "Abel"):
        edit_identity(deps, case.name, identity, {"name": name}, actor="test")
    editor.goto("/")
    editor.get_by_role("link", name=case.name).click()
    editor.get_by_role("link", name="Identities").click()
    expect(editor.locator(".card")).to_have_count(4)
    assert listed(editor, "identity") == case.ids

    editor.get_by_label("Order").select_option("By name")
    editor.wait_for_url("**sort=name")
    assert listed(editor, "identity")[:2] == [case.ids[3], case.ids[1]]
    editor.get_by_label("Order").select_option("Best quality first")
    editor.wait_for_url("**sort=-quality")
    quality = dict(cypher("MATCH (i:Identity {collection: $name}) RETURN i.id, i.quality", name=case.name))
    assert [quality[id_] for id_ in listed(editor, "identity")] == sorted(quality.values(), reverse=True)
    editor.keyboard.press("/")
    editor.keyboard.type("zor\n")
    expect(editor.locator(".card .name")).to_have_text(["Zora"])

    editor.goto(f"{case.url}/identities/{case.ids[0]}")
    expect(editor.locator(".tile")).to_have_count(48)
    editor.get_by_role("link", name="Show more").click()
    expect(editor.locator(".tile")).to_have_count(60)
    assert set(listed(editor, "face")) == {f"f{row}" for row in range(60)}
    expect(editor.get_by_role("link", name="Show more")).to_have_count(0)

    cypher(
        "MATCH (f:Face {collection: $name}) SET f.confidence = CASE f.id WHEN 'f9' THEN 0.2 ELSE 0.9 END",
        name=case.name,
    )
    editor.get_by_role("link", name="Doubtful first").click()
    expect(editor.locator(".tile").first).to_contain_text("Doubtful")
    assert listed(editor, "face")[0] == "f9"
    expect(editor.locator(".tile.doubtful")).to_have_count(1)


def test_an_identity_has_company_a_timeline_a_history_a_graph_and_a_report(editor, archive):
    editor.goto(f"{archive.url}/identities/{archive.ids[0]}")
    editor.get_by_role("link", name="Appears with").click()
    expect(editor.locator(".people li")).to_contain_text(["Seen together 5 times"])
    editor.locator(".people .name").click()
    expect(editor.locator(".facts")).to_contain_text(archive.ids[1])

    editor.get_by_role("link", name="Timeline").click()
    expect(editor.locator(".sightings li")).to_contain_text([f"{day} Mar 2024" for day in range(5, 10)])
    expect(editor.locator(".chart rect")).to_have_count(5)
    editor.get_by_role("link", name="History").click()
    expect(editor.locator(".events li")).to_contain_text(["+5 faces"])
    editor.get_by_role("link", name="Graph", exact=True).click()
    expect(editor.locator(".node:not(.other)")).to_have_count(5)
    assert editor.locator(".edge.used").count() >= 4 and editor.locator(".node.other").count() >= 1

    editor.get_by_role("link", name="Report").click()
    with editor.expect_download() as saving:
        editor.get_by_role("link", name="Download").click()
    saved = saving.value.path().read_text("utf-8")
    assert all(words in saved for words in ("f64", "gate/4.jpg", "5 Mar 2024 to 9 Mar 2024", archive.ids[0]))
    assert "href" not in saved and "<script" not in saved, "a saved report needs no server"


def test_the_drawn_part_of_a_large_identity_hangs_together(deps, archive):
    part = neighbourhood(deps, archive.name, archive.ids[0], actor="test")
    assert len(part.members) == 30 and {archive.homes[face] for face in part.members} == {archive.ids[0]}
    reached = {part.members[0]}
    for _ in part.members:
        pairs = [{edge.source, edge.target} for edge in part.edges if edge.used]
        reached = reached.union(*(pair for pair in pairs if pair & reached))
    assert reached == set(part.members)


def test_search_by_embedding_and_by_id(editor, archive):
    editor.goto(f"{archive.url}/search")
    expect(editor.get_by_label("Photo", exact=True)).to_have_count(0)
    editor.get_by_label("Embedding").fill("1, 2, three")
    editor.get_by_role("button", name="Search by embedding").click()
    expect(editor.get_by_role("alert")).to_contain_text("list of numbers")
    editor.get_by_label("Embedding").fill(json.dumps(archive.vectors[66].tolist()))
    editor.get_by_role("button", name="Search by embedding").click()
    expect(editor.locator("#results .name").first).to_contain_text(archive.ids[2][:7])

    editor.get_by_label("Id or name of a face").fill("f70")
    editor.keyboard.press("Enter")
    expect(editor.locator("#results .name").first).to_contain_text(archive.ids[3][:7])
    editor.get_by_label("Id or name of a face").fill(archive.ids[1])
    editor.keyboard.press("Enter")
    editor.wait_for_url(f"**/identities/{archive.ids[1]}")


def test_cypher_gives_a_table_or_a_graph_and_never_writes(editor, cypher, archive):
    editor.goto(f"{archive.url}/cypher")
    editor.get_by_role("button", name="Run").click()
    expect(editor.locator("tbody tr")).to_have_count(6 + 5 + 4)
    editor.get_by_label("Graph", exact=True).check()
    expect(editor.locator(".node:visible")).to_have_count(15 + 3)
    expect(editor.locator(".edge")).to_have_count(15)

    editor.get_by_label("Query").fill("MATCH (f:Face {collection: $collection}) SET f.spoilt = true")
    editor.keyboard.press("Control+Enter")
    expect(editor.get_by_role("alert")).to_be_visible()
    assert cypher("MATCH (f:Face {collection: $name, spoilt: true}) RETURN f", name=archive.name) == []

    editor.get_by_role("link", name="Appears with").click()
    editor.locator("[name='$identity']").fill(archive.ids[0])
    editor.keyboard.press("Enter")
    expect(editor.locator("tbody td")).to_contain_text([archive.ids[1], "null", "5"])
    expect(editor.locator(".node")).to_have_count(2)
    editor.get_by_role("button", name="Open in the editor").click()
    editor.get_by_label("Parameters").fill(json.dumps({"identity": archive.ids[1], "limit": 5}))
    editor.keyboard.press("Enter")
    editor.get_by_role("link", name=archive.ids[0]).click()
    expect(editor.locator(".facts")).to_contain_text("60 faces")


def test_text_stays_text_on_every_page(editor, deps, cypher, clustered, name):
    ids = [f"{MARKUP}/{row}?#%" for row in range(71)] + ["../x"]
    case = clustered(f"{name} {MARKUP}?#%", ids, [{"media": MARKUP, "place": MARKUP, MARKUP: MARKUP}] * 72)
    words = {"name": MARKUP, "notes": f"</textarea>{MARKUP}"}
    edit_identity(deps, case.name, case.ids[3], words | {"metadata": {MARKUP: words["notes"]}}, actor=MARKUP)
    decide(deps, case.name, "confirm", identities=[case.ids[3]], note=MARKUP, actor=MARKUP)
    settled(cypher, case.name)
    tabs = ("", "/company", "/timeline", "/history", "/graph", "/report")
    queries = [
        ("", {"name": MARKUP}),
        ("/face", {"id": "../x"}),
        ("/media", {"id": MARKUP}),
        ("/why", {"first": "../x", "second": ids[70]}),
        ("/why", {"first": "../x"}),
        ("/search", {"id": "../x"}),
        ("/search", {"id": "onerror"}),
        ("/photos", {}),
        ("/overview", {}),
        (f"/jobs/{case.run}/changes", {}),
        ("/merge", {"identity": case.ids[3]}),
        ("/merge", {"identity": case.ids[2:]}),
        *((page, {}) for page in ("/decisions", "/review", *(f"/identities/{case.ids[3]}{tab}" for tab in tabs))),
    ]
    for page, query in queries:
        assert editor.goto(f"{case.url}{page}?{urlencode(query, doseq=True)}").status == 200, page
        assert MARKUP in editor.locator("main").text_content() or page == "/review", page
        assert editor.locator("#injected, [onerror]").count() == 0, page

    assert editor.goto(f"{case.url}/identities/{MARKUP}".replace(" ", "%20")).status == 404
    expect(editor.get_by_role("alert")).to_contain_text("<i id=injected>")
    editor.get_by_role("link", name="Cypher").click()
    editor.get_by_label("Query").fill(
        "MATCH (f:Face {collection: $collection, id: '../x'})-[r:APPEARS_IN|MEMBER_OF]->(n) "
        "RETURN f, r, n, f.place AS `<i id=injected>`, {element_id: 1, labels: 2, properties: 3} AS lookalike"
    )
    editor.keyboard.press("Control+Enter")
    expect(editor.locator("tbody tr")).to_contain_text([MARKUP, MARKUP])
    assert editor.locator("#injected, [onerror]").count() == 0
