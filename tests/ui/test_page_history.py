"""The pages say what happened, to whom, and why."""

import numpy as np
import pytest
from playwright.sync_api import expect

from browser import click, listed
from facegraph.services.corrections import decide, edit_identity
from facegraph.services.erasure import erase_face
from platform_data import ACTOR, groups, load, membership, run, settled
from shared_data import labelled
from web import everything, path


def shown_faces(within):
    return {thumb.get_attribute("title") for thumb in within.locator(".thumb").all()}


def test_history_says_from_what_to_what_with_whom_and_which_faces(editor, site, deps, cypher, case):
    host, other = case.ids[1], case.ids[0]
    for identity, changes in (
        (host, {"name": "Ann", "notes": "Secret"}),
        (host, {"name": "Anne"}),
        (other, {"name": "Bo"}),
    ):
        edit_identity(deps, case.name, identity, changes, actor=ACTOR)
    decide(deps, case.name, "merge", identities=[host, other], actor=ACTOR)
    edit_identity(deps, case.name, host, {"notes": None}, actor=ACTOR)
    editor.goto(f"{case.url}/identities/{host}/history")
    events = editor.locator(".events > li")
    expect(events).to_contain_text(
        ["Notes removed", "Merged with Bo", "Name: “Ann” → “Anne”", "Notes: none → not kept"]
    )
    expect(events.nth(1)).to_contain_text("+60 faces from Bo")
    assert {case.homes[face] for face in shown_faces(events.nth(1))} == {other}
    editor.get_by_role("link", name="See all 60 faces").click()
    editor.get_by_role("link", name="Show more").click()
    expect(editor.locator(".tile", has_text="Joined")).to_have_count(60)
    assert {case.homes[face] for face in listed(editor, "face")} == {other}
    renaming = everything(site.reader, path(case.name, "history", "identities", host))[2]
    assert renaming["edits"] == [{"field": "name", "before": "Ann", "after": "Anne"}]
    assert "Secret" not in str(cypher("MATCH (i:Identity {collection: $name}) RETURN properties(i)", name=case.name))


def test_earlier_names_go_with_the_faces(deps, cypher, case):
    for person, name in (3, "Ann"), (3, "Bea"), (2, "Host"):
        edit_identity(deps, case.name, case.ids[person], {"name": name}, actor=ACTOR)
    decide(deps, case.name, "merge", identities=case.ids[2:], actor=ACTOR)
    holding = "MATCH (i:Identity {collection: $name}) WHERE i._edits CONTAINS 'Ann' RETURN i.id"
    for face in "f69", "f70", "f71":
        assert cypher(holding, name=case.name) == [[case.ids[3]]]
        erase_face(deps, case.name, face, actor=ACTOR)
    assert cypher(holding, name=case.name) == []


def test_why_is_asked_of_any_two_faces(editor, deps, drawn):
    edit_identity(deps, drawn.name, drawn.ids[3], {"name": "Dee"}, actor=ACTOR)
    editor.goto(f"{drawn.url}/face?id={drawn.faces[0][0]}")
    editor.get_by_role("link", name="Compare with").click()
    editor.get_by_role("searchbox").fill("dee")
    editor.keyboard.press("Enter")
    editor.get_by_role("link", name="Pick a face").click()
    editor.get_by_role("link", name=drawn.faces[3][2]).click()
    expect(editor.get_by_role("heading", level=1)).to_have_text("Why these faces are apart")
    assert listed(editor, "face") == [drawn.faces[0][0], drawn.faces[3][2]]

    editor.goto(f"{drawn.url}/identities/{drawn.ids[0]}")
    for face in drawn.faces[0][:2]:
        editor.get_by_label(f"Select {face}").check()
    click(editor, "Why?")
    expect(editor.get_by_role("heading", level=1)).to_have_text("Why these faces are together")


@pytest.mark.usefixtures("workers")
def test_a_quality_that_a_split_lowers_says_so(editor, deps, cypher, name):
    vectors, truth = labelled("lfw-dlib")
    chosen = np.flatnonzero(np.bincount(truth) == 12)[:8]
    load(deps, name, np.concatenate([vectors[truth == person] for person in chosen]))
    run(deps, name)
    editor.goto(f"/ui/collections/{name}/identities/{membership(cypher, name)['f0']}")
    expect(editor.locator(".facts .score")).to_have_class("score high")
    expect(editor.locator("#doubt")).to_have_count(0)
    decide(deps, name, "split", faces=["f1", "f2"], actor=ACTOR)
    settled(cypher, name)
    editor.reload()
    parted = membership(cypher, name)["f1"]
    expect(editor.locator("#doubt")).to_contain_text(f"{parted[:7]}, which a split parted from this identity")


def test_a_run_is_judged_by_its_faces_approved_and_rolled_back(editor, deps, cypher, drawn, hold_a_run):
    edit_identity(deps, drawn.name, drawn.ids[0], {"name": "Ann"}, actor=ACTOR)
    decide(deps, drawn.name, "ignore", faces=drawn.faces[2][:1], actor=ACTOR)  # no doing of the run's
    before = membership(cypher, drawn.name)
    hold_a_run(drawn)
    editor.goto(f"{drawn.url}/overview")
    expect(editor.locator(".headline dd")).to_have_text(["20", "5", "1"])
    expect(editor.locator("#sizes dt")).to_have_text(["1", "2", "3–4", "5 or more"])
    expect(editor.locator("#sizes .number")).to_have_text(["0", "1", "3", "1"])
    expect(editor.locator("#rightness")).to_contain_text("Estimated precision")
    expect(editor.locator("#plans")).to_contain_text("The next is scheduled for 1 Jan")
    editor.get_by_role("link", name="A run waits for approval").click()

    for heading, button in ("would change", "Approve"), ("changed", "Roll back"):
        expect(editor.get_by_role("heading", level=1)).to_contain_text(f"Who this run {heading}")
        assert set(listed(editor, "identity")) == set(drawn.ids[:2])
        row = editor.locator(f"[data-identity={drawn.ids[0]}]")
        for side, people in ("before", drawn.ids[:1]), ("after", drawn.ids[:2]):
            assert {before[face] for face in shown_faces(row.locator(f"[data-side={side}]"))} == set(people)
        expect(editor.locator(".change", has_text="Merged away")).to_contain_text("4 to Ann")
        click(editor, button)
        expect(editor.get_by_role("heading", level=1)).to_contain_text("Succeeded")
        editor.get_by_role("link", name="See who changed").click()
    expect(editor.locator(".change", has_text="Split off")).to_contain_text("4 from Ann")
    assert groups(membership(cypher, drawn.name)) == groups(before)

    cypher("MATCH (c:Collection {name: $name}) SET c.feed_floor = c.seq", name=drawn.name)
    editor.reload()
    expect(editor.locator("main")).to_contain_text("This run is old")
    expect(editor.locator(".change", has_text="Split off")).to_contain_text("4 from Ann")
